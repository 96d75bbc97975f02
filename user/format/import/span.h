// A span is a piece of text in a buffer that someone else owns, with no NUL after it. The readers
// take lines apart with these functions, which keep no state and work on any thread.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct span {
	const char *at;
	size_t length;
};

// For printf's "%.*s".
#define SPAN_ARGUMENTS(span) (int)(span).length, (span).at

static inline bool char_is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static inline bool char_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

// This has no branch, because the processor cannot predict the mix of digits and letters in an
// address.
static inline bool char_is_hex(char c)
{
	static const bool is_hex[256] = {
		['0' ... '9'] = true, ['a' ... 'f'] = true, ['A' ... 'F'] = true};
	return is_hex[(uint8_t)c];
}

static inline struct span span_of(const char *text)
{
	return (struct span){text, strlen(text)};
}

static inline struct span span_between(const char *start, const char *end)
{
	return (struct span){start, end - start};
}

static inline const char *span_end(struct span span)
{
	return span.at + span.length;
}

static inline bool span_starts_with(struct span span, const char *prefix)
{
	return span.length >= strlen(prefix) && memcmp(span.at, prefix, strlen(prefix)) == 0;
}

static inline bool span_ends_with(struct span span, const char *suffix)
{
	size_t length = strlen(suffix);
	return span.length >= length && memcmp(span_end(span) - length, suffix, length) == 0;
}

static inline bool span_equals(struct span span, const char *text)
{
	return span.length == strlen(text) && span_starts_with(span, text);
}

// Returns the first occurrence of `text`, or NULL.
static inline const char *span_find(struct span span, const char *text)
{
	return memmem(span.at, span.length, text, strlen(text));
}

// Returns the last occurrence of `c`, or NULL.
static inline const char *span_find_last(struct span span, char c)
{
	return memrchr(span.at, c, span.length);
}

// These two remove the text if it is there, and say whether it was.
static inline bool span_take_prefix(struct span *span, const char *prefix)
{
	if (!span_starts_with(*span, prefix))
		return false;
	*span = span_between(span->at + strlen(prefix), span_end(*span));
	return true;
}

static inline bool span_take_suffix(struct span *span, const char *suffix)
{
	if (!span_ends_with(*span, suffix))
		return false;
	span->length -= strlen(suffix);
	return true;
}

// Removes and returns the leading characters that pass the test.
static inline struct span span_take_while(struct span *span, bool (*test)(char))
{
	const char *start = span->at, *at = start, *end = span_end(*span);
	while (at < end && test(*at))
		at++;
	*span = span_between(at, end);
	return span_between(start, at);
}

// Does the same for the trailing characters.
static inline struct span span_take_last_while(struct span *span, bool (*test)(char))
{
	const char *end = span_end(*span), *at = end;
	while (at > span->at && test(at[-1]))
		at--;
	span->length = at - span->at;
	return span_between(at, end);
}

static inline struct span span_trim(struct span span)
{
	span_take_while(&span, char_is_blank);
	span_take_last_while(&span, char_is_blank);
	return span;
}

// Removes the text up to and including the first `separator`, and returns it without the separator.
// If there is no separator, it takes the whole span.
static inline struct span span_take_until(struct span *span, char separator)
{
	const char *start = span->at, *end = span_end(*span);
	const char *found = memchr(start, separator, span->length);
	*span = span_between(found ? found + 1 : end, end);
	return span_between(start, found ? found : end);
}

// Removes and returns the next word, which is empty at the end.
struct span span_take_word(struct span *span);
// Whether all of the span is digits of this base, 10 or 16, whose value fits.
bool span_to_number(struct span span, unsigned base, uint64_t *ret);
// Does the same for a count that may have a fraction or an exponent. It is exact for whole numbers.
bool span_to_count(struct span span, long double *ret);
