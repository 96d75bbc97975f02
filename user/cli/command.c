#include "cli/command.h"

static void print_help(const struct command *command)
{
	printf("Usage: smolder %s %s\n\n%s", command->name, command->usage, command->description);
	for (const struct option_group *const *group = command->groups; *group; group++)
		options_print(*group, stdout);
	printf("\nExamples:\n%s", command->examples);
}

struct error *command_parse(const struct command *command, void *const *states, int argc,
			    char **argv, struct arguments *ret)
{
	struct error *err = options_parse(command->groups, states, argc, argv, ret);
	if (err && !err->hint)
		return error_hint(err, "`smolder %s --help` lists the options", command->name);
	if (!err && ret->help) {
		print_help(command);
		exit(EXIT_DONE);
	}
	return err;
}
