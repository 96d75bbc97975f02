#include "cli/options.h"

#include "base/text.h"

struct parser {
	const struct option_group *const *groups;
	void *const *states;
	// For options_scan, this function gets the options, and the states stay unchanged.
	void (*visit)(void *context, const struct option_spec *option, const char *value);
	void *context;
	char **next; // the next argument
	bool help;
};

struct match {
	const struct option_spec *option;
	size_t group;
};

// Finds the option whose long name is the first `length` bytes of `name`. If `length` is 0, it goes
// by the letter `name[0]`.
static struct match find_option(const struct parser *parser, const char *name, size_t length)
{
	for (size_t group = 0; parser->groups[group]; group++) {
		const struct option_spec *option = parser->groups[group]->options;
		for (; option->name; option++)
			if (length ? !strncmp(option->name, name, length) && !option->name[length]
				   : option->letter == *name)
				return (struct match){option, group};
	}
	return (struct match){0};
}

// `attached` is a value that was written in the same argument, or NULL.
static struct error *apply(struct parser *parser, struct match match, const char *attached)
{
	const struct option_spec *option = match.option;
	if (attached && !option->value)
		return error_usage("--%s takes no value", option->name);
	const char *value = attached;
	if (option->value && !value) {
		if (!*parser->next)
			return error_usage("--%s needs a value: %s", option->name, option->value);
		value = *parser->next++;
	}
	if (!parser->visit)
		return option_set(parser->groups[match.group], option, parser->states[match.group],
				  value);
	parser->visit(parser->context, option, value);
	return NULL;
}

static struct error *parse_long(struct parser *parser, const char *text)
{
	size_t length = strcspn(text, "=");
	struct match match = length ? find_option(parser, text, length) : (struct match){0};
	if (match.option)
		return apply(parser, match, text[length] ? text + length + 1 : NULL);
	parser->help = text_equals(text, "help");
	return parser->help ? NULL : error_usage("unknown option --%.*s", (int)length, text);
}

static struct error *parse_letters(struct parser *parser, const char *letters)
{
	for (; *letters; letters++) {
		struct match match = find_option(parser, letters, 0);
		if (!match.option) {
			parser->help = *letters == 'h';
			return parser->help ? NULL : error_usage("unknown option -%c", *letters);
		}
		if (match.option->value)
			return apply(parser, match, letters[1] ? letters + 1 : NULL);
		struct error *err = apply(parser, match, NULL);
		if (err)
			return err;
	}
	return NULL;
}

static struct error *parse_all(struct parser parser, int argc, char **argv, struct arguments *ret)
{
	parser.next = argv;
	while (parser.next < argv + argc && !parser.help && !ret->after_dashes) {
		const char *argument = *parser.next++;
		struct error *err = NULL;
		if (text_equals(argument, "--"))
			ret->after_dashes = parser.next;
		else if (text_starts_with(argument, "--"))
			err = parse_long(&parser, argument + 2);
		else if (argument[0] == '-' && argument[1])
			err = parse_letters(&parser, argument + 1);
		else
			VEC_PUSH(&ret->operands, argument);
		if (err)
			return err;
	}
	ret->help = parser.help;
	return NULL;
}

struct error *options_parse(const struct option_group *const *groups, void *const *states, int argc,
			    char **argv, struct arguments *ret)
{
	return parse_all((struct parser){.groups = groups, .states = states}, argc, argv, ret);
}

struct error *options_scan(const struct option_group *const *groups, int argc, char **argv,
			   void (*visit)(void *context, const struct option_spec *option,
					 const char *value),
			   void *context, struct arguments *ret)
{
	return parse_all((struct parser){.groups = groups, .visit = visit, .context = context},
			 argc, argv, ret);
}

void options_print(const struct option_group *group, FILE *out)
{
	const int help_column = 30;
	fprintf(out, "\n%s:\n", group->title);
	for (const struct option_spec *option = group->options; option->name; option++) {
		int column = option->letter ? fprintf(out, "  -%c, ", option->letter)
					    : fprintf(out, "      ");
		column += fprintf(out, "--%s%s%s", option->name, option->value ? " " : "",
				  option->value ? option->value : "");
		if (column >= help_column - 1) {
			fputc('\n', out);
			column = 0;
		}
		// A newline in the help text continues in the same column.
		for (const char *line = option->help; *line; column = 0) {
			int length = (int)strcspn(line, "\n");
			fprintf(out, "%*s%.*s\n", help_column - column, "", length, line);
			line += length + (line[length] != '\0');
		}
	}
}
