// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Finds the state that BPF keeps for each followed thread, and fills in the parts of messages that
// describe a thread. Having this state is what makes a task a target. Every BPF program uses it.
#pragma once

#include "bpf/program.h"

#include "bpf/timelines.h"

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread);
} threads __weak SEC(".maps");

// Task storage takes a call and three dependent loads to reach. So a timed thread's state moves to
// the slot for its id, if that is free. Taking a slot needs atomics, so COMPAT has no slots.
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
	bool has_slots = !IS_COMPAT && settings.wait_interval_ns;
	return has_slots && id && *slot_owner_for(id) == id ? thread_slot_for(id) : 0;
}

INLINE struct thread *thread_slot_of_task(const struct task_struct *task)
{
	return IS_COMPAT ? 0 : thread_slot_of(task->pid);
}

INLINE struct thread *thread_of(struct task_struct *task)
{
	return thread_slot_of_task(task) ?: task_value_find(&threads, task);
}

INLINE __u8 *may_be_timed(const struct task_struct *task)
{
	__u64 slot = (__u32)TASK_READ(task->tgid);
	barrier_var(slot);
	return &control.may_be_timed[slot % TIMED_SLOTS];
}

// Returns the state of every timed thread, and of a few other threads. It does not read that state.
INLINE struct thread *maybe_timed_thread_of(struct task_struct *task)
{
	struct thread *slot = thread_slot_of_task(task);
	if (slot || (!IS_COMPAT && !task->pid) || !*may_be_timed(task))
		return slot;
	return task_value_find(&threads, task);
}

// The setting lets the verifier skip all code for timelines in a recording without waits.
INLINE bool thread_is_timed(const struct thread *thread)
{
	return settings.wait_interval_ns && thread->timed;
}

INLINE struct thread *timed_thread_of(struct task_struct *task)
{
	struct thread *thread = maybe_timed_thread_of(task);
	return thread && thread->timed ? thread : 0;
}

// Returns the kernel's count of the task's CPU time. It leaves out steal time, and on some kernels
// interrupts. It is exact at a context switch, and in between the scheduler's tick updates it.
INLINE __u64 task_runtime_ns(const struct task_struct *task)
{
	return TASK_READ(task->se.sum_exec_runtime);
}

INLINE bool task_is_on_cpu(struct task_struct *task)
{
	struct task_struct___smp *smp = (void *)task;
	if (bpf_core_field_exists(smp->on_cpu))
		return BPF_CORE_READ_BITFIELD_PROBED(smp, on_cpu);
	return TASK_READ(task->pid) == (int)bpf_get_current_pid_tgid();
}

// See `image` in struct message_header.
INLINE __u64 image_of(const struct task_struct *task)
{
	const struct task_struct *leader = TASK_READ(task->group_leader);
	return TASK_READ(leader->start_time) + (TASK_READ(task->self_exec_id) << 48);
}

INLINE void header_fill(struct message_header *header, enum message_type type,
			const struct thread *thread, struct task_struct *task, __u64 now_ns)
{
	header->type = type;
	header->pid = thread->pid;
	header->time_ns = now_ns;
	header->image = image_of(task);
}

INLINE void identity_fill(struct thread_identity *identity, const struct thread *thread,
			  struct task_struct *task)
{
	identity->tid = thread->tid;
	identity->inner_tid = thread->inner_tid;
	identity->timed_since_ns = thread->timed_since_ns;
	identity->request = thread->request;
	bpf_probe_read_kernel(identity->comm, sizeof(identity->comm), task->comm);
}

// Reports on the thread as of `edge_ns`. `report` must be zero. Returns false if the thread was
// switched meanwhile, which can leave the report with the same time on two timelines.
INLINE bool report_fill(struct thread_report *report, enum message_type type,
			const struct thread *thread, struct task_struct *task, __u64 edge_ns)
{
	header_fill(&report->header, type, thread, task, edge_ns);
	identity_fill(&report->thread, thread, task);
	if (!thread_is_timed(thread))
		return true;
	__u64 since_ns = thread->since_ns;
	COMPILER_BARRIER();
	bool was_updating = thread->updating, on_cpu = task_is_on_cpu(task);
	__u64 runtime_ns = task_runtime_ns(task);
	timelines_report(thread, runtime_ns, on_cpu, bpf_ktime_get_ns(), report);
	COMPILER_BARRIER();
	bool is_updating = thread->updating;
	COMPILER_BARRIER();
	return !was_updating && !is_updating && thread->since_ns == since_ns;
}
