// Telling the user what a file is that no reader takes.
#pragma once

#include "base/error.h"
#include "format/import/span.h"

// For a file that is known by its first bytes to be something else; else NULL.
MUST_CHECK struct error *lookalike_by_magic(struct span head);
// For any file.
ERROR_MAKER struct error *lookalike_describe(struct span head);
bool lookalike_is_binary(struct span head);
