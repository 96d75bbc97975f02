// Finds the thread that is to blame for a wait. That is the thread that ended the wait, unless that
// thread only passed on a wake-up, as the readers of a read-write lock do, or had queued for the
// same lock behind a thread that held it for longer. Only accounting.c calls it, on the capture
// thread.
#pragma once

#include "capture/stacks/stacks.h"
#include "capture/waits/threads.h"

// Zero-initialise it, and set the two flags.
struct wakers {
	// Which waits get [woken by] and the other thread's stack: all, or those for a lock.
	bool shows_all, shows_holders;

	// By process and acquire_site: the thread and the stack that last let a waiter there go on.
	struct map holders;
	struct map comms; // by tid: the string id of the name of a holder that has had no sample
};

// Returns `site`, where `thread` waited, with the holder of its lock and the stack that is to
// blame. Samples must come in the order in which their threads got back on a CPU.
struct wait_site wakers_blame(struct wakers *wakers, struct stacks *stacks,
			      const struct threads *threads, struct thread *thread,
			      const struct sample_message *sample, struct wait_site site);

// Forgets all that refers to the profile.
void wakers_forget(struct wakers *wakers);
