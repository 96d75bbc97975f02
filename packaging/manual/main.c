#include "base/text.h"
#include "packaging/manual/manual.h"

#define COMMAND_ADDRESS(name) &name##_command,
const struct command *const manual_commands[] = {COMMANDS(COMMAND_ADDRESS) NULL};

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*write)(FILE *out);
	} files[] = {{"smolder.1", man_write},
		     {"smolder.bash", bash_write},
		     {"_smolder", zsh_write},
		     {"coming-from.md", coming_from_write}};

	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(files); i++) {
		if (text_equals(argv[1], files[i].name)) {
			files[i].write(stdout);
			return fflush(stdout) == 0 ? EXIT_DONE : EXIT_FAILED;
		}
	}
	fputs("usage: write-manual smolder.1|smolder.bash|_smolder|coming-from.md\n", stderr);
	return EXIT_USAGE;
}
