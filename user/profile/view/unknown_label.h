// Finds a label that --where or --by names but that no sample has, and says which labels exist.
// Commands call it for files and recordings, and queries for stores. It keeps no state, so any
// thread may call it.
#pragma once

#include "base/error.h"
#include "profile/model/profile.h"

// `profile` holds the samples before any were selected; it needs their labels, not their stacks.
// `conditions` are as in --where, and `by` is a label's key or NULL. Returns NULL if all keys are
// known, or if there are no samples to judge by. The caller decides whether the error is fatal.
MUST_CHECK struct error *unknown_label_explain(const struct profile *profile,
					       const struct string_vec *conditions, const char *by);
