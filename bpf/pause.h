// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Declares what the scheduler's hooks and the CPU clock call in order to find a runtime's pauses.
// They run in the context of the thread in question, since they read its process's memory.
#pragma once

#include "bpf/abi/scratch.h"
#include "bpf/thread.h"

// Sends a reading of the current process, if it differs from the last one.
int pause_send_reading(__u32 on_resume);
// Sets `delays_pauses` in a sample of the current thread, after the walk.
int pause_mark_sample(struct sample_message *sample);

INLINE void pause_observe(const struct thread *thread)
{
	if (settings.finds_pauses && thread->stops_others)
		pause_send_reading(false);
}

INLINE void pause_observe_on_resume(const struct thread *thread)
{
	if (settings.finds_pauses && thread->is_read_on_resume)
		pause_send_reading(true);
}
