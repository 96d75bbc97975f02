// Sets up the replacements for the features that a kernel lacks, whose BPF side is bpf/compat.h.
// programs.c calls it while it opens and loads the programs, on the capture thread.
#pragma once

#include "capture/kernel/programs.h"

// Opens the build of the programs that suits a kernel without these features. Returns NULL, with
// errno set, if that fails.
struct programs *compat_open(uint32_t lacks, const struct bpf_object_open_opts *options);

// Adapts the maps and functions to `settings.lacks`. Call it last before the programs load.
void compat_adapt(struct programs *programs);

// Call it before any other program is attached.
MUST_CHECK struct error *compat_attach(struct programs *programs);
