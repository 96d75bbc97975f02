// Builds the stacks that end in the class of an object: a lock, an allocation or an exception. The
// capture calls this on its thread. It looks only at named frames, and reads nothing of a process.
#pragma once

#include "profile/model/profile.h"

// Returns the depth up to and including the last frame of a runtime's method, or 0 if a marker or
// the root comes first.
size_t stack_runtime_depth(const struct profile *profile, struct stack stack);

// Returns the stack up to its last method, with `class_frame` on top. With `in_constructor`, the
// constructors that lead to the leaf are left out too, so that it ends where the object is made.
uint32_t stack_end_in_class(struct profile *profile, uint32_t stack, uint32_t class_frame,
			    bool in_constructor);
