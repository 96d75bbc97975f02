#include "cli/config.h"

#include "base/text.h"
#include "base/text_file.h"

#define MAX_CONFIG_BYTES (1 << 20)

const struct option_group config_options = {
	"Config",
	(const struct option_spec[]){
		{"config", 0, "FILE",
		 "lines of NAME = VALUE, with the long options' names;\nthe command line comes on "
		 "top",
		 .type = OPTION_IGNORED},
		{0},
	},
};

static struct error *parse_value(char *text, const char **ret)
{
	text = text_file_trim(text);
	size_t length = strlen(text);
	if (length >= 2 && text[0] == '"' && text[length - 1] == '"') {
		text[length - 1] = '\0';
		text++;
	} else if (*text == '#' || strstr(text, " #") || strstr(text, "\t#")) {
		return error_hint(
			error_usage("a comment takes a whole line"),
			"if the '#' belongs to the value, put the value in double quotes");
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

// Most options take their last value anyway, but some refuse a second one or a rival.
static bool is_overridden(const struct layers *layers, const struct option_spec *option)
{
	for (const char *const *rival = option->rivals; rival && *rival; rival++)
		if (is_given(layers, *rival))
			return true;
	return option->once && is_given(layers, option->name);
}

static struct error *apply_option(const struct option_group *group, void *state,
				  const struct option_spec *option, char *text)
{
	const char *value = NULL;
	struct error *err = text ? parse_value(text, &value) : NULL;
	if (err)
		return err;
	if (option->value)
		return value && *value
			       ? option_set(group, option, state, value)
			       : error_usage("%s needs a value: %s", option->name, option->value);
	if (!value || text_equals(value, "true"))
		return option_set(group, option, state, NULL);
	return text_equals(value, "false") ? NULL
					   : error_usage("%s is true or false", option->name);
}

static struct error *apply_line(const struct layers *layers, char *line)
{
	const char *name = text_file_trim(strsep(&line, "="));
	if (*name == '#' || (!*name && !line))
		return NULL;
	const struct option_group *const *groups = layers->command->groups;
	for (size_t i = 0; groups[i]; i++)
		for (const struct option_spec *option = groups[i]->options; option->name; option++)
			if (groups[i] != &config_options && text_equals(option->name, name))
				return is_overridden(layers, option)
					       ? NULL
					       : apply_option(groups[i], layers->states[i], option,
							      line);
	// Without an '=' the name runs on into the value, which may hold a password.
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

// A dry run over the command line. Its mistakes are left for the real one to report.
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
