#include "base/file_name.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/vec.h"

#include <string.h>

static char *format_time(uint64_t unix_ns)
{
	time_t seconds = (time_t)((unix_ns ?: clock_unix_ns()) / NS_PER_S);
	struct tm local;
	char text[32];
	strftime(text, sizeof(text), "%Y%m%d-%H%M%S", localtime_r(&seconds, &local));
	return xstrdup(text);
}

// These two take what follows the '%', and move `*at` to the last character that they use.

static char *expand_sequence(const char **at, uint32_t sequence)
{
	char *end = NULL;
	unsigned long count = (*at)[1] == '{' ? strtoul(*at + 2, &end, 10) : 0;
	if (!count || *end != '}')
		return xasprintf("%u", sequence);
	*at = end;
	return xasprintf("%lu", sequence % count);
}

static char *expand_variable(const char **at)
{
	const char *end = strchr(*at, '}');
	CLEANUP(free) char *name = end ? xstrndup(*at + 1, end - *at - 1) : NULL;
	const char *value = name ? getenv(name) : NULL;
	if (!value)
		return xstrdup("%{");
	*at = end;
	return xstrdup(value);
}

char *file_name_expand(const char *pattern, pid_t pid, const struct file_naming *naming)
{
	const char *letters = naming->has_all_patterns ? "pt%n{" : "pt%";
	VEC(char) path = {0};
	for (const char *at = pattern; *at; at++) {
		if (at[0] != '%' || !at[1] || !strchr(letters, at[1])) {
			VEC_PUSH(&path, *at);
			continue;
		}
		at++;
		CLEANUP(free)
		char *text = *at == 'p'	  ? xasprintf("%d", pid)
			     : *at == 't' ? format_time(naming->unix_ns)
			     : *at == 'n' ? expand_sequence(&at, naming->sequence)
			     : *at == '{' ? expand_variable(&at)
					  : xstrdup("%");
		VEC_APPEND(&path, text, strlen(text));
	}
	VEC_PUSH(&path, '\0');
	return path.items;
}
