// Reads which buckets of a shard hold windows, and which of them are rolled up with all of those.
// Queries and maintenance call it, on their own threads.
//
// Each batch of windows ends by adding a random number to each of its ten minutes in the table
// `arrivals`. The sum over a bucket is its fingerprint. A roll-up reads the fingerprint first, then
// the rows, and last records the fingerprint in `roll_ups`. So a window that comes late changes the
// fingerprint, and queries read finer rows for that bucket until it is rolled up again.
#pragma once

#include "store/clickhouse/schema.h"
#include "store/clickhouse/sql.h"

struct bucket {
	uint64_t start_ns;
	uint64_t fingerprint;
	uint64_t windows; // repeats included
	uint64_t made_ns; // when it was last rolled up, or 0
	bool is_current;  // that roll-up has every window
};

DEFINE_VEC(bucket_vec, struct bucket)

// A zero-initialised ledger says that nothing is rolled up.
struct ledger {
	struct bucket_vec buckets[TIER_COUNT]; // in order of time; none for TIER_WINDOWS
	// A tier's rows from before its horizon, which is a midnight, must not be read. The horizon
	// of TIER_DAYS applies to all tiers, and the buckets before it are left out.
	uint64_t horizons_ns[TIER_COUNT];
	uint64_t horizons_made_ns[TIER_COUNT];
};

// Writes a query for the ledger of the days that the condition `days` selects. The caller frees it.
char *ledger_query(const char *database, const char *days);
// `answer` is the answer to ledger_query, as numbers.
void ledger_fill(struct ledger *ledger, const struct u64_vec *answer);
// Runs ledger_query for all days, and fills the ledger from the answer.
MUST_CHECK struct error *ledger_read(struct ledger *ledger, struct sql_connection *node,
				     const char *database);
void ledger_clear(struct ledger *ledger);
#define cleanup_ledger_clear ledger_clear

// The buckets of a tier that overlap the time from `from_ns` up to `to_ns`. They are borrowed.
struct bucket_vec ledger_slice(const struct ledger *ledger, enum tier tier, uint64_t from_ns,
			       uint64_t to_ns);
