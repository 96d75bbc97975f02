#include "cli/foreign/line.h"

#include "base/alloc.h"
#include "base/text.h"

#include <ctype.h>

const char *line_keep(struct line *line, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	CLEANUP(free) char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return intern_string(line->texts, text);
}

void line_add(struct line *line, const char *option, const char *value)
{
	VEC_PUSH(&line->options, option);
	if (value)
		VEC_PUSH(&line->options, value);
}

bool line_has(const struct line *line, const char *words)
{
	for (char **given = line->given; *given; given++) {
		if (matches_any_word(*given, words))
			return true;
		if (text_equals(*given, "--"))
			break;
	}
	return false;
}

bool matches_any_word(const char *text, const char *patterns)
{
	CLEANUP(free) char *copy = xstrdup(patterns);
	for (char *rest = copy, *pattern; (pattern = strsep(&rest, " "));)
		if (text_matches(text, pattern))
			return true;
	return false;
}

bool is_numeric(const char *text, const char *others)
{
	for (const char *at = text; *at; at++)
		if (!isdigit((unsigned char)*at) && (at == text || !strchr(others, *at)))
			return false;
	return *text;
}
