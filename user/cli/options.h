// Describes command-line options as rows of tables, each with its type and the field that it fills.
// Parsing, --help, the config file, the man page and the completions all follow from these rows.
// Commands call this module on the main thread, before they start any work.
#pragma once

#include "base/error.h"
#include "base/vec.h"

enum option_type {
	OPTION_PARSED, // by the row's `parse`, or else by the group's `set`
	OPTION_IGNORED,
	OPTION_FLAG,
	OPTION_STRING,
	OPTION_LIST, // each use appends its value
	OPTION_CHOICE,
	OPTION_COUNT,
	OPTION_DURATION,
	OPTION_SIZE,
};

// A row gives the first four members in order, and then a FILLS_ macro or `.parse`.
struct option_spec {
	const char *name;  // the long name, without dashes
	char letter;	   // or 0
	const char *value; // the value's name in --help; NULL for a flag
	const char *help;

	enum option_type type;
	size_t offset, width; // of the field, in the group's state
	// For OPTION_PARSED. `value` is NULL for a flag.
	struct error *(*parse)(void *state, const char *value);
	// This optional function says what is wrong with a value of a string or a list.
	struct error *(*check)(const char *value);
	// These are the words of a choice, up to a NULL. The field gets the index of the word.
	const char *const *choices;
	// These bound a count, a duration or a size. A `max` of 0 is no limit. For a duration or a
	// size, `out_of_range` is the error's message, and `range_hint` is its optional hint.
	uint64_t min, max;
	const char *out_of_range, *range_hint;
	uint64_t bare_ns; // the unit of a duration that has none, or 0 if it needs a unit

	// If the flag is short for an option with a value, this is that value.
	const char *stands_for;
	// A second, different value is an error instead of replacing the first.
	bool once;
	// Plain arguments are further values of this option. The command passes them on itself.
	bool takes_operands;
	// These are the long names of the options that conflict with this option, up to a NULL. If
	// the command line has one of them, this option's lines in the config file are ignored.
	const char *const *rivals;
	// This optional function corrects the letter case of a value from the config file, in
	// place.
	void (*fix_case)(char *value);
};

// A field of another type than those that are listed does not compile.
#define OPTION_FIELD(kind, state, field, ...) \
	.type = _Generic(((state *)0)->field, __VA_ARGS__ \
			 : kind), \
	.offset = offsetof(state, field), .width = sizeof(((state *)0)->field)

#define FILLS_FLAG(state, field) OPTION_FIELD(OPTION_FLAG, state, field, bool)
#define FILLS_STRING(state, field) OPTION_FIELD(OPTION_STRING, state, field, const char *)
#define FILLS_LIST(state, field) OPTION_FIELD(OPTION_LIST, state, field, struct string_vec)
#define FILLS_SIZE(state, field) OPTION_FIELD(OPTION_SIZE, state, field, uint64_t)
#define FILLS_DURATION(state, field) OPTION_FIELD(OPTION_DURATION, state, field, uint64_t)
#define FILLS_COUNT(state, field) \
	OPTION_FIELD(OPTION_COUNT, state, field, uint32_t : OPTION_COUNT, uint64_t)
// The field is an enum, and the words are in the order of its values.
#define FILLS_CHOICE(state, field, words) \
	OPTION_FIELD(OPTION_CHOICE, state, field, unsigned), .choices = (words)

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// A group is a list of options that fill one struct, which is called its state. Commands share
// groups.
struct option_group {
	const char *title;
	const struct option_spec *options; // up to an option without a name
	// This sets the options that have neither a field nor `parse`, because another module keeps
	// their table. It gets the option's long name. `value` is NULL for a flag.
	struct error *(*set)(void *state, const char *name, const char *value);
	// This optional function is called after each of the group's options, and refuses
	// conflicts.
	struct error *(*check)(const void *state);
};

// Checks one value, which is NULL for a flag, and stores it. The state borrows the text.
MUST_CHECK struct error *option_set(const struct option_group *group,
				    const struct option_spec *option, void *state,
				    const char *value);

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

// Calls `visit` for each option, without checking or storing its value.
MUST_CHECK struct error *
options_scan(const struct option_group *const *groups, int argc, char **argv,
	     void (*visit)(void *context, const struct option_spec *option, const char *value),
	     void *context, struct arguments *ret);

static inline void cleanup_arguments_clear(struct arguments *arguments)
{
	VEC_FREE(&arguments->operands);
}

void options_print(const struct option_group *group, FILE *out);
