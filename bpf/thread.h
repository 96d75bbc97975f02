// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What BPF keeps for each followed thread. Having this state is what makes a task a target.
#pragma once

#include "bpf/program.h"

// Most context switches touch only the first cache line.
struct thread {
	bool timed;   // the rest is kept up
	bool newborn; // it has not run yet, so it has no user stack
	bool due;     // the wait that just ended is to be sampled
	bool has_waker;
	bool split; // a window's edge has cut the open wait
	__u8 phase;
	__u8 slowdown;	    // the interval is this power of two longer than asked for
	__u64 since_ns;	    // when it last got or left a CPU
	__u64 woken_ns;	    // its last wake-up since it left a CPU, or 0
	__u64 points_ns[2]; // the next sampling points on the two short timelines
	__u64 total_ns[TIMELINE_COUNT];

	__u64 sampled_ns[TIMELINE_COUNT];
	__u32 pid, tid, inner_tid;
	__u64 waits_scanned_ns; // `since_ns` of the last wait that the loader was told of
	// For the sample that is due
	struct time_interval intervals[2];
	__u64 wait_since_ns;
	struct stack_ids waker;
	__u64 padding[5];
};

_Static_assert(sizeof(struct thread) % 64 == 0, "slots must start on a cache line");

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread);
} threads __weak SEC(".maps");

// Task storage takes a call and three dependent loads to reach. So a timed thread's state moves to
// the slot for its id, if that is free.
#define SLOT_RESERVED 0xffffffff

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE); // for its alignment
	__uint(max_entries, THREAD_SLOTS);
	__type(key, __u32);
	__type(value, struct thread);
} thread_slots __weak SEC(".maps");

INLINE struct thread *thread_slot_for(__u32 id)
{
	return bpf_map_lookup_elem(&thread_slots, &(__u32){id % THREAD_SLOTS});
}

INLINE __u32 *slot_owner_for(__u32 id)
{
	__u64 index = id;
	barrier_var(index);
	return &control.slot_owners[index % THREAD_SLOTS];
}

// The idle tasks have the id 0.
INLINE struct thread *thread_slot_of(__u32 id)
{
	return id && *slot_owner_for(id) == id ? thread_slot_for(id) : 0;
}

INLINE struct thread *thread_of(struct task_struct *task)
{
	return thread_slot_of(task->pid) ?: bpf_task_storage_get(&threads, task, 0, 0);
}

INLINE __u8 *may_be_timed(const struct task_struct *task)
{
	__u64 slot = (__u32)task->tgid;
	barrier_var(slot);
	return &control.may_be_timed[slot % TIMED_SLOTS];
}

// Every timed thread, and few others. It reads nothing of the thread.
INLINE struct thread *maybe_timed_thread_of(struct task_struct *task)
{
	struct thread *slot = thread_slot_of(task->pid);
	if (slot || !task->pid || !*may_be_timed(task))
		return slot;
	return bpf_task_storage_get(&threads, task, 0, 0);
}

INLINE struct thread *timed_thread_of(struct task_struct *task)
{
	struct thread *thread = maybe_timed_thread_of(task);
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

INLINE __u64 thread_runnable_since(const struct thread *thread, __u64 now_ns)
{
	__u64 woken_ns = thread->woken_ns;
	if (thread->phase == PHASE_RUNNABLE || (woken_ns && woken_ns < thread->since_ns))
		return thread->since_ns;
	return woken_ns && woken_ns < now_ns ? woken_ns : now_ns;
}

// How long the open wait has been blocked, and then runnable.
INLINE __u64 thread_blocked_ns(const struct thread *thread, __u64 now_ns)
{
	return recorded_ns(thread->since_ns, thread_runnable_since(thread, now_ns));
}

INLINE __u64 thread_runnable_ns(const struct thread *thread, __u64 now_ns)
{
	return recorded_ns(thread_runnable_since(thread, now_ns), now_ns);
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
	for (int i = 0; i < TIMELINE_COUNT; i++)
		report->timelines[i] =
			(struct timeline_position){thread->total_ns[i], thread->sampled_ns[i]};
	if (thread->phase == PHASE_RUNNING) {
		report->timelines[TIMELINE_RUNNING].total_ns +=
			recorded_ns(thread->since_ns, now_ns);
	} else {
		report->since_ns = thread->since_ns;
		report->open_blocked_ns = thread_blocked_ns(thread, now_ns);
		report->open_runnable_ns = thread_runnable_ns(thread, now_ns);
	}
}
