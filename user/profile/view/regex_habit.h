// Finds a pattern of -I or -X that was meant as a regular expression, as jfrconv takes them: it
// matches no frame, but would if its ".*" were "*". Commands call it after writing a profile. It
// keeps no state, so any thread may call it.
#pragma once

#include "profile/view/view.h"

// `profile` holds the samples before any were selected. Returns a warning, or NULL.
MUST_CHECK struct error *regex_habit_explain(const struct profile *profile,
					     const struct view *view);
