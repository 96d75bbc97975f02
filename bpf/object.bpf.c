// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Defines the global functions of bpf/object.h. The verifier checks each of them once, however many
// times a program calls it.

#include "bpf/object.h"

INLINE __u64 heap_word(__attribute__((unused)) const void *memory, __u64 address)
{
	return user_word(address);
}

#include "bpf/abi/barrier.h"

// ZGC with one generation maps the heap three times, and a page is present only in the views
// through which the JVM has touched it. BPF cannot take the page fault for another view, so this
// tries each view.
__noinline __u64 object_word(const struct heap_layout *heap, __u64 address)
{
	__u64 word = 0;
	if (!heap || !bpf_probe_read_user(&word, sizeof(word), (const void *)address) ||
	    !heap->zgc.bad_mask || heap->zgc.generational)
		return word;
	for (int view = 0; view < 3 && !word; view++)
		word = user_word(heap->zgc.new_base >> view | (address & heap->zgc.offset_mask));
	return word;
}

__noinline __u64 object_load(const struct heap_layout *heap, __u64 reference, __u32 size)
{
	return heap ? heap_load(0, heap, reference, size) : 0;
}

__noinline __u64 object_relocated(const struct heap_layout *heap, __u32 generation, __u64 object)
{
	if (!heap)
		return 0;
	__u64 map = generation ? heap->zgc.maps[1] : heap->zgc.maps[0];
	return zgc_forward(0, heap, zgc_forwarding(0, &heap->zgc, map, object), object);
}

__noinline __u64 object_klass(const struct heap_layout *heap, __u64 object)
{
	if (!heap)
		return KLASS_UNKNOWN;
	if (heap->header == HEADER_COMPACT)
		object = heap_follow_mark(0, heap, object);
	return heap_klass_in_word(heap, object_word(heap, object + heap_klass_offset(heap)))
		       ?: KLASS_UNKNOWN;
}
