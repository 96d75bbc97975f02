// Parses the times of --from and --to: RFC 3339, HH:MM[:SS], @UNIX_SECONDS, +30s from the start or
// -15m from the end. Views and queries call it. It keeps no state, so any thread may call it.
#pragma once

#include "base/error.h"

#include <stdint.h>

// Both are Unix times, and `to_ns` is not part of the range.
struct time_range {
	uint64_t from_ns, to_ns;
};

// Resolves `from` and `to` against `window`. If either is NULL, the window's own edge takes its
// place. A store passes {0, now}, and in such a window without a start, `+30s` counts from `from`.
// Times without a zone are local. A time of day means its last occurrence before the window's end.
// A malformed time or an empty range is a usage error.
MUST_CHECK struct error *time_range_parse(const char *from, const char *to,
					  struct time_range window, struct time_range *ret);

// Checks only the spelling of one time.
MUST_CHECK struct error *time_range_check(const char *text);
