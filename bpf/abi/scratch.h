// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Room for one sample in the making, which is far more than a BPF stack holds.
#pragma once

#include "bpf/abi/peer.h"
#include "bpf/abi/side_stack.h"

// The way from a file up to its process's root.
struct path_walk {
	__u64 dentry, mount, root_dentry, root_mount;
	__u64 used; // of the message's bytes
};

struct scratch {
	__u64 busy;
	__u32 slot; // its own key in the map
	__u32 unused;
	struct sample_message sample;
	struct context_reader context; // its result is sent as the end of the sample
	union {
		struct kernel_stack kernel;
		struct {
			struct peer_message peer;
			struct path_walk path_walk;
		};
	};
	struct python_reader python;
	struct side_stack side; // the unwinder finds it right before `walk`
	__u64 walk[]; // a `struct walk`, whose stack may give way to a `struct stack_copy`
};

// Enough for a `struct walk` without its frames, and for a `struct stack_copy` without its bytes.
#define SCRATCH_WALK_BYTES 6144

#define SCRATCH_BYTES(depth) \
	(sizeof(struct scratch) + SCRATCH_WALK_BYTES + \
	 ((depth) * sizeof(struct raw_frame) > STACK_COPY_PAGES * 4096UL \
		  ? (depth) * sizeof(struct raw_frame) \
		  : STACK_COPY_PAGES * 4096UL))
