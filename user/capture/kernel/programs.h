// Opens, loads and attaches the BPF programs and their maps, for the capture, on its thread.
// Closing them detaches everything, and so does the death of this process.
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "bpf/abi/control.h"
#include "capture/capture.h"
#include "skeleton/programs.h"

// `lacks` has the features that must be replaced, and has to stay in the settings. No program is
// chosen yet: see bpf_program__set_autoload.
MUST_CHECK struct error *programs_open(uint32_t lacks, struct programs **ret);
DEFINE_CLEANUP(programs__destroy, struct programs *)

// Sizes the maps by the settings, which must be final, and loads the chosen programs.
MUST_CHECK struct error *programs_load(struct programs *programs, size_t ring_bytes);

// Attaches each loaded program whose section names its hook.
MUST_CHECK struct error *programs_attach(struct programs *programs);

// Runs a task iterator, and replaces `output` with what it wrote.
MUST_CHECK struct error *programs_iterate(struct bpf_link *iterator, struct byte_vec *output);

// The result grows only while some process has turned on the kernel's timing of BPF programs.
uint64_t program_run_ns(const struct bpf_program *program);
struct capture_cost programs_cost(const struct programs *programs);
// Returns how often the kernel has skipped a program because another program was running on that
// CPU.
uint64_t programs_count_skipped(const struct programs *programs);

static inline struct control *programs_control(const struct programs *programs)
{
	return &programs->bss->control;
}

static inline bool programs_lack(const struct programs *programs, enum kernel_feature feature)
{
	return programs->rodata->settings.lacks & feature;
}

// Returns whether the scheduler hooks are among the chosen programs.
static inline bool programs_record_waits(const struct programs *programs)
{
	return programs->rodata->settings.wait_interval_ns;
}
