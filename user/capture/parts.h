// The parts of a capture, for the files that drive it: capture.c sets it up and runs its loop,
// follow.c keeps BPF's targets current, ring_reader.c reads its messages, window.c closes windows.
#pragma once

#include "capture/kernel/resume.h"
#include "capture/process/targets.h"
#include "capture/waits/accounting.h"

struct capture {
	struct capture_options options;
	struct targets targets;
	struct trigger_vec triggers;
	struct programs *programs;
	struct ring_buffer *ring;
	struct sideband *sideband;
	struct resume *resume; // or NULL
	int epoll_fd;

	struct processes processes;
	struct names names;
	struct stacks stacks;
	struct threads threads;
	struct accounting accounting;

	bool started;
	bool records_waits;
	bool must_search;		// for new targets
	struct pid_vec to_time;		// JVMs whose waits are to be recorded from now on
	struct u32_vec changed_targets; // the pids in BPF's `target_changes`
	struct byte_vec listing;	// an iterator's output
	uint64_t swept_ns, waits_scanned_ns, new_stack_ns, draining_until_ns;
	struct map *ended_tids; // while set, takes the tid of each thread that ends
	size_t unswept_ends;
	uint64_t samples;
	struct control reported; // the loss counters as of the last window
	size_t names_limit;	 // in bytes: past it, they start afresh with the next window
};

static inline struct control *capture_control(const struct capture *capture)
{
	return &capture->programs->bss->control;
}

// Follows the processes that the TARGET means now.
MUST_CHECK struct error *follow_targets(struct capture *capture);
// Passes what has changed in the followed processes on to BPF and to the events.
void follow_changes(struct capture *capture);
// Whether the TARGET can grow, or one of its processes has only just started.
bool follow_expects_new_code(const struct capture *capture);
// Warns of each event that has found nothing to probe.
void follow_check_events(struct capture *capture);
// With --java perfmap: has each JVM write its perf map, or only those that have not been asked.
void follow_request_perf_maps(struct capture *capture, bool again);

MUST_CHECK struct error *ring_reader_open(struct capture *capture);
// Handles every message and change so far.
void ring_reader_drain(struct capture *capture);

void window_open(struct capture *capture, uint64_t start_ns);
// Walks the open waits that began before this time.
void window_scan_open_waits(struct capture *capture, uint64_t before_ns);
struct profile *window_close(struct capture *capture, bool last);
