// Turns raw frames into the frames and stacks of a profile, with the help of symbol files and
// runtimes. The stack table and the time accounting call it, on the capture thread.
#pragma once

#include "bpf/abi/messages.h"
#include "capture/process/process.h"
#include "profile/model/copy.h"
#include "symbolizer/kallsyms.h"

// Generated code that had no name when it was sampled.
struct late_name {
	struct runtime *fallback;
	uint64_t address;
	char *advice; // for the case that it never gets a name, or NULL
};

// Zero-initialise, and set the first two.
struct names {
	struct processes *processes;
	struct profile *profile; // all ids are this one's; it also collects the window's samples

	struct map native;	// by a hash of file and address: a stack of the frames there
	struct map late_frames; // by frame id: an index into `late`
	VEC(struct late_name) late;
	struct kallsyms *kallsyms;
	bool tried_kallsyms;
};

// Appends the frames, root first, that one raw frame stands for.
void names_add_frame(struct names *names, struct process *process, const struct raw_frame *raw,
		     struct u32_vec *frames);

// The stack of raw frames, leaf first, that a walk ended with this status. It has a marker at its
// root unless it is complete.
uint32_t names_user_stack(struct names *names, struct process *process,
			  const struct raw_frame *frames, size_t depth, enum walk_status status);
// Reads the kernel's symbols now, which takes a while, and not for the first kernel stack.
void names_load_kernel(struct names *names);
// Leaves out the frames of BPF itself.
uint32_t names_kernel_stack(struct names *names, const __u64 *addresses, size_t depth);

// Prepares a copier from `names->profile` so that it names generated code as well as the perf maps
// allow by now. Code that stays unnamed gets a warning in the copier's target.
void names_resolve_late(struct names *names, struct copier *copier);

// Forgets all that refers to `names->profile`.
void names_forget(struct names *names);
void names_clear(struct names *names);
