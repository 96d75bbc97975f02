// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Describes a JVM's heap: how to get from a JavaThread to the lock that it waits for, and from an
// object to its class and size. user/runtime/hotspot/heap.c fills it in, and both it and the BPF
// programs read objects by it.
#pragma once

#include <linux/types.h>

enum header_kind {
	HEADER_UNKNOWN, // nothing else in the layout is valid
	HEADER_WIDE,	// the mark word, then a Klass*
	HEADER_NARROW,	// the mark word, then a compressed Klass*
	HEADER_COMPACT, // a compressed Klass* at the top of the mark word
};

#define ZGC_GRANULE_SHIFT 21

// All zero under the other collectors.
struct zgc_layout {
	__u64 bad_mask;	   // the address of the colours that mark a reference as stale
	__u64 offset_mask; // the bits of an address that give the offset in the heap
	__u64 new_base;	   // the other bits of a moved object's address
	__u64 maps[2]; // a ZForwarding for every 2 MiB, of the young or only generation and the old
	__u16 start, alignment, length, entries; // offsets in a ZForwarding
	__u8 generational;
	__u8 in_pages; // up to JDK 12 the map holds ZPages, which point to their entries
	__u8 unused[6];
};

struct heap_layout {
	__u64 oop_base, klass_base;
	// The heap's range, if a moved object must be read from its new copy. That is so under
	// Shenandoah and with compact headers.
	__u64 forwarded_start, forwarded_size;
	// The address of a byte that is set while a collection stops the world, or 0.
	__u64 in_pause;
	struct zgc_layout zgc;
	__u8 oop_shift, klass_shift;
	__u8 oop_size; // of a reference in an object
	__u8 header;   // enum header_kind
	__u8 mark_klass_shift;
	__u8 alignment_shift; // of objects
	__u8 handles; // the JVM's structs hold the address of a reference, not the reference
	__u8 unused;
	// Offsets
	__u16 thread_object, thread_state, pending_monitor; // in a JavaThread
	__u16 monitor_object;				    // in an ObjectMonitor
	__u16 park_blocker;				    // in a java.lang.Thread
	__u16 layout_helper;				    // in a Klass
	__u16 buffer_start, buffer_end; // of the TLAB, in a JavaThread; equal if they are unknown
	// In a JavaThread: the mounted virtual thread if there is one, and otherwise the same
	// object as at `thread_object`.
	__u16 current_thread;
	__u16 padding[3];
};

#define JAVA_THREAD_IN_NATIVE 4
#define JAVA_THREAD_IN_JAVA 8
#define JAVA_THREAD_BLOCKED 10

// What a JVM says about a wait of one of its threads.
enum java_wait {
	JAVA_WAIT_UNKNOWN,
	JAVA_WAIT_MONITOR, // waiting to enter a monitor
	JAVA_WAIT_BLOCKER, // parked, with a blocker
	JAVA_WAIT_IN_VM,   // any other wait inside the JVM
};

// Returns the offset, in bytes, of the word that holds an object's class.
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

// A class's "layout helper" is the size of an instance. For an array it is negative, and packs the
// size of the header and the logarithm of an element's size.
static inline __u64 heap_array_header_size(__u32 layout_helper)
{
	return layout_helper >> 16 & 255;
}

static inline __u64 heap_object_size(const struct heap_layout *heap, __u32 layout_helper,
				     __u32 length)
{
	if ((__s32)layout_helper >= 0)
		return layout_helper & ~7U;
	__u64 size = heap_array_header_size(layout_helper) + ((__u64)length << (layout_helper & 7));
	__u64 mask = (1ULL << heap->alignment_shift) - 1;
	return (size + mask) & ~mask;
}
