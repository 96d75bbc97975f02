// Checks the keys of the logging context that the user names with --context. The commands that
// record call it on the main thread, while they parse their options.
#pragma once

#include "base/error.h"
#include "base/vec.h"

// Appends the key, which it borrows, unless it is there already.
MUST_CHECK struct error *context_keys_add(struct string_vec *keys, const char *key);
