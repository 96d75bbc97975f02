// Decides how often a store is expired and rolled up, and by which clock. The agent calls it on the
// store's worker thread, and the server on its main thread.
#pragma once

#include "store/steady_clock.h"
#include "store/store.h"

struct maintenance {
	struct steady_clock clock; // its `now_ns` is the time for store_maintain
	uint64_t pause_ns;	   // between two rounds
	uint64_t clock_steps;
};

struct maintenance maintenance_start(const struct store_options *options);
// Reads the clock, and warns on standard error if it has stepped.
void maintenance_watch_clock(struct maintenance *maintenance);
// Prints on standard error. It suits store_options.on_damage.
void maintenance_warn(const struct error *warning);
