#include "base/text.h"
#include "packaging/manual/manual.h"

#define COMMAND_ADDRESS(name) &name##_command,
const struct command *const manual_commands[] = {COMMANDS(COMMAND_ADDRESS) NULL};

static bool has_group(const struct command *command, const struct option_group *wanted)
{
	for (const struct option_group *const *group = command->groups; *group; group++)
		if (*group == wanted)
			return true;
	return false;
}

const struct command *first_command_with(const struct option_group *group)
{
	FOR_EACH_COMMAND(command)
		if (has_group(command, group))
			return command;
	return NULL;
}

const char *exit_status_meaning(int status)
{
	static const char *const meanings[] = {
		[EXIT_DONE] = "Smolder succeeded.",
		[EXIT_FAILED] = "Smolder failed.",
		[EXIT_USAGE] = "The command line or the config file is wrong.",
		[EXIT_GATE_TRIPPED] = "diff --fail-above found a regression.",
		[EXIT_WRAPPER_FAILED] =
			"Smolder failed in a run with a COMMAND, which may use status 1 itself.",
		[EXIT_CANNOT_RUN] = "The COMMAND could not be run.",
		[EXIT_NOT_FOUND] = "The COMMAND was not found.",
	};
	return meanings[status];
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*write)(FILE *out);
	} files[] = {{"smolder.1", man_write},
		     {"smolder.bash", bash_write},
		     {"_smolder", zsh_write},
		     {"commands.md", markdown_write},
		     {"coming-from.md", coming_from_write}};

	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(files); i++) {
		if (text_equals(argv[1], files[i].name)) {
			files[i].write(stdout);
			return fflush(stdout) == 0 ? EXIT_DONE : EXIT_FAILED;
		}
	}
	fputs("usage: write-manual smolder.1|smolder.bash|_smolder|commands.md|coming-from.md\n",
	      stderr);
	return EXIT_USAGE;
}
