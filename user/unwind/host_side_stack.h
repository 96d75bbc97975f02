// Reads the side stack of a thread that is asleep (see bpf/abi/side_stack.h), with the code that
// BPF uses for a sample. The host walker calls it. It keeps no state, so any thread may do so.
#pragma once

#include "unwind/host_walk.h"

// The tables of `source` must be those of a process with side stacks. It leaves the header alone.
void host_side_stack_read(const struct host_source *source, const struct walk_start *start,
			  struct side_stack *ret);
