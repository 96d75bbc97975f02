// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Finds the current address of the object behind a reference, as the collector's load barrier
// would, but without writing anything. bpf/object.bpf.c and user/runtime/hotspot/heap.c both
// compile it, and it keeps no state.
//
// Before including it, define `__u64 heap_word(const void *memory, __u64 address)`, which gives 0
// for an address that cannot be read.
#pragma once

#include "bpf/abi/heap.h"

#define BARRIER_INLINE static inline __attribute__((always_inline))

#define MARK_FORWARDED 3 // in the low two bits of an object's first word

#define ZGC_MEDIUM_ALIGNMENT_SHIFT 12
#define ZGC_REMEMBERED_BITS 0x30
// A forwarding table is at most half full, so a search almost never needs more probes than this.
#define ZGC_MAX_PROBES 48

// Thomas Wang's integer hash, by which ZGC places the entries of a forwarding table.
BARRIER_INLINE __u32 zgc_hash(__u32 index)
{
	__u32 hash = index * 32767 - 1;
	hash = (hash ^ hash >> 12) * 5;
	hash = (hash ^ hash >> 4) * 2057;
	return hash ^ hash >> 16;
}

// Returns the ZForwarding of the page that holds the address, or 0. Up to JDK 12 the map holds the
// ZPage itself, with a flag in the low bit.
BARRIER_INLINE __u64 zgc_forwarding(const void *memory, const struct zgc_layout *zgc, __u64 map,
				    __u64 address)
{
	return heap_word(memory, map + 8 * ((address & zgc->offset_mask) >> ZGC_GRANULE_SHIFT)) &
	       ~1ULL;
}

// Returns the address itself if the object has not moved yet, and 0 if the search gives up.
BARRIER_INLINE __u64 zgc_forward(const void *memory, const struct heap_layout *heap,
				 __u64 forwarding, __u64 address)
{
	const struct zgc_layout *zgc = &heap->zgc;
	__u32 length = forwarding ? heap_word(memory, forwarding + zgc->length) : 0;
	if (!length)
		return address;
	__u64 entries = forwarding + zgc->entries;
	__u64 shift = heap_word(memory, forwarding + zgc->alignment) & 63;
	if (zgc->in_pages) {
		entries = heap_word(memory, entries);
		shift = shift ? ZGC_MEDIUM_ALIGNMENT_SHIFT : heap->alignment_shift;
	}
	// An entry holds the object's index in its old page, above its new offset in the heap.
	__u64 empty = zgc->in_pages ? ~0ULL : 0;
	__u32 index_shift = zgc->in_pages ? 42 : 46, offset_shift = !zgc->in_pages;
	__u64 index = ((address & zgc->offset_mask) - heap_word(memory, forwarding + zgc->start)) >>
		      shift;
	__u32 slot = zgc_hash(index);
	_Pragma("GCC unroll 1") for (int probe = 0; probe < ZGC_MAX_PROBES; probe++)
	{
		__u64 entry = heap_word(memory, entries + 8ULL * (slot++ & (length - 1)));
		if (entry == empty)
			return address;
		if (entry >> index_shift == index)
			return zgc->new_base | (entry >> offset_shift & zgc->offset_mask);
	}
	return 0;
}

// Generational ZGC sets one of bits 12 to 15 in a reference, or on arm64 all but one of them. This
// returns which of the four it is, from 0 to 3. The result has one bit for each generation, which
// flips when that generation starts a relocation.
BARRIER_INLINE __u32 zgc_remap_state(__u64 reference)
{
#if defined(__TARGET_ARCH_arm64) || defined(__aarch64__)
	reference = ~reference;
#endif
	__u32 bit = reference >> 12 & 15;
	return (bit >> 1) - (bit >> 3);
}

BARRIER_INLINE __u64 zgc_uncolour(__u64 reference)
{
#if defined(__TARGET_ARCH_arm64) || defined(__aarch64__)
	return reference >> 16;
#else
	return reference >> (13 + zgc_remap_state(reference));
#endif
}

// ZGC reuses a page as soon as its objects have moved out, and mends the references to them only
// when they are next loaded or marked.
BARRIER_INLINE __u64 zgc_load(const void *memory, const struct heap_layout *heap, __u64 reference)
{
	const struct zgc_layout *zgc = &heap->zgc;
	// With a single generation, the colour bits choose among three views of the heap. A fourth
	// bit says that only a finalizer can reach the object.
	__u64 address =
		zgc->generational ? zgc_uncolour(reference) : reference & ~(2 * zgc->new_base);
	__u64 bad = address ? heap_word(memory, zgc->bad_mask) : 0;
	if (!(reference & bad))
		return address;
	__u32 stale = zgc->generational ? zgc_remap_state(reference) ^ zgc_remap_state(~bad) : 1;
	// If a reference has missed a relocation of both generations, its object is young only if
	// the young generation is relocating its page. If both remembered bits are set, the object
	// is old.
	if (stale == 3 && (reference & ZGC_REMEMBERED_BITS) == ZGC_REMEMBERED_BITS)
		stale = 2;
	__u64 forwarding = stale & 1 ? zgc_forwarding(memory, zgc, zgc->maps[0], address) : 0;
	if (!forwarding && stale & 2)
		forwarding = zgc_forwarding(memory, zgc, zgc->maps[1], address);
	return zgc_forward(memory, heap, forwarding, address);
}

// The other collectors leave the new address in the first word of the old copy. Other values of
// that word can have the same two low bits, but those never look like an address in the heap.
BARRIER_INLINE __u64 heap_follow_mark(const void *memory, const struct heap_layout *heap,
				      __u64 object)
{
	__u64 mark = object && heap->forwarded_size ? heap_word(memory, object) : 0;
	__u64 copy = mark - MARK_FORWARDED;
	return copy % 8 == 0 && copy - heap->forwarded_start < heap->forwarded_size ? copy : object;
}

// Returns the address of the object behind a reference of `size` bytes, or 0.
BARRIER_INLINE __u64 heap_load(const void *memory, const struct heap_layout *heap, __u64 reference,
			       __u32 size)
{
	if (heap->zgc.bad_mask)
		return zgc_load(memory, heap, reference);
	if (size == 4)
		reference = (__u32)reference
				    ? heap->oop_base + ((__u64)(__u32)reference << heap->oop_shift)
				    : 0;
	return heap_follow_mark(memory, heap, reference);
}
