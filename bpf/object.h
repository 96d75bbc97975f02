// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Reads Java objects of the current process, for the programs that sample locks, exceptions and
// allocations. It runs in the context of the sampled thread. user/runtime/hotspot/heap.h says how
// far to trust what it reads.
#pragma once

#include "bpf/abi/probe.h"
#include "bpf/processes.h"

// Returns NULL unless the process is a JVM whose heap the loader has described.
INLINE const struct heap_layout *heap_of(const struct thread *thread)
{
	const struct process_tables *tables =
		bpf_map_lookup_elem(&processes, &(__u32){thread->pid});
	return tables && tables->runtime.hotspot.heap.header != HEADER_UNKNOWN
		       ? &tables->runtime.hotspot.heap
		       : 0;
}

// Returns 0 if the word cannot be read.
INLINE __u64 user_word(__u64 address)
{
	__u64 word = 0;
	bpf_probe_read_user(&word, sizeof(word), (const void *)address);
	return word;
}

// Returns a word inside an object, or 0.
__u64 object_word(const struct heap_layout *heap, __u64 address);
// Returns the current address of the object behind a reference of `size` bytes, or 0.
__u64 object_load(const struct heap_layout *heap, __u64 reference, __u32 size);
// Returns where ZGC's last relocation of a generation has left an object, or 0.
__u64 object_relocated(const struct heap_layout *heap, __u32 generation, __u64 object);
// Returns the Klass of an object, or KLASS_UNKNOWN.
__u64 object_klass(const struct heap_layout *heap, __u64 object);

// Returns the object that a struct of the JVM refers to at this address.
INLINE __u64 object_at_root(const struct heap_layout *heap, __u64 address)
{
	__u64 word = user_word(address);
	return object_load(heap, heap->handles ? user_word(word) : word, 8);
}
