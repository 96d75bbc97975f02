// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The cache in which both kinds of step keep what they have found out about an address.
//
// An entry can be in two slots. The first is chosen by a hash of its key, so each frame of a walk
// touches another page, and at usual rates of sampling the CPU has none of them cached. The second,
// the frame slot, is chosen by the stack pointer. Callers seldom change between two samples, so a
// walk finds their rules one after the other there. An entry holds for its key in either slot.
#pragma once

#include "bpf/unwind/state.h"

// `key` is an address in this process.
WALK_INLINE struct cached_rule *key_slot(const struct walk_env *env, __u64 key)
{
	return walk_cache_slot(env, (key ^ env->tables->salt) * 0x9e3779b97f4a7c15 >>
					    (64 - RULE_CACHE_BITS));
}

// The slot of the frame that the next step handles. Frames are aligned to 16 bytes, and the high
// bits keep the stacks of different threads apart.
WALK_INLINE struct cached_rule *frame_slot(const struct walk_env *env)
{
	__u64 sp = env->walk->registers.sp;
	__u64 index = (sp >> 4) + (sp >> (4 + FRAME_SLOT_BITS)) * 1237;
	return walk_cache_slot(env, (1 << RULE_CACHE_BITS) + index % (1 << FRAME_SLOT_BITS));
}

WALK_INLINE bool cache_find(const struct walk_env *env, const volatile struct cached_rule *slot,
			    __u64 key, __u64 words[3])
{
	if (!slot)
		return false;
	words[0] = slot->words[0];
	words[1] = slot->words[1];
	words[2] = slot->words[2];
	return (slot->check ^ words[0] ^ words[1] ^ words[2]) == (key ^ env->tables->salt);
}

WALK_INLINE void cache_store(const struct walk_env *env, struct cached_rule *slot, __u64 key,
			     const __u64 words[3])
{
	if (!slot)
		return;
	slot->words[0] = words[0];
	slot->words[1] = words[1];
	slot->words[2] = words[2];
	slot->check = key ^ env->tables->salt ^ words[0] ^ words[1] ^ words[2];
}
