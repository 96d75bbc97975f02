// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Walks one stack, through native, Java and Python frames. BPF and user space both compile this
// unwinder. See bpf/unwind/state.h for what the includer provides.
//
// Fill `start` (for `start.runtime.hotspot`, call hotspot_read_thread) and `now_ns`, call
// walk_begin, then walk_step until it returns false or walk_max_steps is reached, then walk_finish.
#pragma once

#include "bpf/unwind/hotspot.h"
#include "bpf/unwind/native.h"
#include "bpf/unwind/side_stack.h"

// Some steps add no frame, a rescue repeats some, and a frame of a side stack can take three.
WALK_INLINE __u32 walk_max_steps(const struct walk_env *env)
{
	return 3 * walk_max_depth(env) + 512;
}

WALK_INLINE void walk_begin(const struct walk_env *env)
{
	struct walk *walk = env->walk;
	walk->registers = walk->start.registers;
	walk->interrupted = true;
	walk->by_frame_pointer = false;
	walk->saved_rbx = 0;
	walk->hash = 0;
	hotspot_begin(env);
	side_begin(env);
	walk->chunk_words = 0;
	walk->stack.depth = 0;
	walk->stack.status = WALK_RUNNING;
}

WALK_INLINE bool step_finish(const struct walk_env *env)
{
	if (env->walk->stack.status != WALK_RUNNING)
		hotspot_rescue(env);
	return env->walk->stack.status == WALK_RUNNING;
}

// These are two routines, because Linux 6.1 allows only 512 bytes of stack for a whole chain of
// calls: the HotSpot step has the largest frame, and the native step the longest chain.
WALK_ROUTINE(walk_step_hotspot, unused)
{
	hotspot_step(env);
	return step_finish(env);
}

WALK_ROUTINE(walk_step_native, unused)
{
	native_step(env);
	// On arm64, sp can be wrong after a frame record, and only find_cfa makes up for that.
	// A side stack has to see each step.
	const struct walk *walk = env->walk;
	if (walk->stack.status == WALK_RUNNING && !walk->interrupted && !walk->by_frame_pointer &&
	    !walk->side.count)
		plain_steps(env, 0);
	return step_finish(env);
}

WALK_INLINE bool walk_step(const struct walk_env *env)
{
	if (hotspot_takes_step(env))
		return walk_step_hotspot(env, 0);
	if (env->walk->side.count) {
		__u64 outcome = side_step(env, 0);
		if (outcome != SIDE_WAITS)
			return outcome == SIDE_TOOK_STEP;
	}
	return walk_step_native(env, 0) || env->walk->side.count;
}

WALK_INLINE void walk_finish(const struct walk_env *env)
{
	if (env->walk->stack.status == WALK_RUNNING)
		walk_end(env, WALK_TRUNCATED);
}
