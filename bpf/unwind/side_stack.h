// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Puts the frames of a side stack (see bpf/abi/side_stack.h) among the native ones. Each group of
// them takes the place of the native frame that holds its anchor. That needs no symbols, and is
// right in the middle of a prologue too, where no anchor points at the frame yet.
#pragma once

#include "bpf/unwind/state.h"

enum side_outcome {
	SIDE_ENDS_WALK,
	SIDE_TOOK_STEP,
	SIDE_WAITS, // for the native step
};

WALK_INLINE void side_begin(const struct walk_env *env)
{
	struct walk *walk = env->walk;
	walk->side = (struct side_walk){.last_sp = walk->registers.sp};
	if (HAS_SIDE_STACKS(&env->tables->runtime))
		walk->side.count = walk_side_stack(env)->count;
}

// The native walk has ended below an anchor. The remaining frames of the side stack are still
// right.
WALK_INLINE void side_bridge_gap(const struct walk_env *env)
{
	struct walk *walk = env->walk;
	walk_end(env, WALK_RUNNING);
	walk_push(env, 0, RAW_TAG(RAW_GAP, GAP_NATIVE));
	walk->side.lost_native = true;
}

WALK_INLINE enum side_outcome side_reach_anchor(const struct walk_env *env, __u64 anchor)
{
	struct walk *walk = env->walk;
	struct side_walk *side = &walk->side;
	__u64 sp = walk->registers.sp, last_sp = side->last_sp;
	side->last_sp = sp;
	if (!anchor || side->lost_native) {
		// The group goes on from the one before.
	} else if (last_sp <= anchor && anchor < sp) {
		// A frame pointer can lead past several frames, and then the last native frame may
		// not be the one that holds the anchor.
		if (walk->by_frame_pointer)
			side->last_sp = last_sp;
		else if (walk->stack.depth)
			walk->stack.depth--;
	} else if (walk->stack.status == WALK_RUNNING) {
		return SIDE_WAITS;
	} else {
		side_bridge_gap(env);
	}
	side->next++;
	return SIDE_TOOK_STEP;
}

WALK_INLINE enum side_outcome side_finish(const struct walk_env *env)
{
	struct walk *walk = env->walk;
	enum walk_status status = walk_side_stack(env)->status;
	if (status == WALK_COMPLETE && walk->stack.status == WALK_RUNNING &&
	    !walk->side.lost_native)
		return SIDE_WAITS;
	// How the native walk ends does not matter now: musl starts threads without unwind data.
	walk_end(env, status);
	return SIDE_ENDS_WALK;
}

// This runs before each native step, and after the step that ends the walk.
WALK_ROUTINE(side_step, unused)
{
	struct walk *walk = env->walk;
	enum walk_status status = walk->stack.status;
	// The loader can load the tables for unknown code, unless the pc was only a guess.
	if (status == WALK_TRUNCATED || (status == WALK_UNKNOWN_CODE && !walk->by_frame_pointer))
		return SIDE_ENDS_WALK;
	if (walk->side.next >= walk->side.count)
		return side_finish(env);
	const struct raw_frame *entry =
		&walk_side_stack(env)->entries[walk->side.next % SIDE_STACK_ENTRIES];
	if (RAW_KIND(entry->tag) == RAW_ANCHOR)
		return side_reach_anchor(env, entry->address);
	walk->side.next++;
	walk_push(env, entry->address, entry->tag);
	return SIDE_TOOK_STEP;
}
