// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Reads the arguments of a probe, and decides which of its hits get a sample. The programs on
// tracepoints, kprobes and uprobes call it, in the thread that has hit the probe.
#pragma once

#include "bpf/abi/probe.h"
#include "bpf/context.h"

INLINE union probe_cookie probe_cookie_of(void *ctx)
{
	return (union probe_cookie){.bits = cookie_of(ctx, RELAY_PROBE)};
}

// Returns one of the first four arguments of a function. The probe must be at the function's entry.
INLINE __u64 probe_argument(void *ctx, __u32 index)
{
	// The pointer is volatile because the verifier refuses a load from a computed place in the
	// context.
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

// Returns a function's result. The probe must be at a return instruction of the function.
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

// Returns the cookie with the interval at which to sample an allocation on a collected heap. A
// default interval grows when the program allocates fast.
INLINE union probe_cookie allocation_widen(union probe_cookie cookie, __u64 weight)
{
	__u32 affordable = cookie.may_widen ? affordable_interval(weight) : 0;
	if (affordable > cookie.interval)
		cookie.interval = affordable;
	return cookie;
}

// Returns the weight of a hit's sample, or 0 if the hit is not sampled. A hit that weighs less than
// the interval is sampled by chance, and then weighs the interval. So every total is right on
// average, whatever the pattern of the hits.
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
