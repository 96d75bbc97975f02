// Rewrites a POSIX extended regular expression, with GNU's escapes, in PCRE2's syntax. The two read
// the same text differently: \<, \d, [\w] and a+? are examples. Only base/regex.c calls it, on any
// thread.
#pragma once

// Returns NULL and sets `*ret`, which the caller frees; or returns what is wrong, as static text.
// PCRE2 is left to find unclosed groups, unknown classes and bounds that are out of order.
const char *regex_translate(const char *expression, char **ret);
