// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Reads and sends the side stack of a sample (see bpf/abi/side_stack.h). Whatever walks or copies
// the current thread's stack calls these, in that thread.
#pragma once

#include "bpf/abi/tables.h"
#include "bpf/sample.h"

int python_read_frames(__u32 slot, __u64 thread_pointer);

// Call it before the walk or the copy, if the tables are those of the sample's image.
INLINE void side_stack_read(struct scratch *scratch, const struct process_tables *tables,
			    const struct walk_start *start)
{
	if (!HAS_SIDE_STACKS(&tables->runtime))
		return;
	scratch->side.header = scratch->sample.header;
	scratch->side.header.type = MESSAGE_SIDE_STACK;
	scratch->side.inner_tid = start->inner_tid;
	scratch->python.config = tables->runtime.python;
	python_read_frames(scratch->slot, start->thread_pointer);
}

// Call it before sending a copy. It sends nothing unless a side stack was read for this sample.
INLINE void side_stack_send(struct scratch *scratch)
{
	struct side_stack *side = &scratch->side;
	__u64 count = side->count;
	barrier_var(count);
	if (side->header.time_ns == scratch->sample.header.time_ns && count <= SIDE_STACK_ENTRIES)
		bpf_ringbuf_output(&messages, side,
				   __builtin_offsetof(struct side_stack, entries) +
					   count * sizeof(struct raw_frame),
				   BPF_RB_NO_WAKEUP);
}
