// One condition on a label, as --where spells it: KEY=VALUE, KEY!=VALUE or KEY=~REGEX.
// Where there are several, all must hold.
#pragma once

#include "base/error.h"

#include <regex.h>

enum where_operator {
	WHERE_EQUAL,
	WHERE_NOT_EQUAL,
	WHERE_MATCHES // a POSIX extended expression, found anywhere in the value
};

struct where {
	char *key, *value;
	enum where_operator op;
	regex_t regex;
};

// Returns a usage error.
MUST_CHECK struct error *where_parse(const char *text, struct where **ret);
void where_destroy(struct where *where);
DEFINE_CLEANUP(where_destroy, struct where *)

// A missing label (NULL) counts as "".
bool where_matches(const struct where *where, const char *value);
