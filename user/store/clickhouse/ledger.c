#include "store/clickhouse/ledger.h"

#include "base/alloc.h"

// ledger_fill adds the entries in this order.
enum entry_kind {
	ENTRY_HORIZON,
	ENTRY_ARRIVALS,
	ENTRY_ROLL_UP,
};

// A row of the answer.
struct entry {
	uint64_t kind, span_s, start_ns, fingerprint;
	uint64_t amount; // the windows that have arrived, or when the row was made
};

char *ledger_query(const char *database, const char *days)
{
	return xasprintf("SELECT toUInt64(%d), toUInt64(600), start_ns, sum(fingerprint), "
			 "sum(windows) FROM %s.arrivals WHERE %s GROUP BY start_ns "
			 "UNION ALL SELECT toUInt64(%d), toUInt64(span_s), start_ns, fingerprint, "
			 "made_ns FROM %s.roll_ups WHERE %s "
			 "UNION ALL SELECT toUInt64(%d), toUInt64(span_s), max(start_ns), "
			 "toUInt64(0), argMax(made_ns, start_ns) FROM %s.horizons GROUP BY span_s",
			 ENTRY_ARRIVALS, database, days, ENTRY_ROLL_UP, database, days,
			 ENTRY_HORIZON, database);
}

struct bucket_vec ledger_slice(const struct ledger *ledger, enum tier tier, uint64_t from_ns,
			       uint64_t to_ns)
{
	const struct bucket_vec *all = &ledger->buckets[tier];
	uint64_t span_ns = tier_span_ns(tier);
	size_t first = from_ns < span_ns ? 0 : VEC_COUNT_UP_TO(all, start_ns, from_ns - span_ns);
	size_t end = VEC_COUNT_UP_TO(all, start_ns, to_ns - 1);
	return first < end ? (struct bucket_vec){all->items + first, end - first}
			   : (struct bucket_vec){0};
}

static void add_arrivals(struct ledger *ledger, const struct entry *entry)
{
	for (enum tier tier = TIER_TEN_MINUTES; tier < TIER_COUNT; tier++) {
		struct bucket_vec *buckets = &ledger->buckets[tier];
		uint64_t start_ns = entry->start_ns - entry->start_ns % tier_span_ns(tier);
		if (!buckets->count || buckets->items[buckets->count - 1].start_ns != start_ns)
			VEC_PUSH(buckets, {start_ns});
		buckets->items[buckets->count - 1].fingerprint += entry->fingerprint;
		buckets->items[buckets->count - 1].windows += entry->amount;
	}
}

static void add_entry(struct ledger *ledger, const struct entry *entry, enum tier tier)
{
	if (entry->kind == ENTRY_ARRIVALS) {
		if (entry->start_ns >= ledger->horizons_ns[TIER_DAYS])
			add_arrivals(ledger, entry);
	} else if (entry->kind == ENTRY_HORIZON) {
		ledger->horizons_ns[tier] = entry->start_ns;
		ledger->horizons_made_ns[tier] = entry->amount;
	} else {
		struct bucket *bucket =
			ledger_slice(ledger, tier, entry->start_ns, entry->start_ns + 1).items;
		if (!bucket)
			return;
		bucket->made_ns = MAX(bucket->made_ns, entry->amount);
		bucket->is_current |= bucket->fingerprint == entry->fingerprint;
	}
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	return COMPARE(a->kind, b->kind) ?: COMPARE(a->start_ns, b->start_ns);
}

void ledger_fill(struct ledger *ledger, const struct u64_vec *answer)
{
	CLEANUP(vec_free) VEC(struct entry) entries = {0};
	VEC_APPEND(&entries, answer->items,
		   answer->count * sizeof(uint64_t) / sizeof(struct entry));
	VEC_SORT(&entries, compare_entries);
	VEC_FOREACH(entry, &entries)
		for (enum tier tier = 0; tier < TIER_COUNT; tier++)
			if (schema_tiers[tier].span_s == entry->span_s)
				add_entry(ledger, entry, tier);
	for (enum tier tier = 0; tier < TIER_DAYS; tier++)
		ledger->horizons_ns[tier] =
			MAX(ledger->horizons_ns[tier], ledger->horizons_ns[TIER_DAYS]);
	// Without its windows, a bucket can no longer change.
	for (enum tier tier = TIER_TEN_MINUTES; tier < TIER_COUNT; tier++)
		VEC_FOREACH(bucket, &ledger->buckets[tier])
			bucket->is_current |= bucket->start_ns < ledger->horizons_ns[TIER_WINDOWS];
}

struct error *ledger_read(struct ledger *ledger, struct sql_connection *node, const char *database)
{
	CLEANUP(free) char *query = ledger_query(database, "1");
	CLEANUP(vec_free) struct u64_vec answer = {0};
	struct error *err = sql_numbers(node, &answer, "%s", query);
	if (!err)
		ledger_fill(ledger, &answer);
	return err;
}

void ledger_clear(struct ledger *ledger)
{
	for (enum tier tier = 0; tier < TIER_COUNT; tier++)
		VEC_FREE(&ledger->buckets[tier]);
}
