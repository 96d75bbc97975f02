// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Defines the functions of throttle.h that are not inlined, because the scheduler's programs have
// no room for their locals on the BPF stack.

#include "bpf/throttle.h"

#include "bpf/sample.h"

__noinline int throttle_note_queue(__u64 now_ns)
{
	struct task_struct *task = current_task();
	__u64 address = (__u64)BPF_CORE_READ(task, se.cfs_rq);
	struct throttled_queue *queue = throttled_queue_slot(address);
	if (!queue)
		return 0;
	if (queue->address != address || now_ns - queue->last_ns > quota_of(task).period_ns * 3 / 2)
		*queue = (struct throttled_queue){.address = address, .first_ns = now_ns};
	queue->last_ns = now_ns;
	return 0;
}

__noinline int throttle_describe_sample(__u32 slot)
{
	struct task_struct *task = current_task();
	const struct thread *thread = timed_thread_of(task);
	struct scratch *scratch = bpf_map_lookup_elem(&scratches, &slot);
	if (!thread)
		return 0;
	barrier_var(scratch); // or clang ORs the two pointers, which the verifier refuses
	if (scratch)
		throttle_describe(thread, task, scratch->sample.woken_ns,
				  scratch->sample.header.time_ns, &scratch->sample.throttling);
	return 0;
}
