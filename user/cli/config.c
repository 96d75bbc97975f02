#include "cli/config.h"

#include "base/text.h"
#include "base/text_file.h"

#include <ctype.h>

#define QUOTING_HINT "if the '#' belongs to the value, put the whole value in double quotes"
#define NO_BREAK_SPACE "\xc2\xa0"
#define MAX_CONFIG_BYTES (1 << 20)

const struct option_group config_options = {
	"Config",
	(const struct option_spec[]){
		{"config", 0, "FILE",
		 "read options from lines of NAME = VALUE, where NAME is a\n"
		 "long option; the command line is applied after the file",
		 .type = OPTION_IGNORED},
		{0},
	},
};

static bool is_quoted(const char *text)
{
	return text[0] == '"' && text_ends_with(text + 1, "\"");
}

static bool has_open_quote(const char *text, const char *end)
{
	bool open = false;
	for (; text < end; text++)
		open ^= *text == '"';
	return open;
}

// The first '#' at or after `from` that starts `text` or follows a blank, or NULL.
static char *find_hash(const char *text, char *from)
{
	char *hash = strchr(from, '#');
	while (hash && hash > text && !isblank((unsigned char)hash[-1]))
		hash = strchr(hash + 1, '#');
	return hash;
}

// Quotes cannot be escaped, so a quoted value may hold further quotes. After such a value, a '#'
// starts a comment only if a blank follows it and the comment's quotes come in pairs.
static bool starts_comment(const char *text, const char *hash)
{
	if (has_open_quote(text, hash))
		return false;
	return !is_quoted(text) ||
	       (isblank((unsigned char)hash[1]) && !has_open_quote(hash, strchr(hash, '\0')));
}

// Cuts off the comment and the quotes, in place.
static struct error *parse_value(char *text, char **ret)
{
	text = text_file_trim(text);
	char *comment = find_hash(text, text);
	while (comment && !starts_comment(text, comment))
		comment = find_hash(text, comment + 1);
	if (comment)
		*comment = '\0';
	text = text_file_trim(text);
	if (is_quoted(text)) {
		*strrchr(text, '"') = '\0';
		text++;
	} else if (text_starts_with(text, NO_BREAK_SPACE) || strstr(text, NO_BREAK_SPACE "#")) {
		return error_hint(
			error_usage("a no-break space (U+00A0) would become part of the value"),
			"type a plain space in its place");
	} else if (find_hash(text, text)) {
		return error_hint(
			error_usage("this '#' may start a comment or belong to the value"),
			QUOTING_HINT);
	}
	*ret = text;
	return NULL;
}

struct layers {
	const struct command *command;
	void *const *states;
	struct string_vec given; // the options on the command line
	const char *path;
};

static bool is_given(const struct layers *layers, const char *name)
{
	VEC_FOREACH(given, &layers->given)
		if (text_equals(*given, name))
			return true;
	return false;
}

// Says whether the command line replaces this line of the file. Most options take their last value
// anyway, but some would refuse a second value or a conflicting option.
static bool is_overridden(const struct layers *layers, const struct option_spec *option)
{
	for (const char *const *rival = option->rivals; rival && *rival; rival++)
		if (is_given(layers, *rival))
			return true;
	return option->once && is_given(layers, option->name);
}

static void fix_case(const struct option_spec *option, char *value)
{
	if (option->fix_case)
		option->fix_case(value);
	for (const char *const *choice = option->choices; choice && *choice; choice++)
		if (strcasecmp(value, *choice) == 0)
			memcpy(value, *choice, strlen(value) + 1);
}

// `text` is what follows the '=', or NULL.
static struct error *apply_option(const struct option_group *group, void *state,
				  const struct option_spec *option, char *text)
{
	bool has_hash = text && strchr(text, '#');
	char *value = NULL;
	struct error *err = text ? parse_value(text, &value) : NULL;
	if (err)
		return err;
	if (!option->value) {
		if (!value || strcasecmp(value, "true") == 0)
			return option_set(group, option, state, NULL);
		return strcasecmp(value, "false") == 0
			       ? NULL
			       : error_usage("%s must be true or false", option->name);
	}
	if (!value || !*value) {
		err = error_usage("%s needs a value: %s", option->name, option->value);
		return has_hash ? error_hint(err, QUOTING_HINT) : err;
	}
	fix_case(option, value);
	return option_set(group, option, state, value);
}

static struct error *apply_line(const struct layers *layers, char *line)
{
	// No name holds a '#', so one that comes before the '=' starts a comment.
	char *end = line + strcspn(line, "=#");
	char *text = *end == '=' ? end + 1 : NULL;
	*end = '\0';
	const char *name = text_file_trim(line);
	if (!*name && !text)
		return NULL;
	const struct option_group *const *groups = layers->command->groups;
	for (size_t i = 0; groups[i]; i++) {
		for (const struct option_spec *option = groups[i]->options; option->name;
		     option++) {
			if (groups[i] == &config_options || strcasecmp(option->name, name) != 0)
				continue;
			if (is_overridden(layers, option))
				return NULL;
			return apply_option(groups[i], layers->states[i], option, text);
		}
	}
	// Without an '=', `name` also holds the value, which may be a password and must not be
	// shown.
	int length = (int)strcspn(name, " \t:");
	return error_hint(name[length] ? error_usage("no '=' follows '%.*s'", length, name)
				       : error_usage("unknown key '%s'", name),
			  "a line is NAME = VALUE, with a long option of `smolder %s --help`",
			  layers->command->name);
}

static struct error *apply_file(const struct layers *layers)
{
	size_t group = 0;
	while (layers->command->groups[group] != &config_options)
		group++;
	struct config *config = layers->states[group];
	struct error *err = text_file_read(layers->path, MAX_CONFIG_BYTES, &config->text);
	if (err)
		return err;
	char *rest = config->text;
	for (unsigned number = 1; rest; number++)
		if ((err = apply_line(layers, strsep(&rest, "\n"))))
			return error_wrap(err, "%s:%u", layers->path, number);
	return NULL;
}

static void note_option(void *context, const struct option_spec *option, const char *value)
{
	struct layers *layers = context;
	VEC_PUSH(&layers->given, option->name);
	if (option == config_options.options)
		layers->path = value;
}

// Notes which options the command line gives, without applying them. Mistakes are left for
// command_parse to report.
static bool look_ahead(struct layers *layers, int argc, char **argv)
{
	const struct option_group *const *groups = layers->command->groups;
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	if (error_discard(options_scan(groups, argc, argv, note_option, layers, &arguments)))
		return false;
	for (size_t i = 0; arguments.operands.count && groups[i]; i++)
		for (const struct option_spec *option = groups[i]->options; option->name; option++)
			if (option->takes_operands)
				VEC_PUSH(&layers->given, option->name);
	return !arguments.help;
}

struct error *config_parse_command(const struct command *command, void *const *states, int argc,
				   char **argv, struct arguments *ret)
{
	struct layers layers = {command, states};
	struct error *err =
		look_ahead(&layers, argc, argv) && layers.path ? apply_file(&layers) : NULL;
	VEC_FREE(&layers.given);
	return err ?: command_parse(command, states, argc, argv, ret);
}
