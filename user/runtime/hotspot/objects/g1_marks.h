// Finds G1's record of which old objects are alive. Up to JDK 19, G1 leaves dead objects in place
// after a marking, although their classes may be gone, and tells them apart by a bitmap. No JDK
// exports it. The list of G1's regions calls this, on the thread that owns the JVM's handle.
#pragma once

#include "symbolizer/hotspot/hotspot.h"

// All zero if there is no such bitmap, or it was not found.
struct g1_marks {
	uint64_t previous;     // the address of the pointer to the bitmap of the last whole marking
	uint32_t bits_offset;  // in that bitmap, of the pointer to its bits
	uint32_t limit_offset; // in a region, of the address from which all objects count as alive
};

// `heap` is the G1CollectedHeap, `start` and `end` are its bounds, and `region` is its first
// region.
struct g1_marks g1_marks_find(const struct hotspot *jvm, uint64_t heap, uint64_t start,
			      uint64_t end, uint64_t region);

// Returns the address of the bits: one for each place at which an object can start.
static inline uint64_t g1_marks_bits(const struct hotspot *jvm, const struct g1_marks *marks)
{
	const struct memory *memory = hotspot_memory(jvm);
	return marks->previous ? memory_word(memory, memory_word(memory, marks->previous) +
							     marks->bits_offset)
			       : 0;
}
