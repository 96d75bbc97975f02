// Reads the config file, which has a line `NAME = VALUE` for each option, or `NAME` alone for a
// flag. Names may have any letter case, and a '#' after a blank starts a comment. The commands
// `agent` and `serve` call this module on the main thread, in place of command_parse.
#pragma once

#include "cli/command.h"

// Zero-initialise it. The options point into it, so it must outlive them.
struct config {
	char *text;
};

// This group declares --config, and fills a `struct config`.
extern const struct option_group config_options;

// Does what command_parse does, for a command with `config_options` among its groups. The file's
// lines are applied first, in order, and then the command line.
MUST_CHECK struct error *config_parse_command(const struct command *command, void *const *states,
					      int argc, char **argv, struct arguments *ret);

static inline void cleanup_config_clear(struct config *config)
{
	free(config->text);
}
