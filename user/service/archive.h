// An agent's way into its store. It writes windows, holds them in memory for a while if it cannot,
// keeps the store within its limits, and says on standard error what goes wrong.
#pragma once

#include "service/upkeep.h"
#include "store/store.h"

// Zero-initialise it.
struct archive {
	struct store *store;
	struct upkeep upkeep;
	uint64_t maintained_ns; // monotonic
	uint64_t last_end_ns;
	VEC(struct window) held;
	char *complaint; // the failure that was last reported, while it lasts
	uint64_t written, dropped, failures;
};

MUST_CHECK struct error *archive_open(struct archive *archive, const struct store_options *options);
// Takes the profile. Says whether all windows so far are now stored or dropped.
bool archive_add(struct archive *archive, struct profile *profile);
void archive_write_metrics(const struct archive *archive, FILE *out);
void archive_clear(struct archive *archive);
