// Parses the times of --from and --to: RFC 3339, HH:MM[:SS], @UNIX_SECONDS, +30s from the start or
// -15m from the end. Views and queries call it. It keeps no state, so any thread may.
#pragma once

#include "base/error.h"

#include <stdint.h>

// Unix times. The end does not belong to it.
struct time_range {
	uint64_t from_ns, to_ns;
};

// Resolves `from` and `to` against `window`, whose own edge stands in for one that is NULL.
// A store passes {0, now}: in a window without a start, `+30s` counts from `from`.
// Times without a zone are local, and a time of day is the last one that has come by the window's
// end. Returns a usage error, also for a range that is empty.
MUST_CHECK struct error *time_range_parse(const char *from, const char *to,
					  struct time_range window, struct time_range *ret);

// Checks the spelling of one time alone.
MUST_CHECK struct error *time_range_check(const char *text);
