// Turns a window into rows of the ClickHouse tables. The back end calls it on the thread that
// writes the window, before the rows join a shard's batch.
#pragma once

#include "base/map.h"
#include "store/clickhouse/schema.h"
#include "store/store.h"

// The rows are RowBinary, for one insert into each table. Zero-initialise the struct.
struct rows {
	struct byte_vec tables[BATCH_TABLE_COUNT];
	struct map arrivals; // the number of windows, by the start of their ten minutes
};

// Writes the rows of TABLE_ARRIVALS, with fingerprints that no other attempt has (see ledger.h).
void rows_write_arrivals(struct rows *rows);
void rows_clear(struct rows *rows);

// A window with the ids of its frames, stacks and series worked out, which is most of the work
// and needs no lock. It borrows the window's profile.
struct hashed_window;

struct hashed_window *hashed_window_create(const struct window *source);
void hashed_window_destroy(struct hashed_window *window);
DEFINE_CLEANUP(hashed_window_destroy, struct hashed_window *)

// The same window always gives rows with the same keys. The keys of its sums do not depend on the
// order of its samples, but its details are keyed by their positions. This function leaves out the
// frames, stacks and series that `known` holds for the window's day, and adds the others to
// `known`.
void hashed_window_write(const struct hashed_window *window, struct map *known, struct rows *rows);

extern const char *const unit_names[UNIT_BYTES + 1];
