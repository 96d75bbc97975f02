// Holds a command line while it is translated from another tool's words into Smolder's. translate.c
// walks through the line, and the functions that the table's rows name add to it, all on the main
// thread.
#pragma once

#include "base/intern.h"
#include "cli/foreign/table.h"

struct line {
	const char *verb; // as it was typed, or NULL
	enum scope scope;
	char **given; // the arguments after the verb, up to a NULL
	char **next;  // the first argument that has not been read

	// These borrow from `given` or from `texts`.
	struct string_vec options, operands;
	struct string_vec events; // each NAME[@INTERVAL], for one -e
	const char *mode;	  // --all-user or --all-kernel, if one was given
	// The default format of a report without a file, as an option; or NULL.
	const char *format;
	struct intern *texts;
};

// The result lives as long as the translation.
PRINTF_LIKE(2, 3) const char *line_keep(struct line *line, const char *format, ...);
void line_add(struct line *line, const char *option, const char *value); // `value` may be NULL
// Whether one of these words, separated by spaces, was given before any "--".
bool line_has(const struct line *line, const char *words);
// Whether the text matches one of these patterns, separated by spaces.
bool matches_any_word(const char *text, const char *patterns);
// Says whether the text starts with a digit, and holds only digits and these other characters.
bool is_numeric(const char *text, const char *others);
