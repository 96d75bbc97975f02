// Reads the files that a user has named, and keeps the events that the user wants. `convert` and
// `diff` call it on the main thread, so that both read their inputs in the same way.
#pragma once

#include "format/import.h"
#include "profile/analysis/diff.h"

// Merges the files into `profile`. `options.wanted_events`, unless it is NULL, says which events
// are kept and in what order, and `options.make_wall` follows from it.
MUST_CHECK struct error *inputs_merge(const struct string_vec *paths, struct import_options options,
				      struct profile *profile);

// Compares the two files that `how` names.
MUST_CHECK struct error *inputs_compare(const struct diff_options *how, const struct view *view,
					struct diff **ret);
