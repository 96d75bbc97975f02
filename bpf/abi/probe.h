// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Defines the cookie that tells a probe's program about the place where it is attached. The sources
// of events build it on the capture thread, and bpf/probe.h reads it at each hit.
#pragma once

#include <linux/types.h>

enum probe_kind {
	PROBE_USER,
	PROBE_KERNEL,
	// These probes sample allocations of Java objects.
	PROBE_TRACER,	// `klass_argument` and `size_argument`, in bytes
	PROBE_INSTANCE, // `klass_argument`
	PROBE_ARRAY,	// `klass_argument`, and `size_argument` in elements
	PROBE_TLAB,	// `size_argument`, in words
	// This probe follows sampled objects through a collection.
	PROBE_COLLECTOR, // `klass_argument` is an enum collector_step
	// These probes sample native memory. Those on functions that allocate have a
	// `size_argument`.
	PROBE_MALLOC,
	PROBE_CALLOC,
	PROBE_REALLOC,
	PROBE_POSIX_MEMALIGN,
	PROBE_MMAP,
	PROBE_MREMAP,
	PROBE_RETURN,	// a return instruction of any of those
	PROBE_CLEARING, // a tail call in calloc; it goes to memset if it passes zero
	PROBE_FREE,
	PROBE_MUNMAP,
};

union probe_cookie {
	struct {
		__u8 event;
		__u8 kind;
		__u8 klass_argument : 4, size_argument : 4; // indexes of arguments, from 0
		__u8 may_widen;				    // the interval is only a default
		__u32 interval;				    // in the event's unit
	};
	__u64 bits;
};

// A sample whose class could not be read has this in place of a Klass*.
#define KLASS_UNKNOWN 1
