// Recognises files that no reader takes, so that the error can say what they are and what to do.
// import.c calls it when it chooses a reader. It keeps no state, so any thread may call it.
#pragma once

#include "base/error.h"
#include "format/import/span.h"

// Returns an error if the first bytes or lines show that the file is something other than a
// profile. Otherwise it returns NULL.
MUST_CHECK struct error *lookalike_by_magic(struct span head);
// Returns an error that describes any file as well as it can.
ERROR_MAKER struct error *lookalike_describe(struct span head);
bool lookalike_is_binary(struct span head);
