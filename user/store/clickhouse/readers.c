#include "store/clickhouse/readers.h"

#include "base/alloc.h"

#include <errno.h>

static void *choose_replica(void *context)
{
	struct shard_reader *shard = context;
	shard->failure = replica_choose(&shard->link);
	return NULL;
}

static void *fetch_answer(void *context)
{
	struct shard_reader *shard = context;
	struct error *err;
	// Another replica would meet the same limits.
	while ((err = sql_fetch(shard->link.node, &shard->select, shard->query, &shard->answer)) &&
	       err->errnum != ETIMEDOUT && err->errnum != EFBIG &&
	       !error_discard(replica_choose(&shard->link)))
		error_destroy(err);
	shard->failure = err;
	return NULL;
}

// The last job runs on this thread, and so does any job for which no thread can be started.
static void run_at_once(struct readers *readers, void *(*job)(void *shard), bool on_all)
{
	CLEANUP(vec_free) VEC(pthread_t) threads = {0};
	struct shard_reader *waiting = NULL;
	VEC_FOREACH(shard, &readers->shards) {
		if (!on_all && !shard->query)
			continue;
		pthread_t thread;
		if (waiting && pthread_create(&thread, NULL, job, waiting) == 0)
			VEC_PUSH(&threads, thread);
		else if (waiting)
			job(waiting);
		waiting = shard;
	}
	if (waiting)
		job(waiting);
	VEC_FOREACH(thread, &threads)
		pthread_join(*thread, NULL);
}

static struct error *take_failure(struct readers *readers)
{
	struct error *first = NULL;
	VEC_FOREACH(shard, &readers->shards) {
		struct error *err = TAKE(shard->failure);
		if (first || !err) {
			error_discard(err);
			continue;
		}
		first = err;
		if (err->errnum == EHOSTDOWN && !err->hint && shard->link.set->cluster)
			first = error_hint(err,
					   "no replica of shard %zu answers, and an answer without "
					   "it would be partial",
					   shard->link.set->number);
	}
	return first;
}

struct error *readers_open(struct readers *readers, const struct cluster *cluster)
{
	VEC_FOREACH(set, &cluster->shards)
		VEC_PUSH(&readers->shards, {{set}});
	run_at_once(readers, choose_replica, true);
	return take_failure(readers);
}

void readers_clear(struct readers *readers)
{
	VEC_FOREACH(shard, &readers->shards) {
		replica_link_clear(&shard->link);
		ledger_clear(&shard->ledger);
		plan_clear(&shard->plan);
		for (enum source source = 0; source < SOURCE_COUNT; source++)
			free(shard->sources[source]);
		free(shard->query);
		VEC_FREE(&shard->answer);
	}
	VEC_FREE(&readers->shards);
}

void shard_ask(struct shard_reader *shard, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	free(shard->query);
	shard->query = xvasprintf(format, arguments);
	va_end(arguments);
}

struct error *readers_fetch(struct readers *readers)
{
	size_t asked = 0;
	VEC_FOREACH(shard, &readers->shards)
		asked += shard->query != NULL;
	// Each shard may take twice its share of the limit, because the answers differ in size.
	size_t max_bytes =
		asked > 2 ? (readers->max_bytes + asked - 1) / asked * 2 : readers->max_bytes;
	VEC_FOREACH(shard, &readers->shards) {
		VEC_FREE(&shard->answer);
		shard->select = (struct sql_select){readers->deadline_ns, max_bytes};
	}
	run_at_once(readers, fetch_answer, false);
	VEC_FOREACH(shard, &readers->shards)
		free(TAKE(shard->query));
	return take_failure(readers);
}

struct error *readers_read(struct readers *readers,
			   void (*read_row)(void *context, struct reader *row), void *context)
{
	struct error *err = readers_fetch(readers);
	VEC_FOREACH(shard, &readers->shards) {
		err = err
			      ?: sql_read_rows(&(struct sql_select){.read_row = read_row,
								    .context = context},
					       &shard->answer);
		VEC_FREE(&shard->answer);
	}
	return err;
}

void shard_numbers(const struct shard_reader *shard, struct u64_vec *ret)
{
	VEC_APPEND(ret, shard->answer.items, shard->answer.count / sizeof(uint64_t));
}
