// Compares, matches and joins C strings. Any module may call it, on any thread.
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool text_equals(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);
	return length >= suffix_length && text_equals(text + length - suffix_length, suffix);
}

// Returns what follows the last '/'.
static inline const char *text_basename(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

// Returns whether all of `text` matches `pattern`, in which only '*' is special.
bool text_matches(const char *text, const char *pattern);
// `patterns` ends at a NULL.
bool text_matches_any(const char *text, const char *const *patterns);

// Returns the parts with the separator between them. The caller frees the result.
char *text_join(const char *const *parts, size_t count, const char *separator);
