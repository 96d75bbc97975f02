// Divides a range of time among the resolutions, so that as few rows as possible are read and each
// window is in exactly one of them. Queries and roll-ups call it, on their own threads.
#pragma once

#include "store/clickhouse/ledger.h"

// The rows of a tier that start at or after `from_ns` and before `to_ns`.
struct piece {
	enum tier tier;
	uint64_t from_ns, to_ns;
};

// A zero-initialised plan reads nothing.
struct plan {
	VEC(struct piece) pieces; // in order of time
	// When the finer tiers have expired, the plan may have to use a bucket that an end of the
	// range or of a step cuts through. This is the coarsest tier of such a bucket, or
	// TIER_WINDOWS if the plan is exact.
	enum tier rounded_to;
};

// `step_ns` is the resolution of the answer, or 0 for none.
void plan_make(struct plan *plan, const struct ledger *ledger, uint64_t from_ns, uint64_t to_ns,
	       uint64_t step_ns);
// Appends a piece, which must be the latest. If it continues the previous piece, the two are
// joined.
void plan_add(struct plan *plan, struct piece piece);
void plan_clear(struct plan *plan);
#define cleanup_plan_clear plan_clear

enum plan_part {
	PLAN_WINDOWS = 1,
	PLAN_ROLL_UPS = 2,
	PLAN_ALL = PLAN_WINDOWS | PLAN_ROLL_UPS,
};

bool plan_has(const struct plan *plan, enum plan_part part);

enum plan_columns {
	FROM_DAY, // for rows that have only the last day on which they were seen
	BY_DAY,
	BY_TIME, // `day` and `start_ns`
	BY_SPAN, // those and `span_s`
};

// A condition in SQL for the rows of these pieces. The caller frees it.
char *plan_condition(const struct plan *plan, enum plan_part part, enum plan_columns columns);
