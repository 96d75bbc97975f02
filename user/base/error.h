// Represents errors as values: a function that can fail returns NULL, or a `struct error *` that
// the caller owns and may hand to another thread. A message starts in lower case and names the
// cause, and the hint gives the remedy.
#pragma once

#include "base/attributes.h"
#include "base/cleanup.h"

#include <stdbool.h>

struct error {
	char *message;
	char *hint; // or NULL
	int errnum; // or 0
	bool usage; // the command line is at fault: exit status 2
};

#define ERROR_MAKER __attribute__((returns_nonnull, warn_unused_result))

ERROR_MAKER PRINTF_LIKE(1, 2) struct error *error_create(const char *format, ...);
ERROR_MAKER PRINTF_LIKE(1, 2) struct error *error_usage(const char *format, ...);
// Appends ": " and the text of `errnum`.
ERROR_MAKER PRINTF_LIKE(2, 3) struct error *error_errno(int errnum, const char *format, ...);

// Puts context and ": " before the message. Returns `err`, which must not be NULL.
ERROR_MAKER PRINTF_LIKE(2, 3) struct error *error_wrap(struct error *err, const char *format, ...);
// Sets or replaces the hint. Returns `err`, which must not be NULL.
ERROR_MAKER PRINTF_LIKE(2, 3) struct error *error_hint(struct error *err, const char *format, ...);

void error_destroy(struct error *err);
DEFINE_CLEANUP(error_destroy, struct error *)

// Destroys `err`, and returns whether there was an error. Use it for a failure that has a fallback.
static inline bool error_discard(struct error *err)
{
	if (!err)
		return false;
	error_destroy(err);
	return true;
}

// Writes "LEVEL: message" and the hint, safe for a terminal. LEVEL is "error" or "warning".
void error_print(const struct error *err, const char *level, FILE *out);
