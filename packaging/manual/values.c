// Decides what a shell can offer as an option's value, from the name that --help gives that value.
#include "base/alloc.h"
#include "base/text.h"
#include "capture/events/trigger.h"
#include "format/format.h"
#include "packaging/manual/manual.h"

#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-"

static void add_word(char **words, const char *word)
{
	CLEANUP(free) char *before = *words;
	*words = before ? xasprintf("%s %s", before, word) : xstrdup(word);
}

// Leaves out the rows that stand for many events, such as probes.
static void add_events(char **words)
{
	CLEANUP(vec_free) struct event_listing_vec events = {0};
	events_list(&events);
	VEC_FOREACH(event, &events)
		if (!event->name[strspn(event->name, WORD_LETTERS)])
			add_word(words, event->name);
}

static void add_formats(const char *help, char **words)
{
	CLEANUP(free) char *copy = xstrdup(help);
	const struct format *format;
	for (char *rest = copy, *word; (word = strsep(&rest, ", \n"));)
		if (!error_discard(format_by_name(word, &format)))
			add_word(words, word);
}

enum value_kind option_value_kind(const struct option_spec *option, char **words)
{
	const char *value = option->value ?: "";
	*words = NULL;
	if (text_starts_with(value, "EVENT"))
		add_events(words);
	else if (text_equals(value, "FORMAT"))
		add_formats(option->help, words);
	else if (option->choices)
		for (const char *const *choice = option->choices; *choice; choice++)
			add_word(words, *choice);
	else if (text_equals(option->name, "state"))
		for (enum thread_state state = 0; state < STATE_COUNT; state++)
			add_word(words, state_name(state));

	if (*words)
		return VALUE_WORDS;
	if (text_equals(value, "FILE"))
		return VALUE_FILE;
	if (text_starts_with(value, "DIR") || text_equals(value, "PATH"))
		return VALUE_FOLDER;
	if (text_starts_with(value, "PID"))
		return VALUE_PID;
	return text_equals(option->name, "user") ? VALUE_USER : VALUE_UNKNOWN;
}

enum value_kind command_operand_kind(const struct command *command)
{
	const char *usage = command->usage;
	if (strstr(usage, "PID") || strstr(usage, "TARGET"))
		return VALUE_PID;
	return strstr(usage, "FILE") || strstr(usage, "BEFORE") ? VALUE_FILE : VALUE_UNKNOWN;
}

bool command_runs_program(const struct command *command)
{
	return strstr(command->usage, "COMMAND");
}
