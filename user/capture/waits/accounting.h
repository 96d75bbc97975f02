// Turns the scheduler's reports into samples of wall, offcpu and lock. BPF keeps timelines for each
// thread (bpf/abi/messages.h) and each sample covers one interval of them, so a thread's samples
// add up to the window even when messages are lost. The dispatcher and the code that closes a
// window call it, on the capture thread.
#pragma once

#include "capture/events/trigger.h"
#include "capture/requests/requests.h"
#include "capture/stacks/stacks.h"
#include "capture/virtual/labels.h"
#include "capture/virtual/mounted.h"
#include "capture/waits/budget.h"
#include "capture/waits/peers.h"
#include "capture/waits/threads.h"
#include "capture/waits/wakers.h"

struct accounting {
	const struct trigger_vec *triggers;
	struct stacks *stacks;
	struct threads *threads;
	struct requests *requests; // set by the owner of this struct
	uint64_t interval_ns;
	uint64_t runtime_lag_ns; // how old the kernel's count of a running thread's time can be

	struct contexts *contexts; // the capture sets this

	bool counts_idle_waits; // as in the policy
	bool is_ending;		// the last window is being closed

	// Whoever opens a window sets these two members.
	uint64_t window_start_ns;
	uint64_t to_unix_ns; // added to a monotonic time

	struct map sites;	   // by stack and thread name: what the frames say about a wait
	struct map states;	   // by stack alone: the state of such a wait, plus one
	struct map labels;	   // by label set, key and value: the set with that label
	struct walk_budget budget; // the capture sets this
	struct peers peers;
	struct wakers wakers;
	struct mounted_threads mounted;
	struct virtual_labels virtual_labels;
	uint64_t uncounted_ns; // less than an interval, and not yet counted as a lost sample
};

// `interval_ns` is that of the events that record waits. Release it with accounting_forget.
struct accounting accounting_make(const struct trigger_vec *triggers, struct stacks *stacks,
				  struct threads *threads, uint64_t interval_ns);

static inline struct profile *accounting_profile(const struct accounting *accounting)
{
	return accounting->stacks->names->profile;
}

// Each takes the thread that the message is about. `stack` is 0 if the sample's stack is unknown.
void accounting_add_running(struct accounting *accounting, struct process *process,
			    struct thread *thread, const struct sample_message *sample,
			    uint32_t stack);
void accounting_add_wait(struct accounting *accounting, struct process *process,
			 struct thread *thread, const struct sample_message *sample,
			 uint32_t stack);
// Adds the thread's time that no sample covers yet, up to the time of the report.
void accounting_flush(struct accounting *accounting, struct thread *thread,
		      const struct thread_report *report);

// Walks a wait while it is open, because it may never end, or end only as its process goes.
void accounting_walk_open_wait(struct accounting *accounting, struct process *process,
			       const struct open_wait *wait);

// Forgets all that refers to the profile.
void accounting_forget(struct accounting *accounting);
