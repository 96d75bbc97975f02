#include "runtime/hotspot/launcher.h"

#include "base/alloc.h"
#include "base/text.h"

#include <ctype.h>

// The value of each of these options is the next argument, which must not be taken for the main
// class.
static const char *const options_with_value[] = {
	"-cp",
	"-classpath",
	"--class-path",
	"-p",
	"--module-path",
	"--upgrade-module-path",
	"--add-modules",
	"--limit-modules",
	"--add-exports",
	"--add-opens",
	"--add-reads",
	"--patch-module",
	"--enable-native-access",
	"--describe-module",
	"-d",
	"--source",
};

struct scan {
	bool skip_next;
	char *main_name;
	const char *property_prefix; // "-DNAME=", or NULL
	char *property;
};

static void scan_argument(struct scan *scan, const char *argument)
{
	static const char module_option[] = "--module=";
	if (scan->skip_next) {
		scan->skip_next = false;
	} else if (text_starts_with(argument, module_option)) {
		scan_argument(scan, argument + strlen(module_option));
	} else if (scan->property_prefix && text_starts_with(argument, scan->property_prefix)) {
		free(scan->property);
		scan->property = xstrdup(argument + strlen(scan->property_prefix));
	} else if (argument[0] == '-') {
		for (size_t i = 0; i < ARRAY_SIZE(options_with_value); i++)
			scan->skip_next |= text_equals(argument, options_with_value[i]);
	} else if (argument[0]) {
		// Also after -jar and -m: the last part of a path, and the class of MODULE/CLASS.
		scan->main_name = xstrdup(text_basename(argument));
	}
}

static char unescape(char letter)
{
	static const char letters[] = "nrtf", values[] = "\n\r\t\f";
	const char *known = strchr(letters, letter);
	return known ? values[known - letters] : letter;
}

// Unquotes the argument at `*cursor` in place, and moves past it.
static const char *take_argument(char **cursor)
{
	char *start = *cursor, *from = start, *to = start, quote = 0;
	for (; *from && *from != '\n' && (quote || !isspace((unsigned char)*from)); from++) {
		if (quote ? *from == quote : *from == '"' || *from == '\'')
			quote = quote ? 0 : *from;
		else if (quote && from[0] == '\\' && (from[1] == '\n' || from[1] == '\r'))
			from += strspn(from + 1, " \t\r\n");
		else if (quote && from[0] == '\\' && from[1])
			*to++ = unescape(*++from);
		else
			*to++ = *from;
	}
	*cursor = from + (*from != '\0');
	*to = '\0';
	return start;
}

static void scan_file(struct scan *scan, char *text)
{
	while (*text && !scan->main_name) {
		if (isspace((unsigned char)*text))
			text++;
		else if (*text == '#')
			text = strchrnul(text, '\n');
		else
			scan_argument(scan, take_argument(&text));
	}
}

static void scan_arguments(struct scan *scan, const struct string_vec *arguments,
			   launcher_file_reader *read_file, void *context)
{
	for (size_t i = 0; i < arguments->count && !scan->main_name; i++) {
		const char *argument = arguments->items[i];
		if (argument[0] != '@') {
			scan_argument(scan, argument);
			continue;
		}
		CLEANUP(free) char *text = read_file(context, argument + 1);
		if (text)
			scan_file(scan, text);
		else // IDEs delete their argfiles, which mostly hold the class path
			scan->skip_next = false;
	}
}

char *launcher_main_name(const struct string_vec *arguments, launcher_file_reader *read_file,
			 void *context)
{
	struct scan scan = {0};
	scan_arguments(&scan, arguments, read_file, context);
	return scan.main_name;
}

static void scan_variable(struct scan *scan, const struct environment *environment,
			  const char *name)
{
	CLEANUP(free) char *text = xstrdup(environment_get(environment, name) ?: "");
	scan_file(scan, text);
	free(TAKE(scan->main_name));
}

char *launcher_property(const struct string_vec *arguments, const struct environment *environment,
			const char *name, launcher_file_reader *read_file, void *context)
{
	CLEANUP(free) char *prefix = xasprintf("-D%s=", name);
	struct scan scan = {.property_prefix = prefix};
	scan_variable(&scan, environment, "JAVA_TOOL_OPTIONS");
	scan_variable(&scan, environment, "JDK_JAVA_OPTIONS");
	scan_arguments(&scan, arguments, read_file, context);
	free(TAKE(scan.main_name));
	scan_variable(&scan, environment, "_JAVA_OPTIONS");
	return scan.property;
}
