// Recognises files that no reader takes, so that the error can say what they are and what to do.
// import.c calls it when it chooses a reader. It keeps no state, so any thread may.
#pragma once

#include "base/error.h"
#include "format/import/span.h"

// For a file that is known by its first bytes or lines to be something else; else NULL.
MUST_CHECK struct error *lookalike_by_magic(struct span head);
// For any file.
ERROR_MAKER struct error *lookalike_describe(struct span head);
bool lookalike_is_binary(struct span head);
