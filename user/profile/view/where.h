// Parses and tests one condition on a label, as --where spells it: KEY=VALUE, KEY!=VALUE or
// KEY=~REGEX. Views and stores call it from any thread; one condition belongs to one thread at a
// time.
#pragma once

#include "base/regex.h"

enum where_operator {
	WHERE_EQUAL,
	WHERE_NOT_EQUAL,
	WHERE_MATCHES // a POSIX extended expression, found anywhere in the value
};

struct where {
	char *key, *value;
	enum where_operator op;
	struct regex *regex;
};

// A malformed condition is a usage error.
MUST_CHECK struct error *where_parse(const char *text, struct where **ret);
void where_destroy(struct where *where);
DEFINE_CLEANUP(where_destroy, struct where *)

// A missing label (NULL) counts as "".
bool where_matches(const struct where *where, const char *value);
// Returns a usage error if the expression was too costly for some value, so that where_matches may
// have been wrong. Call it after the last match. It accepts NULL.
MUST_CHECK struct error *where_check(const struct where *where);
