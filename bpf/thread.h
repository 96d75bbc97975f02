// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What BPF keeps for each followed thread. Having this state is what makes a task a target.
#pragma once

#include "bpf/program.h"

// What every context switch touches comes first, in two cache lines.
struct thread {
	bool timed;   // the rest is kept up
	bool newborn; // it has not run yet, so it has no user stack
	bool due;     // the wait that just ended is to be sampled
	bool has_waker;
	__u32 phase;
	__u32 slowdown;	  // the interval is this power of two longer than asked for
	__u64 since_ns;	  // when it last got or left a CPU
	__u64 woken_ns;	  // when it became runnable
	__u64 split_ns;	  // `since_ns` of the last wait that a window's edge cut
	__u64 gaps_ns[2]; // from the last sampling point to the next, on the two short timelines
	struct timeline_position timelines[TIMELINE_COUNT];

	__u32 pid, tid, inner_tid;
	__u64 surveyed_ns; // `since_ns` of the last wait that the loader was told of
	// For the sample that is due
	struct stretch stretches[2];
	__u64 wait_since_ns;
	struct stack_ids waker;
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread);
} threads __weak SEC(".maps");

INLINE struct thread *thread_of(struct task_struct *task)
{
	return bpf_task_storage_get(&threads, task, 0, 0);
}

INLINE __u8 *may_be_timed(const struct task_struct *task)
{
	__u64 slot = (__u32)task->tgid;
	barrier_var(slot);
	return &control.may_be_timed[slot % TIMED_SLOTS];
}

INLINE struct thread *timed_thread_of(struct task_struct *task)
{
	if (!settings.time_all && !*may_be_timed(task))
		return 0;
	struct thread *thread = thread_of(task);
	return thread && thread->timed ? thread : 0;
}

// The part of [from, to) that lies in the recording.
INLINE __u64 recorded_ns(__u64 from_ns, __u64 to_ns)
{
	__u64 start_ns = control.start_ns, stop_ns = control.stop_ns;
	from_ns = from_ns > start_ns ? from_ns : start_ns;
	to_ns = to_ns < stop_ns ? to_ns : stop_ns;
	return to_ns > from_ns ? to_ns - from_ns : 0;
}

// How long the open wait has been blocked, and then runnable.
INLINE __u64 thread_blocked_ns(const struct thread *thread, __u64 now_ns)
{
	bool woken = thread->phase == PHASE_RUNNABLE && thread->woken_ns < now_ns;
	return recorded_ns(thread->since_ns, woken ? thread->woken_ns : now_ns);
}

INLINE __u64 thread_runnable_ns(const struct thread *thread, __u64 now_ns)
{
	return thread->phase == PHASE_RUNNABLE ? recorded_ns(thread->woken_ns, now_ns) : 0;
}

INLINE void header_fill(struct message_header *header, enum message_type type,
			const struct thread *thread, struct task_struct *task, __u64 now_ns)
{
	header->type = type;
	header->pid = thread->pid;
	header->time_ns = now_ns;
	header->image = task->group_leader->start_time + (task->self_exec_id << 48);
}

INLINE void identity_fill(struct thread_identity *identity, const struct thread *thread,
			  struct task_struct *task)
{
	identity->tid = thread->tid;
	identity->inner_tid = thread->inner_tid;
	bpf_probe_read_kernel(identity->comm, sizeof(identity->comm), task->comm);
}

// `report` must be zero.
INLINE void report_fill(struct thread_report *report, enum message_type type,
			const struct thread *thread, struct task_struct *task, __u64 now_ns)
{
	header_fill(&report->header, type, thread, task, now_ns);
	identity_fill(&report->thread, thread, task);
	if (!thread->timed)
		return;
	__builtin_memcpy(report->timelines, thread->timelines, sizeof(report->timelines));
	if (thread->phase == PHASE_RUNNING) {
		report->timelines[TIMELINE_RUNNING].total_ns +=
			recorded_ns(thread->since_ns, now_ns);
	} else {
		report->since_ns = thread->since_ns;
		report->open_blocked_ns = thread_blocked_ns(thread, now_ns);
		report->open_runnable_ns = thread_runnable_ns(thread, now_ns);
	}
}
