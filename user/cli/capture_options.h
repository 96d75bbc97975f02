// Declares the options that choose a target and say how to record it, and reads the operands that
// are pids. Every command that records or inspects a process uses this module, on the main thread.
#pragma once

#include "cli/options.h"
#include "record/target.h"

#define MAX_FREQUENCY 100000

// Both groups fill the same `struct capture_options`.
extern const struct option_group target_option_group;
extern const struct option_group capture_option_group;

// Adds the operands to the target as pids. It refuses -a beside another target, and warns if a
// thread's id stands for a whole process. `where` holds the conditions of --where, since tid=...
// makes that warning needless. It is NULL for a command without that option.
MUST_CHECK struct error *target_complete(struct target *target, const struct string_vec *operands,
					 const struct string_vec *where);
// Reads the one pid that a command may take, or gives 0 if there is none. The process must exist.
MUST_CHECK struct error *optional_pid_operand(const struct arguments *arguments, pid_t *ret);
// Does the same as optional_pid_operand, but the process may have exited.
MUST_CHECK struct error *optional_past_pid_operand(const struct arguments *arguments, pid_t *ret);

static inline void cleanup_capture_options_clear(struct capture_options *options)
{
	VEC_FREE(&options->target.pids);
	VEC_FREE(&options->runtime.context_keys);
}
