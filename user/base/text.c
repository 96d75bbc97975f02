#include "base/text.h"

#include "base/vec.h"

bool text_matches(const char *text, const char *pattern)
{
	const char *after_star = NULL, *retry = NULL;
	while (*text) {
		if (*pattern == '*') {
			after_star = ++pattern;
			retry = text;
		} else if (*pattern == *text) {
			pattern++;
			text++;
		} else if (after_star) {
			pattern = after_star;
			text = ++retry;
		} else {
			return false;
		}
	}
	return pattern[strspn(pattern, "*")] == '\0';
}

bool text_matches_any(const char *text, const char *const *patterns)
{
	while (*patterns && !text_matches(text, *patterns))
		patterns++;
	return *patterns;
}

char *text_join(const char *const *parts, size_t count, const char *separator)
{
	VEC(char) joined = {0};
	for (size_t i = 0; i < count; i++) {
		VEC_APPEND(&joined, separator, i ? strlen(separator) : 0);
		VEC_APPEND(&joined, parts[i], strlen(parts[i]));
	}
	VEC_PUSH(&joined, '\0');
	return joined.items;
}
