// Decides which of one process's virtual threads are read next, and reads them. The threads are
// read in turn, a range at a time, as often as the budget allows. Those with an open request are
// "watched": they are also read at every interval. Only the scanner's thread calls this.
#pragma once

#include "capture/policy.h"
#include "runtime/virtual_threads.h"

struct scan_settings {
	const struct capture_policy *policy;
	uint64_t interval_ns; // no thread is read more often than this
	uint32_t max_depth;
	int watched_fd; // BPF's `watched_threads`, or -1 without --requests
};

enum scan_kind {
	SCAN_RANGE,
	SCAN_SAMPLE,  // a range that stands for all threads, until the next one
	SCAN_WATCHED, // of the threads in `asked`
	SCAN_FAILURE,
};

struct scan_result {
	struct scan_result *next; // the scanner's own
	pid_t pid;
	uint64_t serial; // of the schedule
	enum scan_kind kind;
	uint64_t time_ns;
	uint64_t request_period_ns; // how often a thread with an open request is being read
	struct hash_range range;
	struct virtual_thread_keys asked;
	size_t still_watched; // this many of `asked`; the rest are read for the last time
	struct virtual_scan scan;
	struct error *failure;
};

void scan_result_destroy(struct scan_result *result);

// Zero-initialise it, and set the members above the first blank line.
struct schedule {
	pid_t pid;
	uint64_t serial;
	const struct virtual_thread_operations *operations;
	// If it is set, the first round over all threads counts as made at this time. That round
	// has no pauses, and this becomes 0 after it.
	uint64_t first_round_ns;

	struct virtual_reader *reader;
	uint64_t total;	 // of threads, as of the last scan
	uint32_t ranges; // that have been read
	uint64_t range_due_ns, watched_due_ns;
	uint64_t round_ns, watched_period_ns; // how long it takes to read all, and the watched ones
	struct virtual_thread_keys were_watched;
};

uint64_t schedule_due_ns(const struct schedule *schedule);
// Makes the scan that is due. The caller owns the result.
struct scan_result *schedule_run(struct schedule *schedule, const struct scan_settings *settings);
void schedule_clear(struct schedule *schedule, const struct scan_settings *settings);
