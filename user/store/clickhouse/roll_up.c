#include "store/clickhouse/roll_up.h"

#include "base/alloc.h"
#include "store/clickhouse/plan.h"
#include "store/clickhouse/roll_up_sql.h"
#include "store/clickhouse/row_binary.h"

#include <errno.h>
#include <inttypes.h>

// One statement rolls up several buckets, up to this many windows, which bounds ClickHouse's
// memory.
#define WINDOWS_PER_STEP 50000
// A bucket is summed again at most this often within the length of its span. A host whose clock is
// days behind would otherwise have a day summed again every minute.
#define REPEATS_PER_SPAN 10

// Buckets of one tier and one day that are rolled up together.
struct step {
	enum tier tier;
	VEC(struct bucket *) buckets;
	struct plan finer; // their rows in the tier before
	uint64_t windows;
};

static void cleanup_step(struct step *step)
{
	VEC_FREE(&step->buckets);
	plan_clear(&step->finer);
}

static bool is_due(const struct ledger *ledger, enum tier tier, const struct bucket *bucket,
		   uint64_t now_ns)
{
	uint64_t span_ns = tier_span_ns(tier), end_ns = bucket->start_ns + span_ns;
	// A roll-up whose time lies in the future must not delay the next roll-up.
	if (bucket->is_current || now_ns < end_ns + ROLL_UP_DELAY_NS ||
	    now_ns - bucket->made_ns < span_ns / REPEATS_PER_SPAN)
		return false;
	struct bucket_vec parts = ledger_slice(ledger, tier - 1, bucket->start_ns, end_ns);
	VEC_FOREACH(part, &parts)
		if (!part->is_current)
			return false;
	return true;
}

// The newest buckets come first, because queries read them most.
static void find_step(struct ledger *ledger, uint64_t day_ns, uint64_t now_ns, struct step *step)
{
	struct bucket_vec buckets = ledger_slice(ledger, step->tier, day_ns, day_ns + NS_PER_DAY);
	size_t first = buckets.count, end = 0;
	for (size_t i = buckets.count; i--;) {
		if (!is_due(ledger, step->tier, &buckets.items[i], now_ns))
			continue;
		if (end && step->windows + buckets.items[i].windows > WINDOWS_PER_STEP)
			break;
		step->windows += buckets.items[i].windows;
		first = i;
		end = end ?: i + 1;
	}
	for (struct bucket *bucket = buckets.items + first; first < end; first++, bucket++) {
		if (!is_due(ledger, step->tier, bucket, now_ns))
			continue;
		VEC_PUSH(&step->buckets, bucket);
		plan_add(&step->finer, (struct piece){step->tier - 1, bucket->start_ns,
						      bucket->start_ns + tier_span_ns(step->tier)});
	}
}

static void put_array(struct byte_vec *row, const struct u64_vec *numbers)
{
	row_put_length(row, numbers->count);
	VEC_APPEND(row, numbers->items, numbers->count * sizeof(uint64_t));
}

// `times` has starts and ends in turn, in order of the starts. This function takes the bucket's
// times from `*next` on, and writes the intervals that they cover.
static void put_covered_times(struct byte_vec *row, const struct u64_vec *times, size_t *next,
			      uint64_t end_ns)
{
	CLEANUP(vec_free) struct u64_vec starts = {0}, ends = {0};
	for (; *next + 1 < times->count && times->items[*next] < end_ns; *next += 2) {
		const uint64_t *window = times->items + *next;
		if (ends.count && window[0] <= ends.items[ends.count - 1]) {
			ends.items[ends.count - 1] = MAX(ends.items[ends.count - 1], window[1]);
		} else {
			VEC_PUSH(&starts, window[0]);
			VEC_PUSH(&ends, window[1]);
		}
	}
	put_array(row, &starts);
	put_array(row, &ends);
}

static struct error *record_step(struct replica_link *link, const struct step *step,
				 uint64_t now_ns)
{
	const char *database = link->set->database;
	CLEANUP(vec_free) struct u64_vec times = {0};
	CLEANUP(free) char *windows = plan_condition(&step->finer, PLAN_WINDOWS, BY_TIME);
	struct error *err = NULL;
	if (step->tier == TIER_TEN_MINUTES)
		err = sql_numbers(
			link->node, &times,
			"SELECT min(start_ns) AS first_ns, max(end_ns) FROM %s.windows "
			"WHERE %s GROUP BY intDiv(start_ns, 1000000000) ORDER BY first_ns",
			database, windows);
	CLEANUP(vec_free) struct byte_vec rows = {0};
	size_t next = 0;
	VEC_FOREACH(entry, &step->buckets) {
		const struct bucket *bucket = *entry;
		row_put_integer(&rows, bucket->start_ns / NS_PER_DAY, sizeof(uint16_t));
		row_put_integer(&rows, schema_tiers[step->tier].span_s, sizeof(uint32_t));
		uint64_t columns[] = {bucket->start_ns, bucket->fingerprint, now_ns};
		VEC_APPEND(&rows, columns, sizeof(columns));
		put_covered_times(&rows, &times, &next,
				  bucket->start_ns + tier_span_ns(step->tier));
	}
	return err ?: schema_insert(link->node, database, TABLE_ROLL_UPS, &rows);
}

static struct error *run_step(struct replica_link *link, const struct step *step, uint64_t now_ns)
{
	uint64_t deadline_ns = clock_monotonic_ns() + SQL_LONGEST_NS;
	const char *database = link->set->database;
	struct error *err = NULL;
	for (enum table table = TABLE_ROLLED_SAMPLES; !err && table < TABLE_HORIZONS; table++) {
		CLEANUP(free)
		char *select = roll_up_select(database, table, step->tier, &step->finer);
		const char *name = schema_tables[table].name;
		CLEANUP(free) char *id = xasprintf("smolder-roll-up-%s-%s", database, name);
		if (select)
			err = sql_execute_long(link->node, id, deadline_ns, "INSERT INTO %s.%s %s",
					       database, name, select);
	}
	// A replica that has the record of the roll-up but not its rows would give wrong sums.
	const unsigned written = (1U << TABLE_HORIZONS) - (1U << TABLE_ROLLED_SAMPLES);
	err = err ?: replicas_await_copies(link, link->chosen, written, true);
	err = err ?: record_step(link, step, now_ns);
	VEC_FOREACH(bucket, &step->buckets)
		(*bucket)->is_current = !err;
	return err;
}

struct error *roll_up_shard(struct replica_link *link, struct ledger *ledger, uint64_t from_ns,
			    uint64_t now_ns, uint64_t stop_ns)
{
	struct bucket_vec days = ledger_slice(ledger, TIER_DAYS, from_ns, UINT64_MAX);
	bool has_rows = false;
	struct error *err = NULL;
	for (size_t day = days.count; !err && day--;) {
		for (enum tier tier = TIER_TEN_MINUTES; !err && tier < TIER_COUNT;) {
			CLEANUP(step) struct step step = {tier};
			find_step(ledger, days.items[day].start_ns, now_ns, &step);
			if (!step.buckets.count) {
				tier++;
				continue;
			}
			// The ledger may have been copied here before the rows that it counts.
			if (!has_rows)
				err = replica_await_rows(link, ALL_TABLES);
			has_rows = true;
			err = err ?: run_step(link, &step, now_ns);
			if (!err && clock_monotonic_ns() > stop_ns)
				return NULL;
		}
	}
	// Another server is rolling up the same shard.
	if (err && err->errnum == EALREADY)
		error_discard(TAKE(err));
	return err;
}
