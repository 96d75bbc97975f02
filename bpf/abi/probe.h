// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What a probe's program is told about the place where it is attached.
#pragma once

#include <linux/types.h>

enum probe_kind {
	PROBE_USER,
	PROBE_KERNEL,
	// Of allocations
	PROBE_TRACER,	// `klass_argument` and `size_argument`, in bytes
	PROBE_INSTANCE, // `klass_argument`
	PROBE_ARRAY,	// `klass_argument`, and `size_argument` in elements
	PROBE_TLAB,	// `size_argument`, in words
	// Of objects that are followed
	PROBE_COLLECTOR, // `klass_argument` is an enum collector_step
	// Of native memory. Those that allocate have a `size_argument`.
	PROBE_MALLOC,
	PROBE_CALLOC,
	PROBE_REALLOC,
	PROBE_POSIX_MEMALIGN,
	PROBE_MMAP,
	PROBE_MREMAP,
	PROBE_RETURN,	// a return instruction of any of those
	PROBE_CLEARING, // a tail call of calloc, which is to memset if it is told to write zeros
	PROBE_FREE,
	PROBE_MUNMAP,
};

union probe_cookie {
	struct {
		__u8 event;
		__u8 kind;
		__u8 klass_argument : 4, size_argument : 4; // from 0
		__u8 may_widen;				    // the interval is only a default
		__u32 interval;				    // in the event's unit
	};
	__u64 bits;
};

// In place of a Klass*, for a sample that has a class which could not be read.
#define KLASS_UNKNOWN 1
