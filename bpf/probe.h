// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What the programs on tracepoints, kprobes and uprobes share.
#pragma once

#include "bpf/abi/probe.h"
#include "bpf/context.h"

INLINE union probe_cookie probe_cookie_of(void *ctx)
{
	return (union probe_cookie){.bits = cookie_of(ctx, RELAY_PROBE)};
}

// One of the first four arguments of the function at whose entry the probe is.
INLINE __u64 probe_argument(void *ctx, __u32 index)
{
	// Volatile, because the verifier refuses a load from a computed place in the context.
#ifdef ARCH_ARM64
	const volatile struct user_pt_regs *from = ctx;
	__u64 first = from->regs[0], second = from->regs[1], third = from->regs[2],
	      fourth = from->regs[3];
#else
	const volatile struct pt_regs *from = ctx;
	__u64 first = from->di, second = from->si, third = from->dx, fourth = from->cx;
#endif
	return index == 0 ? first : index == 1 ? second : index == 2 ? third : fourth;
}

INLINE __u64 probe_stack_pointer(void *ctx)
{
#ifdef ARCH_ARM64
	return ((const struct user_pt_regs *)ctx)->sp;
#else
	return ((const struct pt_regs *)ctx)->sp;
#endif
}

// What the function returns at whose return instruction the probe is.
INLINE __u64 probe_result(void *ctx)
{
#ifdef ARCH_ARM64
	return ((const struct user_pt_regs *)ctx)->regs[0];
#else
	return ((const struct pt_regs *)ctx)->ax;
#endif
}

// See bpf/allocation.bpf.c.
int affordable_interval(__u64 weight);

// The cookie with the interval at which to sample an allocation on a collected heap.
INLINE union probe_cookie allocation_widen(union probe_cookie cookie, __u64 weight)
{
	__u32 affordable = cookie.may_widen ? affordable_interval(weight) : 0;
	if (affordable > cookie.interval)
		cookie.interval = affordable;
	return cookie;
}

// The weight of a hit's sample, or 0 if it gets none. A hit that weighs less than the interval is
// sampled by chance, and then weighs the interval. So every total is right on average, whatever the
// pattern of the hits.
INLINE __u64 probe_draw(union probe_cookie cookie, __u64 weight)
{
	if (weight >= cookie.interval)
		return weight;
	return (__u64)bpf_get_prandom_u32() * cookie.interval >> 32 < weight ? cookie.interval : 0;
}

// `ctx` is needed only for a kernel stack. A sample with a `ticket` is held; see bpf/abi/held.h.
INLINE void probe_send(void *ctx, const struct thread *thread, union probe_cookie cookie,
		       __u64 weight, __u64 klass, __u64 ticket)
{
	__u64 now_ns = bpf_ktime_get_ns();
	struct scratch *scratch =
		is_recording(now_ns) ? sample_begin(thread, cookie.event, weight, now_ns) : 0;
	if (!scratch)
		return;
	scratch->sample.klass = klass;
	scratch->sample.ticket = ticket;
	sample_finish_in_context(scratch, (!ctx || cookie.kind != PROBE_KERNEL ||
					   sample_kernel_stack(ctx, scratch)) &&
						  sample_user_stack(scratch->slot, true));
}

INLINE void probe_sample(void *ctx, union probe_cookie cookie, __u64 weight, __u64 klass)
{
	const struct thread *thread = thread_of(current_task());
	weight = thread ? probe_draw(cookie, weight) : 0;
	__u64 slowdown = control.slowdown;
	if (weight && !(slowdown && bpf_get_prandom_u32() >> (32 - slowdown)))
		probe_send(ctx, thread, cookie, weight << slowdown, klass, 0);
}
