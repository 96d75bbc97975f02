// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Takes a sample of the current thread. Every program that samples uses it like this:
//
//	struct scratch *scratch = sample_begin(thread, event, weight, now_ns);
//	if (scratch)
//		sample_finish(scratch, sample_kernel_stack(ctx, scratch) &&
//				       sample_user_stack(scratch->slot, false));
#pragma once

#include "bpf/abi/scratch.h"
#include "bpf/thread.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, 8); // both sizes are set by the loader
	__uint(max_entries, 1);
} scratches __weak SEC(".maps");

// These two functions set the sample's ids, and send each stack that the loader does not know yet.
// They return 0 if that failed. With `whole` the leaf is part of the user stack's id.
int sample_user_stack(__u32 slot, __u32 whole);
int sample_send_kernel_stack(__u32 slot, __u32 depth);

INLINE bool sample_kernel_stack(void *ctx, struct scratch *scratch)
{
	long size =
		bpf_get_stack(ctx, scratch->kernel.addresses, sizeof(scratch->kernel.addresses), 0);
	return size <= 0 || sample_send_kernel_stack(scratch->slot, (__u64)size / 8);
}

INLINE void sample_count_lost(__u32 event, __u64 weight)
{
	barrier_var(event); // or the compiler checks a copy, which tells the verifier nothing
	if (event > EVENT_WAIT)
		return;
	__sync_fetch_and_add(&control.losses[event].count, 1);
	if (weight) // clang would turn adding 0 into an operation that Linux 5.10 lacks
		__sync_fetch_and_add(&control.losses[event].weight, weight);
}

// Programs interrupt one another, and those on uprobes can be preempted. So a program cannot assume
// that its CPU's scratch space is free, and has to claim it.
INLINE struct scratch *scratch_claim(void)
{
	__u32 first = bpf_get_smp_processor_id() * SCRATCH_PER_CPU;
	for (__u32 i = 0; i < 2 * SCRATCH_PER_CPU; i++) {
		__u32 slot = (first + i) % ((settings.cpus + 1) * SCRATCH_PER_CPU);
		struct scratch *scratch = bpf_map_lookup_elem(&scratches, &slot);
		if (scratch && lock_try(&scratch->busy)) {
			scratch->slot = slot;
			__builtin_memset(&scratch->sample, 0, sizeof(scratch->sample));
			return scratch;
		}
	}
	return 0;
}

INLINE void scratch_release(struct scratch *scratch)
{
	lock_release(&scratch->busy);
}

// Returns NULL if the sample is lost.
INLINE struct scratch *sample_begin(const struct thread *thread, __u32 event, __u64 weight,
				    __u64 now_ns)
{
	struct scratch *scratch = scratch_claim();
	if (!scratch) {
		__sync_fetch_and_add(&control.scratch_busy, 1);
		sample_count_lost(event, weight);
		return 0;
	}
	struct task_struct *task = current_task();
	header_fill(&scratch->sample.header, MESSAGE_SAMPLE, thread, task, now_ns);
	identity_fill(&scratch->sample.thread, thread, task);
	scratch->sample.event = event;
	scratch->sample.weight = weight;
	return scratch;
}

INLINE void sample_finish(struct scratch *scratch, bool has_stacks)
{
	struct sample_message *sample = &scratch->sample;
	__u64 size = sizeof(*sample) + sample->context_size;
	if (!has_stacks ||
	    !message_send(sample, bounded(size, sizeof(*sample) + sizeof(union runtime_context)),
			  false))
		sample_count_lost(sample->event, sample->weight);
	scratch_release(scratch);
}
