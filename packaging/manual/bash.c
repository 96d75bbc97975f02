// Writes the completion for bash, on top of the bash-completion package.
#include "packaging/manual/manual.h"

static const char *const actions[] = {
	[VALUE_UNKNOWN] = ":",
	[VALUE_FILE] = "_filedir",
	[VALUE_FOLDER] = "_filedir -d",
	[VALUE_PID] = "_pids",
	[VALUE_USER] = "_smolder_offer $(compgen -u)",
};

static const char preamble[] =
	"# Offers its arguments for what follows the last comma.\n"
	"_smolder_offer() {\n"
	"\tmapfile -t COMPREPLY < <(compgen -P \"${cur%\"${cur##*,}\"}\" -W \"$*\" -- "
	"\"${cur##*,}\")\n"
	"}\n\n"
	"# Completes the program after --, if there is one.\n"
	"_smolder_program() {\n"
	"\tlocal i\n"
	"\tfor ((i = 1; i < COMP_CWORD; i++)); do\n"
	"\t\t[[ ${COMP_WORDS[i]} != -- ]] || { _command_offset $((i + 1)); return 0; }\n"
	"\tdone\n"
	"\treturn 1\n"
	"}\n";

static void write_values(const struct option_spec *option, FILE *out)
{
	fprintf(out, "\t--%s", option->name);
	if (option->letter)
		fprintf(out, " | -%c", option->letter);
	CLEANUP(free) char *words = NULL;
	enum value_kind kind = option_value_kind(option, &words);
	if (words)
		fprintf(out, ") _smolder_offer %s ;;\n", words);
	else
		fprintf(out, ") %s ;;\n", actions[kind]);
}

static void write_command(const struct command *command, FILE *out)
{
	fprintf(out, "\n_smolder_%s() {\n", command->name);
	if (command_runs_program(command))
		fputs("\t_smolder_program && return\n", out);
	fputs("\tcase $prev in\n", out);
	FOR_EACH_OPTION(option, command)
		if (option->value)
			write_values(option, out);
	fputs("\t*)\n\t\tif [[ $cur == -* ]]; then\n\t\t\t_smolder_offer --help", out);
	FOR_EACH_OPTION(option, command)
		fprintf(out, " --%s", option->name);
	fprintf(out, "\n\t\telse\n\t\t\t%s\n\t\tfi\n\t\t;;\n\tesac\n}\n",
		actions[command_operand_kind(command)]);
}

static void write_names(const char *before_each, FILE *out)
{
	FOR_EACH_COMMAND(command)
		fprintf(out, "%s%s", before_each, command->name);
}

void bash_write(FILE *out)
{
	fprintf(out, "# Completion for smolder(1), generated from its option tables.\n\n%s",
		preamble);
	FOR_EACH_COMMAND(command)
		write_command(command, out);
	fputs("\n_smolder() {\n"
	      "\tlocal cur prev words cword split\n"
	      "\t_init_completion -s || return\n"
	      "\tif [[ $cword == 1 && $cur != [-0-9]* || ${words[1]} == help ]]; then\n"
	      "\t\t_smolder_offer help",
	      out);
	write_names(" ", out);
	fputs("\n\telif [[ ${words[1]} == @(help", out);
	write_names("|", out);
	fputs(") ]]; then\n"
	      "\t\t\"_smolder_${words[1]}\"\n"
	      "\telse\n"
	      "\t\t_smolder_record\n"
	      "\tfi\n"
	      "}\n\n"
	      "complete -F _smolder smolder\n",
	      out);
}
