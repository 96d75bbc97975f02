// Lists the commands and their exit statuses. Each command is a file that defines `const struct
// command NAME_command`, and a row below. cli/main.c runs one of them on the main thread, and
// packaging/manual writes the man page from them.
#pragma once

#include "cli/options.h"
#include "record/launch.h"

// The commands are in the order of `smolder --help`.
#define COMMANDS(ROW) \
	/* profile a live target */ \
	ROW(record) \
	ROW(top) \
	ROW(requests) \
	ROW(stat) \
	/* in the background */ \
	ROW(start) \
	ROW(status) \
	ROW(dump) \
	ROW(stop) \
	ROW(resume) \
	/* work on files */ \
	ROW(convert) \
	ROW(diff) \
	/* look around */ \
	ROW(ps) \
	ROW(threads) \
	ROW(memory) \
	ROW(list) \
	ROW(doctor) \
	ROW(perfmap) \
	/* always on */ \
	ROW(agent) \
	ROW(serve) \
	ROW(query)

enum exit_status {
	EXIT_DONE = 0,
	EXIT_FAILED = 1,
	EXIT_USAGE = 2,
	EXIT_GATE_TRIPPED = 3,
	// The next three are for runs with -- COMMAND, where the usual values are the COMMAND's
	// own.
	EXIT_WRAPPER_FAILED = LAUNCH_WRAPPER_FAILED,
	EXIT_CANNOT_RUN = LAUNCH_CANNOT_RUN,
	EXIT_NOT_FOUND = LAUNCH_NOT_FOUND,
};

struct command {
	const char *name;
	const char *summary;		      // one line
	const char *usage;		      // what follows the name
	const char *description;	      // lines, each with its newline
	const char *examples;		      // lines, each with its newline
	const struct option_group *groups[8]; // up to the first NULL
	// Takes the arguments after the name. main prints the error and picks the exit status,
	// unless the command has set `*status`.
	struct error *(*run)(int argc, char **argv, int *status);
};

#define DECLARE_COMMAND(name) extern const struct command name##_command;
COMMANDS(DECLARE_COMMAND)

// Parses the command's option groups into `states`, one for each. On --help, prints it and exits.
MUST_CHECK struct error *command_parse(const struct command *command, void *const *states, int argc,
				       char **argv, struct arguments *ret);
