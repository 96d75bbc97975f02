// Command-line options as tables, from which parsing and --help both follow.
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct option_spec {
	const char *name;  // the long name, without dashes
	char letter;	   // or 0
	const char *value; // how help calls the value; NULL for a flag
	const char *help;
};

// Options that fill one struct. Commands share groups.
struct option_group {
	const char *title;
	const struct option_spec *options; // up to one without a name
	// Called in command-line order, with the option's long name. `value` is NULL for a flag.
	struct error *(*set)(void *state, const char *name, const char *value);
};

struct arguments {
	struct string_vec operands;
	char **after_dashes; // what follows "--", up to a NULL; NULL without a "--"
	bool help;	     // -h or --help was given, and parsing stopped there
};

// `groups` ends at a NULL, and `states` has an entry for each group. Options and operands may mix.
// The results point into `argv`.
MUST_CHECK struct error *options_parse(const struct option_group *const *groups,
				       void *const *states, int argc, char **argv,
				       struct arguments *ret);

static inline void cleanup_arguments_clear(struct arguments *arguments)
{
	VEC_FREE(&arguments->operands);
}

void options_print(const struct option_group *group, FILE *out);
