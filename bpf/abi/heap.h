// SPDX-License-Identifier: MIT OR GPL-2.0-only
// How to get from a JavaThread to the lock that it waits for, and from an object to its class.
#pragma once

#include <linux/types.h>

enum header_kind {
	HEADER_UNKNOWN, // nothing else in the layout is valid
	HEADER_WIDE,	// the mark word, then a Klass*
	HEADER_NARROW,	// the mark word, then a compressed one
	HEADER_COMPACT, // a compressed one at the top of the mark word
};

struct heap_layout {
	__u64 oop_base, klass_base;
	__u8 oop_shift, klass_shift;
	__u8 oop_size; // of a reference in an object
	__u8 header;   // enum header_kind
	__u8 mark_klass_shift;
	__u8 coloured; // generational ZGC
	__u8 handles;  // the JVM's structs hold the address of a reference, not the reference
	__u8 unused;
	// Offsets
	__u16 thread_object, thread_state, pending_monitor; // in a JavaThread
	__u16 monitor_object;				    // in an ObjectMonitor
	__u16 park_blocker;				    // in a java.lang.Thread
	__u16 layout_helper;				    // in a Klass
	__u16 buffer_start, buffer_end; // of the TLAB, in a JavaThread; equal if they are unknown
};

#define JAVA_THREAD_IN_JAVA 8
#define JAVA_THREAD_BLOCKED 10

// What a JVM says about a wait of one of its threads.
enum java_wait {
	JAVA_WAIT_UNKNOWN,
	JAVA_WAIT_MONITOR, // to enter one
	JAVA_WAIT_BLOCKER, // parked, with a blocker
	JAVA_WAIT_IN_VM,   // any other wait inside the JVM
};

// The object behind a full-width reference in the heap or in a handle.
static inline __u64 heap_wide_target(const struct heap_layout *heap, __u64 reference)
{
	if (!heap->coloured)
		return reference;
#if defined(__TARGET_ARCH_arm64) || defined(__aarch64__)
	return reference >> 16;
#else
	// The address starts right above the one remapping bit that is set, of bits 12 to 15.
	__u64 bit = reference >> 12 & 15;
	return reference >> (13 + (bit >> 1) - (bit >> 3));
#endif
}

// The same for a field of an object, of `oop_size` bytes.
static inline __u64 heap_field_target(const struct heap_layout *heap, __u64 reference)
{
	if (heap->oop_size == 8)
		return heap_wide_target(heap, reference);
	return (__u32)reference ? heap->oop_base + ((__u64)(__u32)reference << heap->oop_shift) : 0;
}

// Which word of an object holds its class: the offset in bytes.
static inline __u64 heap_klass_offset(const struct heap_layout *heap)
{
	return heap->header == HEADER_COMPACT ? 0 : 8;
}

static inline __u64 heap_klass_in_word(const struct heap_layout *heap, __u64 word)
{
	if (heap->header == HEADER_WIDE)
		return word;
	__u64 narrow =
		heap->header == HEADER_COMPACT ? word >> heap->mark_klass_shift : (__u32)word;
	return narrow ? heap->klass_base + (narrow << heap->klass_shift) : 0;
}

// A class's "layout helper" is the size of an instance; for an array it is negative, and packs the
// size of the header and the logarithm of an element's.
static inline __u64 heap_array_header_size(__u32 layout_helper)
{
	return layout_helper >> 16 & 255;
}

static inline __u64 heap_object_size(__u32 layout_helper, __u32 length)
{
	if ((__s32)layout_helper >= 0)
		return layout_helper & ~7U;
	return (heap_array_header_size(layout_helper) + ((__u64)length << (layout_helper & 7)) +
		7) &
	       ~7ULL;
}
