#include "base/text.h"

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
