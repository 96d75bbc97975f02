// Names the frames of kernel stacks, for the naming of stacks, on the capture thread. It asks the
// kernel for each address. Where the kernel is too old for that, a worker reads /proc/kallsyms when
// it is first needed. A host that hides that file's addresses gets no names either way.
#pragma once

#include "capture/kernel/symbols.h"
#include "capture/process/loader.h"
#include "profile/model/profile.h"
#include "symbolizer/kallsyms.h"

#include <linux/types.h>

// Zero-initialise it, and set the first two members.
struct kernel_names {
	struct loader *loader;
	struct kernel_symbols asked;
	bool asks;
	enum load_state state;
	struct kallsyms *symbols; // or NULL
	struct error *failure;	  // until it has become a warning
	bool came_late;		  // a stack was named before the symbols were there
};

// Starts to read the symbols now, instead of at the first kernel stack.
void kernel_names_prepare(struct kernel_names *names);
// Returns the stack of `profile` for these addresses, leaf first, without the frames of BPF itself.
uint32_t kernel_names_stack(struct kernel_names *names, struct profile *profile,
			    const __u64 *addresses, size_t depth);
// Call it after the loader has been cleared.
void kernel_names_clear(struct kernel_names *names);
