// Matches the regular expressions that users supply, in bounded time and memory. They are written
// as for `grep -E` in the C locale, and PCRE2 runs them. Conditions on labels and --name call this
// module from any thread; one expression belongs to one thread at a time.
#pragma once

#include "base/error.h"

struct regex;

// Returns a usage error for a bad or too large expression.
MUST_CHECK struct error *regex_create(const char *expression, struct regex **ret);
void regex_destroy(struct regex *regex);
DEFINE_CLEANUP(regex_destroy, struct regex *)

// Returns whether the expression is found anywhere in the text. A search that reaches a limit
// returns false and is remembered, so ask regex_check before you trust the answers.
bool regex_matches(struct regex *regex, const char *text);
bool regex_reached_limit(const struct regex *regex);
// Returns a usage error if a search has reached a limit.
MUST_CHECK struct error *regex_check(const struct regex *regex);
