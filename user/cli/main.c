#include "base/text.h"
#include "base/version.h"
#include "cli/command.h"
#include "cli/foreign/translate.h"

#include <errno.h>

#define COMMAND_ADDRESS(name) &name##_command,
static const struct command *const commands[] = {COMMANDS(COMMAND_ADDRESS)};

static void print_overview(FILE *out)
{
	fputs("Smolder shows where a JVM or a native program spends its time, on and off the CPU.\n"
	      "\n"
	      "Usage: smolder [record] [options] TARGET\n"
	      "       smolder COMMAND [options]\n"
	      "\n"
	      "Commands:\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\n"
	      "Examples:\n"
	      "  smolder ps                               find a JVM\n"
	      "  sudo smolder -d 10 PID                   what uses its CPU\n"
	      "  sudo smolder -e wall -d 10 PID           why it is slow\n"
	      "  sudo smolder requests -d 30 PID          why some requests are slow\n"
	      "  sudo smolder -d 30 -f profile.html PID   a flame graph\n"
	      "\n"
	      "`smolder COMMAND --help` lists a command's options.\n",
	      out);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (text_equals(commands[i]->name, name))
			return commands[i];
	return NULL;
}

static struct error *dispatch(int argc, char **argv, int *status)
{
	if (argc == 0) {
		print_overview(stderr);
		*status = EXIT_USAGE;
		return NULL;
	}
	const char *first = argv[0];
	const struct command *command = find_command(first);
	if (command)
		return command->run(argc - 1, argv + 1, status);

	if (text_equals(first, "--version") || text_equals(first, "-v")) {
		puts("smolder " SMOLDER_VERSION);
	} else if (text_equals(first, "help") && argc > 1 && find_command(argv[1])) {
		return find_command(argv[1])->run(1, (char *[]){"--help", NULL}, status);
	} else if (text_equals(first, "help") || text_equals(first, "--help") ||
		   text_equals(first, "-h")) {
		print_overview(stdout);
	} else {
		return error_hint(
			error_usage("unknown command '%s'", first),
			"`smolder --help` lists the commands; to profile a program, "
			"write `smolder -- %s`, and for a running one, `smolder --name %s`",
			first, first);
	}
	return NULL;
}

static struct error *translate_and_run(char **argv, int *status)
{
	CLEANUP(translation_clear) struct translation line = {0};
	struct error *err = foreign_translate(argv, &line);
	if (err)
		return err;
	VEC_FOREACH(warning, &line.warnings)
		error_print(*warning, "warning", stderr);
	return dispatch((int)line.arguments.count, (char **)line.arguments.items, status);
}

int main(UNUSED int argc, char **argv)
{
	// Scripts and logs must never see half of a line.
	setlinebuf(stderr);
	int status = EXIT_DONE;
	CLEANUP(error_destroy) struct error *err = translate_and_run(argv + 1, &status);
	if (fflush(stdout) != 0 && !err)
		err = error_errno(errno, "cannot write to standard output");
	if (!err)
		return status;
	error_print(err, "error", stderr);
	if (status != EXIT_DONE)
		return status;
	return err->usage ? EXIT_USAGE : EXIT_FAILED;
}
