// Puts a portion of a thread's time into the profile: it makes the labels, and gives a sample to
// each event that covers the state. It also counts whole waits in the distributions. The time
// accounting, of the kernel's threads and of virtual ones, calls it on the capture thread.
#pragma once

#include "capture/waits/accounting.h"
#include "capture/waits/durations.h"

void portion_add(struct accounting *accounting, struct thread *thread, struct portion portion,
		 struct wait_site site);
// Counts a wait that has ended. Only the portion's state matters here.
void portion_count_wait(struct accounting *accounting, struct thread *thread,
			struct portion portion, struct wait_site site, struct duration duration);
// This time keeps the thread's total whole, but it is neither running nor off the CPU. It counts as
// one lost sample for each interval.
void portion_add_uncounted(struct accounting *accounting, struct thread *thread,
			   struct portion portion, struct wait_site site);

// A time in which virtual threads were not mounted.
struct unmounted_time {
	struct wait_site site;
	uint32_t process_labels;
	uint64_t request;	// or 0
	uint64_t seen, threads; // how many were seen, and how many threads they stand for
	uint64_t since_ns, until_ns;
	bool has_contexts; // the process has trace ids, which are not read for such threads
};

void portion_add_unmounted(struct accounting *accounting, const struct unmounted_time *time);
