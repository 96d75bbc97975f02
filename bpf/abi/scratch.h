// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Defines the scratch space in which a program builds one sample, because a sample is far larger
// than a BPF stack. bpf/sample.h claims a space for each sample, and the loader sizes their map.
#pragma once

#include "bpf/abi/peer.h"
#include "bpf/abi/side_stack.h"

// The progress of a walk from a file up to its process's root folder.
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
	__u64 walk[];		// a `struct walk`; a `struct stack_copy` may overwrite its stack
};

// Enough for a `struct walk` without its frames, and for a `struct stack_copy` without its bytes.
#define SCRATCH_WALK_BYTES 6144

#define SCRATCH_BYTES(depth) \
	(sizeof(struct scratch) + SCRATCH_WALK_BYTES + \
	 ((depth) * sizeof(struct raw_frame) > STACK_COPY_PAGES * 4096UL \
		  ? (depth) * sizeof(struct raw_frame) \
		  : STACK_COPY_PAGES * 4096UL))
