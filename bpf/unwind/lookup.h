// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Finds the mapping and the .eh_frame rule for an address, for the native step. The searches have
// no branches, so the verifier follows one path through each.
#pragma once

#include "bpf/unwind/state.h"

// Returns `step` if `entry` <= `wanted`, and otherwise 0. An `entry` of all ones is above
// everything.
WALK_INLINE __u64 step_if_at_most(__u64 entry, __u64 wanted, __u64 step)
{
	// This avoids a mask from an arithmetic shift, because newer verifiers fork the path at
	// each such shift.
	__u64 difference = (entry & (~0ULL >> 1)) - wanted - 1;
	OPAQUE(difference);
	__u64 borrow = difference >> 63;
	OPAQUE(borrow);
	return borrow * step;
}

WALK_INLINE const struct mapping_entry *lookup_mapping(const struct walk_env *env, __u64 pc)
{
	const struct mapping_entry *mappings = env->tables->mappings;
	__u64 index = 0;
	_Pragma("GCC unroll 8") for (__u64 step = MAX_MAPPINGS / 2; step; step /= 2) index +=
		step_if_at_most(mappings[index + step].start, pc, step);
	const struct mapping_entry *mapping = &mappings[index];
	return pc >= mapping->start && pc - mapping->start < mapping->size ? mapping : 0;
}

WALK_INLINE __u32 lookup_rule(const struct walk_env *env, const struct mapping_entry *mapping,
			      __u64 pc)
{
	__u64 address = (__u32)(pc - mapping->start + mapping->address);
	__u32 value = mapping->table;
	for (int level = 0; level < TABLE_MAX_LEVELS && value >= TABLE_FIRST_NODE; level++) {
		const struct table_node *node = walk_table_node(env, value);
		if (!node || address < node->addresses[0])
			break;
		// The first probe leaves a power of two of entries on either side.
		const __u64 rest = NODE_ENTRIES - 256;
		__u64 index = step_if_at_most(node->addresses[rest], address, rest);
		_Pragma("GCC unroll 8") for (__u64 step = 128; step; step /= 2) index +=
			step_if_at_most(node->addresses[index + step], address, step);
		value = node->values[index];
		if (node->is_leaf)
			return value;
	}
	return RULE_NONE;
}
