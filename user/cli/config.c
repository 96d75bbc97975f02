#include "cli/config.h"

#include "base/text.h"
#include "base/text_file.h"

#define MAX_CONFIG_BYTES (1 << 20)

static struct error *ignore(UNUSED void *state, UNUSED const char *name, UNUSED const char *value)
{
	return NULL;
}

const struct option_group config_options = {
	"Config",
	(const struct option_spec[]){
		{"config", 0, "FILE",
		 "lines of NAME = VALUE, with the long options' names;\nthe command line comes on "
		 "top"},
		{0},
	},
	ignore,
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

// Other options take their last value anyway, but these refuse a second one.
static bool is_overridden(const struct layers *layers, const char *name)
{
	static const char *const rivals[][2] = {{"event", "event"},
						{"name", "name"},
						{"cgroup", "cgroup"},
						{"interval", "frequency"},
						{"frequency", "interval"}};
	for (size_t i = 0; i < ARRAY_SIZE(rivals); i++)
		VEC_FOREACH(given, &layers->given)
			if (text_equals(name, rivals[i][0]) && text_equals(*given, rivals[i][1]))
				return true;
	return false;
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
			       ? group->set(state, option->name, value)
			       : error_usage("%s needs a value: %s", option->name, option->value);
	if (!value || text_equals(value, "true"))
		return group->set(state, option->name, NULL);
	return text_equals(value, "false") ? NULL
					   : error_usage("%s is true or false", option->name);
}

static struct error *apply_line(const struct layers *layers, char *line)
{
	const char *name = text_file_trim(strsep(&line, "="));
	if (*name == '#' || (!*name && !line) || is_overridden(layers, name))
		return NULL;
	const struct option_group *const *groups = layers->command->groups;
	for (size_t i = 0; groups[i]; i++)
		for (const struct option_spec *option = groups[i]->options; option->name; option++)
			if (groups[i] != &config_options && text_equals(option->name, name))
				return apply_option(groups[i], layers->states[i], option, line);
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

static struct error *note_option(void *state, const char *name, const char *value)
{
	struct layers *layers = state;
	VEC_PUSH(&layers->given, name);
	if (text_equals(name, "config"))
		layers->path = value;
	return NULL;
}

// A dry run over the command line. Its mistakes are left for the real one to report.
static bool look_ahead(struct layers *layers, int argc, char **argv)
{
	const struct command *command = layers->command;
	struct option_group dry_groups[ARRAY_SIZE(command->groups)];
	const struct option_group *groups[ARRAY_SIZE(command->groups)] = {0};
	void *states[ARRAY_SIZE(command->groups)];
	for (size_t i = 0; command->groups[i]; i++) {
		dry_groups[i] = (struct option_group){.options = command->groups[i]->options,
						      .set = note_option};
		groups[i] = &dry_groups[i];
		states[i] = layers;
	}
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	return !error_discard(options_parse(groups, states, argc, argv, &arguments)) &&
	       !arguments.help;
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
