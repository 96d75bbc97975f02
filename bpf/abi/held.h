// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Describes the slots in which BPF keeps sampled allocations until they are collected or freed. The
// loader holds each one's sample back, and at the end adds those whose slots are still in use. So a
// message that is lost can take a stack away, but cannot make freed memory look like a leak.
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

// The blocks' slots follow the objects'.
#define POOL_FIRST_SLOT(pool) ((pool) == POOL_OBJECTS ? 0U : MAX_HELD_OBJECTS)
#define POOL_SIZE(pool) ((pool) == POOL_OBJECTS ? (__u32)MAX_HELD_OBJECTS : MAX_HELD_BLOCKS)

enum held_state {
	HELD_FREE,
	HELD_UNCHECKED, // no collection has come since the object was allocated
	HELD_ALIVE,	// the last collection found it alive, or the block has not been freed
	HELD_PRESUMED,	// the last collection did not examine the part of the heap that it is in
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
	// The rest is the collector's; see bpf/live.bpf.c.
	__u8 is_small;
	__u8 precedes_marking;
	__u8 was_compacted;
	__u8 relocating; // 1 more than the generation that may be moving it, or 0
	__u8 unused[3];
};

// Ties a sample to one use of a slot. It is never 0.
#define HELD_TICKET(index, serial) ((__u64)(serial) << 32 | (index))
#define TICKET_INDEX(ticket) ((__u32)(ticket))
#define TICKET_SERIAL(ticket) ((__u32)((ticket) >> 32))
// In place of a ticket, with the address of a mapping. The loader itself keeps track of those,
// because they can be released in parts.
#define TICKET_MAPPING (1ULL << 63)

struct held_counters {
	__u64 used[POOL_COUNT];	   // no slot beyond so many has been used; it can exceed the size
	__u64 refused[POOL_COUNT]; // samples that found no slot
	__u64 strayed;		   // objects that were not where the collector's records led
	__u64 unreadable_marks; // objects that count as dead because their mark's page was absent
	__u64 returns_missed;	// calls of an allocator that were not seen to return
	__u64 unmaps_lost;
};
