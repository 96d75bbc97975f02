// Turns the threads' timelines (bpf/abi/messages.h) into samples of wall, offcpu and lock, such
// that each nanosecond is counted once.
#pragma once

#include "capture/events/trigger.h"
#include "capture/stacks/stacks.h"
#include "capture/waits/threads.h"

// Zero-initialise, and set the first group.
struct accounting {
	const struct trigger_vec *triggers;
	struct stacks *stacks;
	struct threads *threads;
	uint64_t window_start_ns;
	uint64_t to_unix_ns; // added to a monotonic time

	struct map sites;  // by stack and thread name: what the frames say about a wait
	struct map states; // by stack alone: the state of such a wait, plus one
};

// Each takes the thread that the message is about. `stack` is 0 if the sample's is unknown.
void accounting_add_running(struct accounting *accounting, struct thread *thread,
			    const struct sample_message *sample, uint32_t stack);
void accounting_add_wait(struct accounting *accounting, struct process *process,
			 struct thread *thread, const struct sample_message *sample,
			 uint32_t stack);
// Pays all that the thread is owed up to the report's time, its open wait included.
void accounting_flush(struct accounting *accounting, struct thread *thread,
		      const struct thread_report *report);

// Walks a wait while it is open: it may never end, or end only as its process goes.
void accounting_walk_open_wait(struct accounting *accounting, struct process *process,
			       const struct open_wait *wait);

// Forgets all that refers to the profile.
void accounting_forget(struct accounting *accounting);
