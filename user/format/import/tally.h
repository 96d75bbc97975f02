// Adds up stacks whose counts may have fractions, which a profile cannot hold. The readers of
// folded stacks and of bpftrace's maps call it, on the thread that runs the import.
#pragma once

#include "base/map.h"
#include "format/import/importer.h"

struct tally_entry {
	uint32_t event, stack;
	long double count;
};

// A zero-initialised tally is empty.
struct tally {
	VEC(struct tally_entry) entries;
	struct map places; // from event and stack to the index + 1
};

void tally_add(struct tally *tally, uint32_t event, uint32_t stack, long double count);
// Adds the sums as samples. Fractions are rounded, or scaled up where that would distort the
// shares, and a warning says which.
MUST_CHECK struct error *tally_finish(const struct tally *tally, struct import *import);
void tally_clear(struct tally *tally);
