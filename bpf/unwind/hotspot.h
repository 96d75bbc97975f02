// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The step over frames of HotSpot's generated code.
#pragma once

#include "bpf/unwind/native.h"

// Fills `start.java`. It runs at the moment of the sample, even if the walk itself comes later.
WALK_INLINE void hotspot_read_thread(const struct walk_env *env)
{
	env->walk->start.java = (struct hotspot_thread){0};
}

WALK_INLINE bool hotspot_takes_step(const struct walk_env *env)
{
	__u64 pc = env->walk->registers.pc;
	return pc >= env->tables->hotspot.code_start && pc < env->tables->hotspot.code_end;
}

WALK_INLINE void hotspot_step(const struct walk_env *env)
{
	walk_end(env, WALK_BAD_JAVA_FRAME);
}

// Runs whenever a step has ended the walk, and may set it running again.
WALK_INLINE void hotspot_rescue(const struct walk_env *env)
{
	(void)env;
}
