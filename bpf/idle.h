// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Keeps the waits of idle threads from using up the budget of walks. The scheduler's programs call
// it, and it does nothing unless the loader's policy asks for it.
//
// Only the loader can tell from a stack that a thread waits for work. BPF then remembers the place
// of that wait, which the saved registers give without a walk. Later waits at the same place go on
// a timeline of their own, which is seldom sampled. Each of its samples is a real walk.
#pragma once

#include "bpf/blocking_call.h"
#include "bpf/thread.h"

// Shorter waits add up to little, and looking at their registers would slow down every switch.
#define MIN_IDLE_WAIT_NS 1000000

// Whether the wait of a task that is about to get a CPU was at its idle place.
INLINE bool idle_wait_ends(const struct thread *thread, struct task_struct *task, __u64 now_ns)
{
	return settings.spares_idle_waits && now_ns - thread->since_ns >= MIN_IDLE_WAIT_NS &&
	       thread->idle_place && !thread->request &&
	       thread->idle_place == blocking_call_place(task);
}

// Whether the current thread's wait was idle, and the loader has walked it while it was open.
INLINE bool idle_wait_was_walked(const struct thread *thread)
{
	return settings.spares_idle_waits && thread->wait_since_ns == thread->walked_since_ns &&
	       !thread->request && thread->idle_place == blocking_call_place(current_task());
}

// Call it with each stack that a wait of the current thread had.
INLINE void idle_learn(struct thread *thread, __u64 stack_id)
{
	if (!settings.spares_idle_waits)
		return;
	__u64 place = blocking_call_place(current_task());
	bool is_idle = stack_id && control.idle_stacks[IDLE_STACK_SLOT(stack_id)] == stack_id;
	if (is_idle == (thread->idle_place == place))
		return;
	thread->idle_place = is_idle ? place : 0;
	// The timeline's last sample was of another stack, so the next wait on it needs a new one.
	thread->idle_point_ns = 0;
}
