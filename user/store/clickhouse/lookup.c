#include "store/clickhouse/lookup.h"

#include "base/alloc.h"

#include <inttypes.h>

#define BYTES_PER_ID 32 // with room for the rest of the query

struct round {
	bool asks_all_shards;
	uint64_t newest_days; // or 0 for all of the query's
};

static const struct round rounds[] = {{false, 1}, {true, 2}, {true, 0}};

static char *source_of(const struct lookup *lookup, const struct scope *scope,
		       const struct shard_reader *shard, uint64_t newest_days)
{
	if (lookup->table == TABLE_SERIES)
		return xasprintf("%s WHERE 1", shard->sources[SOURCE_SERIES]);
	const struct store_query *query = scope->query;
	uint64_t first = query->from_ns / NS_PER_DAY, last = (query->to_ns - 1) / NS_PER_DAY;
	const struct bucket_vec *days = &shard->ledger.buckets[TIER_DAYS];
	if (newest_days && days->count) {
		first = days->items[days->count - MIN(days->count, newest_days)].start_ns /
			NS_PER_DAY;
		last = days->items[days->count - 1].start_ns / NS_PER_DAY;
	}
	return xasprintf("%s.%s WHERE day >= %s AND day <= %s", scope->database,
			 schema_tables[lookup->table].name, sql_day(first).text,
			 sql_day(last).text);
}

// The ids go as one string, which ClickHouse parses far faster than a list of numbers.
static void ask(const struct lookup *lookup, struct scope *scope, const struct round *round,
		const uint64_t *ids, size_t count)
{
	CLEANUP(free) char *list = NULL;
	size_t size;
	FILE *out = open_memstream(&list, &size);
	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s%" PRIu64, i ? "," : "", ids[i]);
	fclose(out);
	SCOPE_FOREACH(shard, scope)
	{
		CLEANUP(free) char *source = source_of(lookup, scope, shard, round->newest_days);
		shard_ask(shard,
			  "SELECT id, %s FROM %s AND %s AND id IN "
			  "(SELECT toUInt64(arrayJoin(splitByChar(',', '%s')))) LIMIT 1 BY id",
			  lookup->columns, source, lookup->condition, list);
		if (!round->asks_all_shards)
			break;
	}
}

static size_t ids_per_query(const struct scope *scope)
{
	uint64_t bytes = UINT64_MAX;
	SCOPE_FOREACH(shard, scope)
	bytes = MIN(bytes, shard->link.chosen->server.max_query_bytes);
	return MAX(bytes / BYTES_PER_ID, 1);
}

struct error *lookup_run(const struct lookup *lookup, struct scope *scope, void *context)
{
	const struct round *end = rounds + ARRAY_SIZE(rounds);
	struct error *err = NULL;
	// Series differ from host to host, and so from shard to shard.
	for (const struct round *round = lookup->table == TABLE_SERIES ? end - 1 : rounds;
	     !err && round < end; round++) {
		CLEANUP(vec_free) struct u64_vec ids = {0};
		MAP_FOREACH(entry, lookup->wanted)
			if (!entry->value.number)
				VEC_PUSH(&ids, entry->key);
		size_t most = ids_per_query(scope);
		for (size_t first = 0; !err && first < ids.count; first += most) {
			ask(lookup, scope, round, ids.items + first, MIN(ids.count - first, most));
			err = readers_read(&scope->readers, lookup->read_row, context);
		}
	}
	return err;
}
