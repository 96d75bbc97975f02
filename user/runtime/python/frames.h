// Turns the raw frames of one CPython process into the frames of a profile, and remembers the code
// objects that it has read. runtime.c calls it on the capture thread.
#pragma once

#include "bpf/abi/stack.h"
#include "profile/model/profile.h"
#include "symbolizer/python/layout.h"

// Zero-initialise it, and set the members above the first blank line.
struct python_frames {
	const struct python_layout *layout;
	struct memory memory;
	// Optional. A forked child that has ended ran its parent's code, at the same addresses.
	struct memory parent_memory;

	struct map codes; // by a hash of address and identity: a `struct python_code`
	size_t bytes;	  // of those
};

// Appends at most one frame. It returns false if the function's name could not be read.
bool python_frames_add(struct python_frames *known, const struct raw_frame *raw,
		       struct profile *profile, struct u32_vec *frames);
void python_frames_clear(struct python_frames *known);
