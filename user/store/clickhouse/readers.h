// Asks one replica of each shard at the same time, and another replica if that one fails. The
// queries of this folder call it, on their own thread, and merge the shards' answers themselves. So
// each shard can be read at the resolutions that it has rolled up, and from one replica throughout.
#pragma once

#include "store/clickhouse/cluster.h"
#include "store/clickhouse/plan.h"

// Subqueries that give the rows of a table over a plan's pieces, each once: see scope.h.
enum source {
	SOURCE_SAMPLES,
	SOURCE_TOTALS,
	SOURCE_SERIES,
	SOURCE_WINDOWS,
	SOURCE_DISTRIBUTIONS,
	SOURCE_COUNT
};

struct shard_reader {
	struct replica_link link;
	// scope.c fills in these three fields.
	struct ledger ledger;
	struct plan plan;
	char *sources[SOURCE_COUNT];

	char *query; // to be asked next, or NULL
	struct sql_select select;
	struct byte_vec answer;
	struct error *failure;
};

struct readers {
	VEC(struct shard_reader) shards;
	uint64_t deadline_ns; // as in struct sql_select
	size_t max_bytes;     // of the answers to one readers_fetch, or 0
};

// Set the limits first. It fails if a shard has no replica that answers.
MUST_CHECK struct error *readers_open(struct readers *readers, const struct cluster *cluster);
void readers_clear(struct readers *readers);
#define cleanup_readers_clear readers_clear

static inline bool shard_has(const struct shard_reader *shard, enum table table)
{
	return shard->link.state.tables & 1U << table;
}

// Sets the shard's query for the next readers_fetch.
PRINTF_LIKE(2, 3) void shard_ask(struct shard_reader *shard, const char *format, ...);
// Runs the queries that were set. Each shard's `answer` then holds the answer to its query, or is
// empty.
MUST_CHECK struct error *readers_fetch(struct readers *readers);
// Calls readers_fetch, and then `read_row` for each row of each answer.
MUST_CHECK struct error *readers_read(struct readers *readers,
				      void (*read_row)(void *context, struct reader *row),
				      void *context);
// Appends a shard's answer to `ret`, if its columns are all UInt64.
void shard_numbers(const struct shard_reader *shard, struct u64_vec *ret);
