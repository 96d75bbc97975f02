// Writes the man page smolder(1), in roff.
#include "base/text.h"
#include "base/version.h"
#include "packaging/manual/manual.h"

// Escapes roff's control characters. It also escapes dashes and quotes, which roff would otherwise
// replace with characters that cannot be pasted into a shell.
static void write_text(const char *text, FILE *out)
{
	static const char *const escapes[128] = {
		['\\'] = "\\e",	 ['-'] = "\\-",	  ['\''] = "\\(aq", ['"'] = "\\(dq",
		['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha"};
	for (const char *at = text; *at; at++) {
		unsigned char c = *at;
		if (c == '.' && (at == text || at[-1] == '\n'))
			fputs("\\&", out);
		if (c < ARRAY_SIZE(escapes) && escapes[c])
			fputs(escapes[c], out);
		else
			fputc(c, out);
	}
}

static void write_usage(const struct command *command, FILE *out)
{
	fprintf(out, "\\fBsmolder %s\\fR ", command->name);
	write_text(command->usage, out);
	fputc('\n', out);
}

static void write_options(const struct option_group *group, FILE *out)
{
	for (const struct option_spec *option = group->options; option->name; option++) {
		fputs(".TP\n", out);
		if (option->letter)
			fprintf(out, "\\fB\\-%c\\fR, ", option->letter);
		fputs("\\fB\\-\\-", out);
		write_text(option->name, out);
		fputs("\\fR \\fI", out);
		write_text(option->value ?: "", out);
		fputs("\\fR\n", out);
		write_text(option->help, out);
		fputc('\n', out);
	}
}

static void write_command(const struct command *command, FILE *out)
{
	fprintf(out, ".SH \"smolder %s\"\n", command->name);
	write_usage(command, out);
	fputs(".PP\n", out);
	write_text(command->description, out);
	for (const struct option_group *const *group = command->groups; *group; group++) {
		fprintf(out, ".SS \"%s\"\n", (*group)->title);
		const struct command *first = first_command_with(*group);
		if (first == command)
			write_options(*group, out);
		else
			fprintf(out, "As for \\fBsmolder %s\\fR.\n", first->name);
	}
	fputs(".SS Examples\n.EX\n", out);
	write_text(command->examples, out);
	fputs(".EE\n", out);
}

static void write_statuses(FILE *out)
{
	fputs(".SH \"EXIT STATUS\"\n", out);
	for (int status = 0; status <= EXIT_NOT_FOUND; status++) {
		if (!exit_status_meaning(status))
			continue;
		fprintf(out, ".TP\n%d\n", status);
		write_text(exit_status_meaning(status), out);
		fputc('\n', out);
	}
}

void man_write(FILE *out)
{
	fputs(".TH SMOLDER 1 \"\" \"Smolder " SMOLDER_VERSION "\"\n.ad l\n.nh\n"
	      ".SH NAME\n"
	      "smolder \\- profile JVMs and native programs, on and off the CPU\n"
	      ".SH SYNOPSIS\n",
	      out);
	FOR_EACH_COMMAND(command) {
		write_usage(command, out);
		fputs(".br\n", out);
	}
	fputs(".SH DESCRIPTION\n"
	      "Smolder shows where a JVM or a native program spends its time, from outside the\n"
	      "process. Without a command's name, it records.\n",
	      out);
	FOR_EACH_COMMAND(command) {
		fprintf(out, ".TP 11\n.B %s\n", command->name);
		write_text(command->summary, out);
		fputc('\n', out);
	}
	FOR_EACH_COMMAND(command)
		write_command(command, out);
	write_statuses(out);
	fputs(".SH \"SEE ALSO\"\nThe manual is installed in \\fIshare/doc/smolder/\\fR.\n", out);
}
