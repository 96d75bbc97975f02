// Turns the scans of one process's virtual threads into samples. What a scan has seen of a thread
// counts until the next scan, so each moment has the same chance to be seen, and a long wait
// becomes one sample. unmounted.c calls this on the capture thread.
#pragma once

#include "capture/virtual/schedule.h"
#include "capture/waits/accounting.h"

// Threads of one pool that a sample of all threads has found at one site.
struct sampled_waits {
	struct wait_site site;
	uint64_t seen;
	uint64_t threads; // how many threads they stand for
};

// Zero-initialise it, and set the members above the first blank line.
struct unmounted_waits {
	struct accounting *accounting;
	pid_t pid;

	uint32_t process_labels;
	bool has_contexts;
	struct map by_id;	     // the open wait of each thread
	VEC(struct wait_site) sites; // what the frames say about a wait
	struct map site_indexes;     // by stack and state: an index in `sites`, plus 1
	uint64_t scans;
	uint64_t request_period_ns; // as in the latest result
	VEC(struct sampled_waits) sampled;
	uint64_t sampled_ns; // when those were seen
	bool has_sampled;    // in this window
};

void unmounted_waits_apply(struct unmounted_waits *waits, struct process *process,
			   const struct scan_result *result);
// Ends the wait of a thread that has read a request, or has written a reply, at this time.
void unmounted_waits_see_mounted(struct unmounted_waits *waits, uint64_t id, uint64_t time_ns,
				 bool in_request);
// Adds the time of the open waits up to the edge of a window, or the end of the process.
void unmounted_waits_flush(struct unmounted_waits *waits, uint64_t edge_ns);
// Translates what it holds into the copier's target, which is to replace the capture's profile.
void unmounted_waits_move(struct unmounted_waits *waits, struct copier *copier);
void unmounted_waits_clear(struct unmounted_waits *waits);
