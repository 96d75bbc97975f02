// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Describes the slots in which BPF keeps sampled allocations until they are collected or freed. The
// loader holds back the sample of each allocation, and at the end adds the samples whose slots are
// still in use. So a message that is lost can take a stack away, but cannot make freed memory look
// like a leak.
#pragma once

#include <linux/types.h>

enum held_pool {
	POOL_OBJECTS, // of a collected heap
	POOL_BLOCKS,  // from malloc
	POOL_COUNT
};

// Each collection visits every object, so this also limits what is added to a pause.
#define MAX_HELD_OBJECTS 32768
#define MAX_HELD_BLOCKS 131072

// The slots for blocks come after the slots for objects.
#define POOL_FIRST_SLOT(pool) ((pool) == POOL_OBJECTS ? 0U : MAX_HELD_OBJECTS)
#define POOL_SIZE(pool) ((pool) == POOL_OBJECTS ? (__u32)MAX_HELD_OBJECTS : MAX_HELD_BLOCKS)

enum held_state {
	HELD_FREE,
	HELD_UNCHECKED, // no collection has come since the object was allocated
	HELD_ALIVE,	// the last collection found it alive, or the block has not been freed
	HELD_PRESUMED,	// the last collection did not examine its part of the heap
};

struct held_slot {
	__u64 address;
	__u64 image;
	__u64 klass;
	__u64 weight;
	__u64 seen_ns; // when it was allocated, or last found alive
	__u32 pid;
	__u32 serial; // counts the uses of the slot, from 1
	__u8 state;   // enum held_state
	// The remaining members track an object through collections; see bpf/live.bpf.c.
	__u8 is_small;
	__u8 precedes_marking;
	__u8 was_compacted;
	__u8 relocating; // 1 more than the generation that may be moving it, or 0
	__u8 unused[3];
};

// A ticket ties a sample to one use of a slot. No ticket is 0.
#define HELD_TICKET(index, serial) ((__u64)(serial) << 32 | (index))
#define TICKET_INDEX(ticket) ((__u32)(ticket))
#define TICKET_SERIAL(ticket) ((__u32)((ticket) >> 32))
// A sample of an mmap has this bit and the mapping's address in place of a ticket. The loader
// itself keeps track of mappings, because they can be released in parts.
#define TICKET_MAPPING (1ULL << 63)

struct held_counters {
	__u64 used[POOL_COUNT];	   // the most slots ever in use; it can exceed the pool's size
	__u64 refused[POOL_COUNT]; // samples that found no slot
	__u64 strayed;		   // objects that were not where the collector's records led
	__u64 unreadable_marks; // objects that count as dead because their mark's page was absent
	__u64 returns_missed;	// calls of an allocator that were not seen to return
	__u64 unmaps_lost;
};
