// SPDX-License-Identifier: MIT OR GPL-2.0-only
// A side stack holds the frames that an interpreter keeps in its heap, and not on the thread's
// stack. They are read at the moment of a sample, and bpf/unwind/side_stack.h puts them among the
// native frames. Where the loader finishes a walk, BPF sends them ahead of the stack's copy.
#pragma once

#include "bpf/abi/messages.h"

// This has room for Python's default limit of 1,000 calls.
#define SIDE_STACK_ENTRIES 1024

// An entry of this kind is an anchor, and not a frame. Its address lies within the native frame
// that runs the frames from here to the next anchor, or is 0 if that is not known.
#define RAW_ANCHOR 15

struct side_stack {
	struct message_header header;
	__u32 inner_tid;
	__u16 count;
	__u16 status; // WALK_COMPLETE, WALK_TRUNCATED or WALK_BAD_SIDE_FRAME
	struct raw_frame entries[SIDE_STACK_ENTRIES]; // leaf first; the message ends after the last
};

// Whether the threads of a process have side stacks.
#define HAS_SIDE_STACKS(config) ((config)->python.scheme != PYTHON_NONE)
