// The options that choose a target and say how to capture it, and the operands that are pids. Every
// command that records or looks at a process uses them, on the main thread.
#pragma once

#include "cli/options.h"
#include "record/target.h"

#define MAX_FREQUENCY 100000

// The state of both is one `struct capture_options`.
extern const struct option_group target_option_group;
extern const struct option_group capture_option_group;

// Takes the operands as pids. It refuses, or warns of, a target that is wider than it looks.
// `where` holds the conditions of --where, with which the user may have narrowed it again. It is
// NULL for a command without that option.
MUST_CHECK struct error *target_complete(struct target *target, const struct string_vec *operands,
					 const struct string_vec *where);
// For a command that takes at most one pid, of a process that exists; 0 if there is none.
MUST_CHECK struct error *optional_pid_operand(const struct arguments *arguments, pid_t *ret);
// The same for a process that may have exited.
MUST_CHECK struct error *optional_past_pid_operand(const struct arguments *arguments, pid_t *ret);

static inline void cleanup_capture_options_clear(struct capture_options *options)
{
	VEC_FREE(&options->target.pids);
	VEC_FREE(&options->runtime.context_keys);
}
