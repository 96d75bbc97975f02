#include "store/clickhouse/missing.h"

#include "base/alloc.h"
#include "base/map.h"

#include <inttypes.h>

// Beyond these limits, the warning counts too few windows.
#define MAX_IDS 10000
#define MAX_WINDOWS 100000

void missing_clear(struct missing *missing)
{
	VEC_FREE(&missing->stacks);
	VEC_FREE(&missing->headers);
}

// A condition that holds if the expression is one of the ids.
static char *is_among(const char *expression, const struct u64_vec *ids)
{
	if (!ids->count)
		return xstrdup("0");
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	fprintf(out, "%s IN (", expression);
	for (size_t i = 0; i < MIN(ids->count, MAX_IDS); i++)
		fprintf(out, "%s%" PRIu64, i ? "," : "", ids->items[i]);
	fputc(')', out);
	fclose(out);
	return text;
}

struct error *missing_find_windows(const struct missing *missing, struct scope *scope,
				   struct damage *damage)
{
	CLEANUP(vec_free) struct u64_vec found = {0}; // ids and starts in turn
	CLEANUP(free) char *stacks = is_among("stack", &missing->stacks);
	CLEANUP(free) char *headers = is_among("cityHash64(header)", &missing->headers);
	SCOPE_FOREACH(shard, scope)
	if (missing->has_series || missing->stacks.count)
		shard_ask(shard,
			  "SELECT window_id, start_ns FROM %s AS sums "
			  "WHERE series NOT IN (SELECT id FROM %s) OR %s "
			  "GROUP BY window_id, start_ns ORDER BY start_ns LIMIT %d",
			  shard->sources[SOURCE_SAMPLES], shard->sources[SOURCE_SERIES], stacks,
			  MAX_WINDOWS);
	struct error *err = readers_read(&scope->readers, sql_read_number, &found);
	SCOPE_FOREACH(shard, scope)
	if (missing->headers.count)
		shard_ask(shard,
			  "SELECT window_id, start_ns FROM %s WHERE %s "
			  "ORDER BY start_ns LIMIT %d",
			  shard->sources[SOURCE_WINDOWS], headers, MAX_WINDOWS);
	err = err ?: readers_read(&scope->readers, sql_read_number, &found);
	CLEANUP(map_clear) struct map seen = {0};
	for (size_t i = 0; i + 1 < found.count; i += 2)
		if (!map_insert(&seen, found.items[i])->number++)
			damage_add(damage, found.items[i + 1], found.items[i + 1]);
	damage->is_partial = true;
	return err;
}
