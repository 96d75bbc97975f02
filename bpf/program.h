// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Declares what all BPF programs share: the kernel's types, the settings and the ring buffer to the
// loader, which is Smolder's user-space side. The files of bpf/ are linked into one object, in
// which weak definitions merge.
#pragma once

#include "vmlinux/kernel.h"

#include "bpf/abi/control.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#define INLINE static inline __attribute__((always_inline))

extern const volatile struct settings settings;
extern struct control control;

#include "bpf/compat.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096); // set by the loader
} messages __weak SEC(".maps");

// Returns a size that is known to fit, in a way that the verifier sees at once. Where clang merges
// such a check with another condition, newer verifiers go through the whole program a second time.
INLINE __u64 bounded(__u64 size, __u64 limit)
{
	barrier_var(size);
	size = size < limit ? size : limit;
	barrier_var(size);
	return size;
}

// Waking the loader costs the target more than a whole stack walk. So the loader reads the ring on
// a timer, and BPF wakes it only if the ring is filling up or the message is `urgent`.
INLINE __u64 message_wake_flag(__u64 size, bool urgent)
{
	__u64 used = bpf_ringbuf_query(&messages, BPF_RB_AVAIL_DATA);
	// The ring's size is a power of two, so a high bit changes whenever the fill level passes a
	// multiple of an eighth of that size.
	bool wake = urgent ||
		    (used ^ (used + size + BPF_RINGBUF_HDR_SZ + 7)) >= settings.ring_bytes / 8;
	return wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
}

INLINE bool message_send(void *message, __u64 size, bool urgent)
{
	return !bpf_ringbuf_output(&messages, message, size, message_wake_flag(size, urgent));
}

// Copies of stacks are large, and must not crowd out ordinary samples.
INLINE bool has_room_for_copy(void)
{
	return bpf_ringbuf_query(&messages, BPF_RB_AVAIL_DATA) < settings.ring_bytes / 4 * 3;
}

INLINE bool is_recording(__u64 now_ns)
{
	return now_ns >= control.start_ns && now_ns < control.stop_ns;
}
