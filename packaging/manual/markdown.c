// Writes docs/commands.md, the reference of the commands.
#include "packaging/manual/manual.h"

#include <string.h>

// Escapes Markdown's special characters, and puts the text on one line. Text between backticks
// stays code.
static void write_text(const char *text, FILE *out)
{
	bool in_code = false;
	for (const char *at = text; *at; at++) {
		in_code ^= *at == '`';
		if (*at == '|' || (!in_code && strchr("\\*_<[", *at)))
			fputc('\\', out);
		fputc(*at == '\n' ? ' ' : *at, out);
	}
}

static void write_options(const struct option_group *group, FILE *out)
{
	fprintf(out, "\n| %s | |\n|---|---|\n", group->title);
	for (const struct option_spec *option = group->options; option->name; option++) {
		fputs("| `", out);
		if (option->letter)
			fprintf(out, "-%c`, `", option->letter);
		fprintf(out, "--%s%s", option->name, option->value ? " " : "");
		for (const char *at = option->value ?: ""; *at; at++)
			fprintf(out, *at == '|' ? "\\%c" : "%c", *at);
		fputs("` | ", out);
		write_text(option->help, out);
		fputs(" |\n", out);
	}
}

static void write_command(const struct command *command, FILE *out)
{
	fprintf(out, "\n## %s\n\n```\nsmolder %s %s\n```\n\n", command->name, command->name,
		command->usage);
	write_text(command->description, out);
	fprintf(out, "\n\n```\n%s```\n", command->examples);
	size_t shared = 0;
	for (const struct option_group *const *group = command->groups; *group; group++) {
		const struct command *first = first_command_with(*group);
		if (first != command)
			fprintf(out, "%s\"%s\" of [`%s`](#%s)",
				shared++ ? ", " : "\nIt also takes the options under ",
				(*group)->title, first->name, first->name);
	}
	fputs(shared ? ".\n" : "", out);
	for (const struct option_group *const *group = command->groups; *group; group++)
		if (first_command_with(*group) == command)
			write_options(*group, out);
}

void markdown_write(FILE *out)
{
	fputs("# Commands\n\n"
	      "This page says what `--help` says. `make docs` writes it from the same tables.\n\n"
	      "| Command | What it does |\n|---|---|\n",
	      out);
	FOR_EACH_COMMAND(command) {
		fprintf(out, "| [`%s`](#%s) | ", command->name, command->name);
		write_text(command->summary, out);
		fputs(" |\n", out);
	}
	FOR_EACH_COMMAND(command)
		write_command(command, out);
	fputs("\n## Exit status\n\n| Status | Meaning |\n|---|---|\n", out);
	for (int status = 0; status <= EXIT_NOT_FOUND; status++)
		if (exit_status_meaning(status))
			fprintf(out, "| %d | %s |\n", status, exit_status_meaning(status));
}
