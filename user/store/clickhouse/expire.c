#include "store/clickhouse/expire.h"

#include "store/clickhouse/row_binary.h"

#include <inttypes.h>

// Servers refuse a window by their own clocks, so the horizon stays this far behind.
#define CLOCK_MARGIN_NS (3600 * NS_PER_S)

uint64_t expire_first_kept_ns(uint64_t retention_ns, uint64_t now_ns)
{
	return retention_ns && retention_ns < now_ns
		       ? (now_ns - retention_ns) / NS_PER_DAY * NS_PER_DAY
		       : 0;
}

// Finds the first day that must keep its finer rows, because some of its windows are not rolled up.
static uint64_t first_unfinished_ns(const struct ledger *ledger, uint64_t first_kept_ns)
{
	VEC_FOREACH(day, &ledger->buckets[TIER_DAYS])
		if (!day->is_current && day->start_ns >= first_kept_ns)
			return day->start_ns;
	return UINT64_MAX;
}

static struct error *set_horizon(struct replica_link *link, struct ledger *ledger, enum tier tier,
				 uint64_t horizon_ns, uint64_t now_ns)
{
	struct error *err = sql_execute(
		link->node,
		"INSERT INTO %s.horizons VALUES (%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")",
		link->set->database, schema_tiers[tier].span_s, horizon_ns, now_ns);
	if (err)
		return err;
	ledger->horizons_made_ns[tier] = now_ns;
	for (enum tier finer = 0; finer <= tier; finer++)
		ledger->horizons_ns[finer] = MAX(ledger->horizons_ns[finer], horizon_ns);
	return NULL;
}

// Some of an expired day's rows stay until their month is dropped, and this hides them.
static struct error *hide_expired_days(struct replica_link *link, struct ledger *ledger,
				       uint64_t first_kept_ns, uint64_t now_ns)
{
	struct bucket_vec days = ledger_slice(ledger, TIER_DAYS, 0, first_kept_ns);
	if (!first_kept_ns || !days.count)
		return NULL;
	return set_horizon(link, ledger, TIER_DAYS,
			   days.items[days.count - 1].start_ns + NS_PER_DAY, now_ns);
}

static struct error *move_horizons(struct replica_link *link, struct ledger *ledger,
				   const uint64_t retentions_ns[TIER_COUNT], uint64_t now_ns)
{
	uint64_t first_kept_ns = expire_first_kept_ns(retentions_ns[TIER_DAYS], now_ns);
	uint64_t most_ns = first_unfinished_ns(ledger, first_kept_ns);
	for (enum tier tier = TIER_WINDOWS; tier < TIER_DAYS; tier++) {
		if (!retentions_ns[tier])
			break;
		most_ns = MIN(most_ns,
			      expire_first_kept_ns(retentions_ns[tier] + CLOCK_MARGIN_NS, now_ns));
		if (most_ns <= MAX(first_kept_ns, ledger->horizons_ns[tier]))
			continue;
		struct error *err = set_horizon(link, ledger, tier, most_ns, now_ns);
		if (err)
			return err;
	}
	return NULL;
}

struct partition {
	enum table table;
	char id[32]; // YYYYMMDD, or SPAN-YYYYMMDD
};

struct expiry {
	uint64_t first_kept_ns[TIER_COUNT];
	VEC(struct partition) due;
};

static enum tier tier_of(const struct partition *partition)
{
	enum lifetime lifetime = schema_tables[partition->table].lifetime;
	if (lifetime != LIFETIME_RESOLUTION)
		return lifetime == LIFETIME_WINDOWS ? TIER_WINDOWS : TIER_DAYS;
	enum tier tier = TIER_TEN_MINUTES;
	while (tier < TIER_DAYS && schema_tiers[tier].span_s != strtoull(partition->id, NULL, 10))
		tier++;
	return tier;
}

static void read_partition(void *context, struct reader *row)
{
	struct expiry *expiry = context;
	CLEANUP(free) char *name = row_get_string(row);
	CLEANUP(free) char *id = row_get_string(row);
	uint64_t day = row_get_u64(row);
	struct partition partition = {schema_find_table(name)};
	snprintf(partition.id, sizeof(partition.id), "%s", id);
	if (partition.table < TABLE_COUNT && schema_tables[partition.table].partition &&
	    day < expiry->first_kept_ns[tier_of(&partition)] / NS_PER_DAY)
		VEC_PUSH(&expiry->due, partition);
}

// The tables are sorted backwards, so that no row outlives the rows that it refers to.
static int compare_partitions(const void *a, const void *b)
{
	return COMPARE(((const struct partition *)b)->table, ((const struct partition *)a)->table);
}

struct error *expire_shard(struct replica_link *link, struct ledger *ledger,
			   const uint64_t retentions_ns[TIER_COUNT], uint64_t now_ns)
{
	uint64_t first_kept_ns = expire_first_kept_ns(retentions_ns[TIER_DAYS], now_ns);
	struct error *unhidden = hide_expired_days(link, ledger, first_kept_ns, now_ns);
	struct expiry expiry = {0};
	for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
		bool is_unread = ledger->horizons_made_ns[tier] + SQL_LONGEST_NS <= now_ns;
		expiry.first_kept_ns[tier] =
			MAX(first_kept_ns, is_unread ? ledger->horizons_ns[tier] : 0);
	}
	const char *database = link->set->database;
	struct error *err = sql_select(
		link->node, &(struct sql_select){.read_row = read_partition, .context = &expiry},
		"SELECT table, partition_id, toUInt64(toUInt16(max(max_date))) FROM system.parts "
		"WHERE database = '%s' AND active GROUP BY table, partition_id",
		database);
	VEC_SORT(&expiry.due, compare_partitions);
	for (size_t i = 0; !err && i < expiry.due.count; i++)
		err = sql_execute(link->node, "ALTER TABLE %s.%s DROP PARTITION ID '%s'", database,
				  schema_tables[expiry.due.items[i].table].name,
				  expiry.due.items[i].id);
	VEC_FREE(&expiry.due);
	// On a full disk, the insert of hide_expired_days fails until the drops have made room.
	if (error_discard(unhidden) && !err)
		err = hide_expired_days(link, ledger, first_kept_ns, now_ns);
	// A replica that lacks rows cannot know whether a day's roll-up holds all of its rows.
	return err || link->may_be_behind ? err
					  : move_horizons(link, ledger, retentions_ns, now_ns);
}
