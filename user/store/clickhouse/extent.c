#include "store/clickhouse/extent.h"

#include "base/alloc.h"
#include "store/clickhouse/readers.h"

#include <inttypes.h>

#define TIMEOUT_NS (20 * NS_PER_S)

// What a shard knows without reading its windows.
struct outline {
	uint64_t bytes;
	uint64_t first_day, last_day; // of its single windows
	uint64_t first_ns, last_ns;   // the starts of its first and last ten minutes, or 0
	uint64_t horizons_ns[TIER_DAYS];
};

static void ask_for_outline(struct shard_reader *shard, const char *database)
{
	CLEANUP(free)
	char *ledger = xasprintf(
		"(SELECT [min(start_ns), max(start_ns)] FROM %s.arrivals WHERE start_ns >= "
		"(SELECT max(start_ns) FROM %s.horizons WHERE span_s = 86400)) AS ends, "
		"(SELECT [maxIf(start_ns, span_s = 0), maxIf(start_ns, span_s = 600), "
		"maxIf(start_ns, span_s = 3600)] FROM %s.horizons) AS horizons",
		database, database, database);
	shard_ask(shard,
		  "WITH %s SELECT toUInt64(sum(bytes_on_disk)), "
		  "toUInt64(toUInt16(minIf(min_date, table = 'windows'))), "
		  "toUInt64(toUInt16(maxIf(max_date, table = 'windows'))), "
		  "toUInt64(ends[1]), toUInt64(ends[2]), toUInt64(horizons[1]), "
		  "toUInt64(horizons[2]), toUInt64(horizons[3]) "
		  "FROM system.parts WHERE database = '%s' AND active",
		  shard_has(shard, TABLE_ROLL_UPS) ? ledger
						   : "[0, 0] AS ends, [0, 0, 0] AS horizons",
		  database);
}

// Only the first and the last windows are read. An earlier window can end later than the last one,
// but hardly by an hour.
static void ask_for_ends(struct shard_reader *shard, const char *database,
			 const struct outline *outline)
{
	uint64_t first_ns = outline->first_day * NS_PER_DAY,
		 last_ns = outline->last_day * NS_PER_DAY;
	CLEANUP(plan_clear) struct plan plan = {0};
	plan_add(&plan, (struct piece){TIER_WINDOWS, first_ns,
				       outline->first_ns
					       ? outline->first_ns + tier_span_ns(TIER_TEN_MINUTES)
					       : first_ns + NS_PER_DAY});
	if (outline->last_ns > tier_span_ns(TIER_HOURS))
		last_ns = outline->last_ns - tier_span_ns(TIER_HOURS);
	plan_add(&plan, (struct piece){TIER_WINDOWS, last_ns, UINT64_MAX});
	CLEANUP(free) char *times = plan_condition(&plan, PLAN_WINDOWS, BY_TIME);
	shard_ask(shard, "SELECT min(start_ns), max(end_ns) FROM %s.windows WHERE %s", database,
		  times);
}

static void widen(struct store_extent *extent, const struct outline *outline, uint64_t start_ns,
		  uint64_t end_ns)
{
	for (enum tier tier = TIER_TEN_MINUTES; tier < TIER_COUNT; tier++)
		if (outline->first_ns && outline->first_ns < outline->horizons_ns[tier - 1])
			start_ns = outline->first_ns - outline->first_ns % tier_span_ns(tier);
	if (outline->last_ns && outline->last_ns < outline->horizons_ns[TIER_WINDOWS])
		end_ns = outline->last_ns + tier_span_ns(TIER_TEN_MINUTES);
	if (start_ns && (!extent->start_ns || start_ns < extent->start_ns))
		extent->start_ns = start_ns;
	extent->end_ns = MAX(extent->end_ns, end_ns);
	extent->bytes += outline->bytes;
}

static void copy_answer(const struct shard_reader *shard, void *to, size_t size)
{
	if (shard->answer.count == size)
		memcpy(to, shard->answer.items, size);
}

struct error *clickhouse_extent(const struct cluster *cluster, struct store_extent *ret)
{
	CLEANUP(readers_clear) struct readers readers = {0};
	struct error *err = readers_open(&readers, cluster);
	if (err)
		return err;
	readers.deadline_ns = clock_monotonic_ns() + TIMEOUT_NS;
	VEC_FOREACH(shard, &readers.shards)
		ask_for_outline(shard, cluster->database);
	err = readers_fetch(&readers);
	CLEANUP(free) struct outline *outlines = xcalloc(readers.shards.count, sizeof(*outlines));
	for (size_t i = 0; !err && i < readers.shards.count; i++) {
		copy_answer(&readers.shards.items[i], &outlines[i], sizeof(*outlines));
		ask_for_ends(&readers.shards.items[i], cluster->database, &outlines[i]);
	}
	err = err ?: readers_fetch(&readers);
	for (size_t i = 0; !err && i < readers.shards.count; i++) {
		uint64_t ends_ns[2] = {0};
		copy_answer(&readers.shards.items[i], ends_ns, sizeof(ends_ns));
		widen(ret, &outlines[i], ends_ns[0], ends_ns[1]);
	}
	return err;
}
