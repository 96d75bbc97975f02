// Rewrites a command line that has words of async-profiler, jfrconv or perf into Smolder's own, by
// the rows of table.h. Smolder's own words pass through unchanged. cli/main.c calls it on the main
// thread, before any command runs.
#pragma once

#include "base/intern.h"
#include "cli/command.h"

// Zero-initialise it.
struct translation {
	// The new line, which starts with the command if it has one. A NULL follows it.
	struct string_vec arguments;
	VEC(struct error *) warnings;
	struct intern texts;
};

// `argv` is what follows the program's name, up to a NULL. The translation borrows from it.
MUST_CHECK struct error *foreign_translate(char **argv, struct translation *translation);

void translation_clear(struct translation *translation);
#define cleanup_translation_clear translation_clear
