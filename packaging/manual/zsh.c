// Writes the completion for zsh.
#include "packaging/manual/manual.h"

#include <string.h>

static const char *const actions[] = {
	[VALUE_UNKNOWN] = " ", [VALUE_FILE] = "_files", [VALUE_FOLDER] = "_files -/",
	[VALUE_PID] = "_pids", [VALUE_USER] = "_users",
};

// Writes the text as one line, escaped for single quotes and for a field of _arguments.
static void write_field(const char *text, FILE *out)
{
	for (; *text; text++) {
		if (*text == '\'')
			fputs("'\\''", out);
		else if (strchr("[]:\\", *text))
			fprintf(out, "\\%c", *text);
		else
			fputc(*text == '\n' ? ' ' : *text, out);
	}
}

static void write_option(const struct option_spec *option, FILE *out)
{
	fputs(" \\\n\t\t'*'", out);
	if (option->letter)
		fprintf(out, "{-%c%s,", option->letter, option->value ? "+" : "");
	fprintf(out, "--%s%s%s'[", option->name, option->value ? "=" : "",
		option->letter ? "}" : "");
	write_field(option->help, out);
	fputc(']', out);
	if (option->value) {
		fputc(':', out);
		write_field(option->value, out);
		CLEANUP(free) char *words = NULL;
		enum value_kind kind = option_value_kind(option, &words);
		if (!words)
			fprintf(out, ":%s", actions[kind]);
		else if (strchr(option->value, ','))
			fprintf(out, ":_sequence compadd - %s", words);
		else
			fprintf(out, ":(%s)", words);
	}
	fputc('\'', out);
}

static void write_command(const struct command *command, FILE *out)
{
	fprintf(out, "\n_smolder_%s() {\n", command->name);
	if (command_runs_program(command))
		fputs("\t_smolder_program && return\n", out);
	fputs("\t_arguments -s '(- *)'{-h,--help}'[list the options]'", out);
	FOR_EACH_OPTION(option, command)
		write_option(option, out);
	enum value_kind operands = command_operand_kind(command);
	if (operands != VALUE_UNKNOWN)
		fprintf(out, " \\\n\t\t'*: :%s'", actions[operands]);
	fputs("\n}\n", out);
}

void zsh_write(FILE *out)
{
	fputs("#compdef smolder\n"
	      "# Generated from the option tables of smolder(1).\n\n"
	      "# Completes the program after --, if there is one.\n"
	      "_smolder_program() {\n"
	      "\tlocal dashes=${words[(i)--]}\n"
	      "\t((dashes < CURRENT)) || return 1\n"
	      "\tshift $dashes words\n"
	      "\t((CURRENT -= dashes))\n"
	      "\t_normal || :\n"
	      "}\n",
	      out);
	FOR_EACH_COMMAND(command)
		write_command(command, out);
	fputs("\nlocal -a verbs=(\n", out);
	FOR_EACH_COMMAND(command) {
		fprintf(out, "\t'%s:", command->name);
		write_field(command->summary, out);
		fputs("'\n", out);
	}
	fputs(")\n"
	      "local verb=$words[2]\n"
	      "if [[ $CURRENT == 2 && $PREFIX != [-0-9]* || $verb == help ]]; then\n"
	      "\t_describe command verbs\n"
	      "elif ((${verbs[(I)${(b)verb}:*]})); then\n"
	      "\tshift words\n"
	      "\t((CURRENT--))\n"
	      "\t_smolder_$verb\n"
	      "else\n"
	      "\t_smolder_record\n"
	      "fi\n",
	      out);
}
