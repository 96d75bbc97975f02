// Writes the man page, the shell completions and the manual's page of commands from the commands'
// own tables, so that they say what --help says. The build runs it as a program of its own, which
// has one thread.
#pragma once

#include "cli/command.h"

// The list ends with NULL.
extern const struct command *const manual_commands[];

#define FOR_EACH_COMMAND(command) \
	for (const struct command *const *next_ = manual_commands, *command; (command = *next_++);)

#define FOR_EACH_OPTION(option, command) \
	for (const struct option_group *const *group_ = (command)->groups; *group_; group_++) \
		for (const struct option_spec *option = (*group_)->options; option->name; option++)

// A group that commands share is listed under the first of them.
const struct command *first_command_with(const struct option_group *group);
// The status must be at most EXIT_NOT_FOUND. The result is NULL if Smolder does not use it.
const char *exit_status_meaning(int status);

void markdown_write(FILE *out);
void man_write(FILE *out);
void bash_write(FILE *out);
void zsh_write(FILE *out);
void coming_from_write(FILE *out);

// What a shell can offer as a value.
enum value_kind {
	VALUE_UNKNOWN,
	VALUE_WORDS,
	VALUE_FILE,
	VALUE_FOLDER,
	VALUE_PID,
	VALUE_USER
};

// For VALUE_WORDS, the caller frees `*words`, which are separated by spaces. For any other kind,
// `*words` is NULL.
enum value_kind option_value_kind(const struct option_spec *option, char **words);
enum value_kind command_operand_kind(const struct command *command);
// Whether a program and its arguments may follow "--".
bool command_runs_program(const struct command *command);
