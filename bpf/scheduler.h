// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Declares what the CPU clock's program needs from the scheduler's programs in order to account for
// running time. It calls these functions in the interrupt, for the thread that was interrupted.
#pragma once

#include "bpf/thread.h"

// Ends the wait of the current thread, which has been running although no hook saw it get its CPU.
// The wait's stack is gone by now, so its sample has none.
int scheduler_end_missed_wait(__u64 now_ns);

// Gives a CPU sample of the current thread, which must be timed, its share of the running time.
INLINE void scheduler_sample_running(struct thread *thread, struct sample_message *sample)
{
	__u64 now_ns = sample->header.time_ns;
	// On a kernel that runs a hook after each switch, this sample has interrupted that hook or
	// comes just before it, and the hook ends the wait.
	if (thread->phase != PHASE_RUNNING && settings.uses_self_interrupt)
		scheduler_end_missed_wait(now_ns);
	if (thread->phase == PHASE_RUNNING)
		timelines_sample_running(thread, task_runtime_ns(current_task()), now_ns, sample);
}
