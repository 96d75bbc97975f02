// Declares async-profiler's flags for memory, --live and --nativemem, which stand for events, and
// --leak. The commands that make one recording use them, on the main thread.
#pragma once

#include "cli/options.h"
#include "record/recorder.h"

// The state of the group. Zero-initialise it.
struct memory_flags {
	bool live, nativemem, leak;
	char *events;
};

extern const struct option_group memory_option_group;

// Adds the flags' events to the options, which then borrow from `flags`. It takes an interval that
// follows --nativemem out of the operands.
MUST_CHECK struct error *memory_flags_apply(struct memory_flags *flags, struct string_vec *operands,
					    struct capture_options *options);

static inline void cleanup_memory_flags_clear(struct memory_flags *flags)
{
	free(flags->events);
}
