// An agent's way into its store. It writes windows, holds them in memory for a while if it cannot,
// keeps the store within its limits, and says on standard error what goes wrong.
#pragma once

#include "store/maintenance.h"
#include "store/store.h"

// Zero-initialise it.
struct store_writer {
	struct store *store;
	struct maintenance maintenance;
	uint64_t maintained_ns; // monotonic
	uint64_t last_end_ns;
	VEC(struct window) held;
	char *complaint; // the failure that was last reported, while it lasts
	uint64_t written, dropped, failures;
};

MUST_CHECK struct error *store_writer_open(struct store_writer *writer,
					   const struct store_options *options);
// Takes the profile. Says whether all windows so far are now stored or dropped.
bool store_writer_add(struct store_writer *writer, struct profile *profile);
void store_writer_write_metrics(const struct store_writer *writer, FILE *out);
void store_writer_clear(struct store_writer *writer);
