// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Hands out and takes back the slots of bpf/abi/held.h. The programs of `live` and `nativemem` call
// it in the context of the target's threads. The loader sizes the maps for the events that it
// needs.
#pragma once

#include "bpf/thread.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct held_slot);
} held_slots __weak SEC(".maps");

// The indexes of each pool's slots that have been used and are free again.
struct {
	__uint(type, BPF_MAP_TYPE_STACK);
	__uint(max_entries, 1);
	__type(value, __u32);
} spare_objects __weak SEC(".maps"), spare_blocks __weak SEC(".maps");

INLINE void *held_spares(enum held_pool pool)
{
	return pool == POOL_OBJECTS ? (void *)&spare_objects : (void *)&spare_blocks;
}

INLINE struct held_slot *held_slot_at(__u32 index)
{
	return bpf_map_lookup_elem(&held_slots, &index);
}

// Fills a slot from `wanted` for the current process, and returns its ticket, or 0 if no slot is
// free.
INLINE __u64 held_claim(enum held_pool pool, const struct thread *thread,
			const struct held_slot *wanted)
{
	__u32 index = 0;
	if (bpf_map_pop_elem(held_spares(pool), &index)) {
		__u64 used = __sync_fetch_and_add(&control.held.used[pool], 1);
		index = used < POOL_SIZE(pool) ? POOL_FIRST_SLOT(pool) + used : ~0U;
	}
	struct held_slot *slot = held_slot_at(index);
	if (!slot) {
		__sync_fetch_and_add(&control.held.refused[pool], 1);
		return 0;
	}
	slot->address = wanted->address;
	slot->klass = wanted->klass;
	slot->weight = wanted->weight;
	slot->seen_ns = bpf_ktime_get_ns();
	slot->is_small = wanted->is_small;
	slot->precedes_marking = slot->was_compacted = slot->relocating = 0;
	slot->pid = thread->pid;
	slot->image = image_of(current_task());
	slot->serial = slot->serial % 0x7fffffff + 1;
	// A concurrent collector may be going through the slots. The state is set by an atomic
	// operation, which orders it after the rest.
	__sync_fetch_and_or((__u32 *)&slot->state, wanted->state);
	return HELD_TICKET(index, slot->serial);
}

INLINE void held_release(enum held_pool pool, __u32 index)
{
	struct held_slot *slot = held_slot_at(index);
	if (!slot)
		return;
	slot->state = HELD_FREE;
	bpf_map_push_elem(held_spares(pool), &index, 0);
}
