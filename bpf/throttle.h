// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Finds the part of a wait for a CPU that the quota of the thread's cgroup has caused, on cgroup v1
// and v2 alike. The scheduler's hooks note when a thread is throttled. The throttling ends with the
// start of the cgroup's next period, and that time is worked out only for a wait that is sampled or
// reported.
//
// Newer kernels let each task throttle itself on its way back to user space. Older ones throttle a
// cgroup's whole run queue on one CPU, with the tasks that wait in it and those that wake up later.
#pragma once

#include "bpf/thread.h"

#define RUNTIME_INF (~0ULL)
#define MAX_CGROUP_DEPTH 8
#define THROTTLED_QUEUE_SLOTS 256

// A run of periods in each of which a run queue was throttled.
struct throttled_queue {
	__u64 address;
	__u64 first_ns, last_ns;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, THROTTLED_QUEUE_SLOTS);
	__type(key, __u32);
	__type(value, struct throttled_queue);
} throttled_queues __weak SEC(".maps");

// Notes that the current task's run queue is throttled.
int throttle_note_queue(__u64 now_ns);
// Sets `throttling` in the sample of the current thread's wait.
int throttle_describe_sample(__u32 slot);

INLINE bool kernel_throttles_queues(void)
{
	return !bpf_core_field_exists(struct task_struct, throttled) &&
	       bpf_core_field_exists(struct cfs_rq, throttle_count);
}

INLINE bool task_is_throttled(const struct task_struct *task)
{
	if (bpf_core_field_exists(task->throttled))
		return TASK_READ(task->throttled);
	if (!kernel_throttles_queues())
		return false;
	const struct cfs_rq *queue = TASK_READ(task->se.cfs_rq);
	return TASK_READ(queue->throttle_count);
}

INLINE void throttle_check_leaving(struct thread *thread, const struct task_struct *task,
				   __u64 now_ns)
{
	if (__builtin_expect(!task_is_throttled(task), true))
		return;
	thread->throttled_ns = now_ns;
	if (kernel_throttles_queues())
		throttle_note_queue(now_ns);
}

INLINE void throttle_check_woken(struct thread *thread, const struct task_struct *task,
				 __u64 now_ns)
{
	if (kernel_throttles_queues() && task_is_throttled(task))
		thread->throttled_ns = now_ns;
}

// Run queues whose addresses map to the same slot displace each other.
INLINE struct throttled_queue *throttled_queue_slot(__u64 address)
{
	__u32 slot = (address * 0x9e3779b97f4a7c15 >> 32) % THROTTLED_QUEUE_SLOTS;
	return bpf_map_lookup_elem(&throttled_queues, &slot);
}

struct quota {
	__u64 millicpus, period_ns, period_end_ns; // all 0 if there is none
};

INLINE void tighten_quota(struct quota *quota, struct task_group *group)
{
	__u64 allowed_ns = BPF_CORE_READ(group, cfs_bandwidth.quota);
	__u64 period_ns = BPF_CORE_READ(group, cfs_bandwidth.period);
	__u64 millicpus = allowed_ns * 1000 / (period_ns ?: 1);
	if (allowed_ns != RUNTIME_INF && millicpus && millicpus <= quota->millicpus - 1)
		*quota = (struct quota){
			millicpus, period_ns,
			BPF_CORE_READ(group, cfs_bandwidth.period_timer._softexpires)};
}

// Returns the smallest quota of the task's cgroup and its ancestors.
INLINE struct quota quota_of(struct task_struct *task)
{
	struct quota quota = {0};
	struct task_group *group = BPF_CORE_READ(task, sched_task_group);
#pragma nounroll
	for (int depth = 0; depth < MAX_CGROUP_DEPTH; depth++) {
		tighten_quota(&quota, group);
		group = BPF_CORE_READ(group, parent);
	}
	return quota;
}

// The thread was runnable from `from_ns` to `until_ns`.
INLINE void throttle_describe(const struct thread *thread, struct task_struct *task, __u64 from_ns,
			      __u64 until_ns, struct throttling *throttling)
{
	if (!bpf_core_field_exists(struct cfs_rq, throttle_count))
		return;
	__u64 last_ns = thread->throttled_ns, first_ns = last_ns;
	if (kernel_throttles_queues() && last_ns < from_ns) {
		__u64 address = (__u64)BPF_CORE_READ(task, se.cfs_rq);
		const struct throttled_queue *queue = throttled_queue_slot(address);
		if (!queue || queue->address != address)
			return;
		first_ns = queue->first_ns > from_ns ? queue->first_ns : from_ns;
		last_ns = queue->last_ns;
	}
	if (last_ns < first_ns || first_ns < from_ns || last_ns >= until_ns)
		return;
	struct quota quota = quota_of(task);
	// A thread can have queued behind others through several periods.
	throttling->from_ns =
		quota.period_ns ? first_ns + (last_ns - first_ns) % quota.period_ns : last_ns;
	__u64 refilled_ns =
		quota.period_end_ns - (quota.period_end_ns > until_ns ? quota.period_ns : 0);
	bool has_ended =
		refilled_ns > last_ns && refilled_ns < until_ns && !task_is_throttled(task);
	throttling->until_ns = has_ended ? refilled_ns : until_ns;
	throttling->quota_millicpus = quota.millicpus;
}
