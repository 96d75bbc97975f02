// Turns raw frames into the frames and stacks of a profile, with the help of symbol files and
// runtimes. The stack table and the time accounting call it, on the capture thread.
#pragma once

#include "bpf/abi/messages.h"
#include "capture/stacks/kernel_names.h"
#include "capture/stacks/late_names.h"
#include "capture/stacks/remedies.h"

// Zero-initialise it, and set the first group and the first members of `late` and `kernel`.
struct names {
	struct processes *processes;
	struct profile *profile; // owns all ids, and collects the window's samples

	struct map native; // by a hash of file and address: a stack of the frames there
	struct late_names late;
	struct kernel_names kernel;
	struct remedies remedies;
};

// Appends the frames, root first, that one raw frame stands for.
void names_add_frame(struct names *names, struct process *process, const struct raw_frame *raw,
		     struct u32_vec *frames);

// Returns the named stack for the raw frames of a walk, which are leaf first. The stack has a
// marker at its root unless `status` is WALK_COMPLETE.
uint32_t names_user_stack(struct names *names, struct process *process,
			  const struct raw_frame *frames, size_t depth, enum walk_status status);
// Leaves out the frames of BPF itself.
uint32_t names_kernel_stack(struct names *names, const __u64 *addresses, size_t depth);

// Returns whether symbols have come that earlier frames had to do without.
bool names_are_outdated(const struct names *names);
// Forgets all that refers to `names->profile`.
void names_forget(struct names *names);
void names_clear(struct names *names);
