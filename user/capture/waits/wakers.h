// Finds the thread that is to blame for a wait, for --wakers. That is the one that ended the wait,
// unless it only passed on a wake-up, as the readers of a read-write lock do, or had queued for the
// same lock behind a thread that held it for longer. Only accounting.c calls it, on the capture
// thread.
#pragma once

#include "capture/stacks/stacks.h"
#include "capture/waits/threads.h"

// Zero-initialise.
struct wakers {
	// By process and acquire_site: the thread and the stack that last let a waiter there go on.
	struct map holders;
};

// `thread` is the one that waited at `site`, and the result's stack is 0 if the holder is unknown.
// Samples must come in the order in which their threads got back on a CPU.
struct holder wakers_find_holder(struct wakers *wakers, struct stacks *stacks,
				 const struct threads *threads, struct thread *thread,
				 const struct sample_message *sample, struct wait_site site);

// Forgets all that refers to the profile.
void wakers_forget(struct wakers *wakers);
