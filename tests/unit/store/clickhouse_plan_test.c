#include "store/clickhouse/plan.h"
#include "support/check.h"

#define MINUTE_NS (60 * NS_PER_S)
#define FIRST_NS (20000 * NS_PER_DAY)
#define DAYS 4

struct history {
	struct u64_vec starts_ns; // of the windows
	struct ledger ledger;
};

static void cleanup_history(struct history *history)
{
	VEC_FREE(&history->starts_ns);
	ledger_clear(&history->ledger);
}

// Most are near the ends of hours and days, where the mistakes would be.
static uint64_t random_time(uint64_t *seed)
{
	uint64_t ns = FIRST_NS + random_below(seed, DAYS) * NS_PER_DAY;
	ns += (random_below(seed, 4) + 22) % 24 * 60 * MINUTE_NS;
	return ns + random_below(seed, 12) * 5 * MINUTE_NS + random_below(seed, 2);
}

static void make_history(struct history *history, uint64_t *seed)
{
	for (size_t left = random_below(seed, 200); left; left--)
		VEC_PUSH(&history->starts_ns, random_time(seed));
	VEC_SORT(&history->starts_ns, compare_u64);
	struct ledger *ledger = &history->ledger;
	uint64_t days = DAYS;
	for (enum tier tier = 0; tier < TIER_DAYS; tier++) {
		days = random_below(seed, days + 1);
		ledger->horizons_ns[tier] = days ? FIRST_NS + days * NS_PER_DAY : 0;
	}
	for (enum tier tier = TIER_TEN_MINUTES; tier < TIER_COUNT; tier++) {
		struct bucket_vec *buckets = &ledger->buckets[tier];
		VEC_FOREACH(ns, &history->starts_ns) {
			struct bucket bucket = {*ns - *ns % tier_span_ns(tier)};
			bucket.is_current =
				*ns < ledger->horizons_ns[TIER_WINDOWS] || random_below(seed, 4);
			if (!buckets->count ||
			    buckets->items[buckets->count - 1].start_ns != bucket.start_ns)
				VEC_PUSH(buckets, bucket);
		}
	}
}

// How often the plan reads a window, and at which time it puts it.
static unsigned count_reads(const struct plan *plan, const struct ledger *ledger, uint64_t ns,
			    uint64_t *ret_ns)
{
	unsigned count = 0;
	VEC_FOREACH(piece, &plan->pieces) {
		uint64_t row_ns = piece->tier ? ns - ns % tier_span_ns(piece->tier) : ns;
		if (row_ns < piece->from_ns || row_ns >= piece->to_ns)
			continue;
		cr_assert_geq(row_ns, ledger->horizons_ns[piece->tier]);
		cr_assert(!piece->tier ||
			  ledger_slice(ledger, piece->tier, ns, ns + 1).items->is_current);
		*ret_ns = row_ns;
		count++;
	}
	return count;
}

Test(clickhouse_plan, adjacent_ranges_read_each_window_once_and_are_exact_unless_they_say_so)
{
	static const unsigned steps_minutes[] = {0, 0, 1, 25, 120, 1440};
	for (uint64_t round = 1, seed = 1; round <= 500; round++) {
		CLEANUP(history) struct history history = {0};
		make_history(&history, &seed);
		uint64_t a = random_time(&seed), b = random_time(&seed);
		uint64_t edges_ns[] = {0, MIN(a, b), MAX(a, b), UINT64_MAX};
		uint64_t step_ns = steps_minutes[round % ARRAY_SIZE(steps_minutes)] * MINUTE_NS;
		struct plan plans[3] = {0};
		for (size_t i = 0; i < ARRAY_SIZE(plans); i++)
			plan_make(&plans[i], &history.ledger, edges_ns[i], edges_ns[i + 1],
				  step_ns);
		VEC_FOREACH(ns, &history.starts_ns) {
			unsigned total = 0;
			for (size_t i = 0; i < ARRAY_SIZE(plans); i++) {
				uint64_t row_ns = *ns;
				unsigned count =
					count_reads(&plans[i], &history.ledger, *ns, &row_ns);
				total += count;
				if (plans[i].rounded_to)
					continue;
				cr_assert_eq(count, *ns >= edges_ns[i] && *ns < edges_ns[i + 1]);
				cr_assert(!step_ns || row_ns / step_ns == *ns / step_ns);
			}
			cr_assert_eq(total, 1, "in round %d", (int)round);
		}
		for (size_t i = 0; i < ARRAY_SIZE(plans); i++)
			plan_clear(&plans[i]);
	}
}

Test(clickhouse_plan, a_long_range_is_read_in_days_with_finer_edges)
{
	CLEANUP(ledger_clear) struct ledger ledger = {0};
	for (enum tier tier = TIER_TEN_MINUTES; tier < TIER_COUNT; tier++)
		for (uint64_t ns = 0; ns < 31 * NS_PER_DAY; ns += tier_span_ns(tier))
			VEC_PUSH(&ledger.buckets[tier], {FIRST_NS + ns, .is_current = true});
	CLEANUP(plan_clear) struct plan plan = {0};
	uint64_t from_ns = FIRST_NS + 755 * MINUTE_NS;
	plan_make(&plan, &ledger, from_ns, from_ns + 30 * NS_PER_DAY, 0);
	static const unsigned minutes[] = {5, 20, 11 * 60, 29 * 1440, 12 * 60, 30, 5};
	cr_assert_eq(plan.pieces.count, ARRAY_SIZE(minutes));
	for (size_t i = 0; i < ARRAY_SIZE(minutes); i++) {
		const struct piece *piece = &plan.pieces.items[i];
		cr_expect_eq(piece->tier, MIN(i, 6 - i));
		cr_expect_eq(piece->to_ns - piece->from_ns, minutes[i] * MINUTE_NS);
	}
}
