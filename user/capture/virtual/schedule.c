#include "capture/virtual/schedule.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/map.h"

#include <bpf/bpf.h>
#include <errno.h>

#define MIN_RANGES_PER_SECOND 10
#define MAX_RANGE_THREADS 256 // so that the watched threads never wait long for a range
// Where the scanner is short of CPU time, the ranges leave most of it to the watched threads.
#define PAUSE_PER_RANGE_TIME 5
#define MAX_WATCH_INTERVAL_NS (10 * NS_PER_MS)
#define WATCHED_PER_SECOND 5000
// A scan that met a collection is repeated after this.
#define RETRY_NS (5 * NS_PER_MS)

void scan_result_destroy(struct scan_result *result)
{
	VEC_FREE(&result->asked);
	virtual_scan_clear(&result->scan);
	error_destroy(result->failure);
	free(result);
}

uint64_t schedule_due_ns(const struct schedule *schedule)
{
	return MIN(schedule->range_due_ns, schedule->watched_due_ns ?: UINT64_MAX);
}

static uint64_t watch_interval_ns(const struct scan_settings *settings)
{
	return MIN(settings->interval_ns, MAX_WATCH_INTERVAL_NS);
}

static void list_watched(const struct schedule *schedule, const struct scan_settings *settings,
			 struct virtual_thread_keys *ret)
{
	CLEANUP(free) struct watched_key *keys = xmalloc(MAX_WATCHED_THREADS * sizeof(*keys));
	uint8_t values[MAX_WATCHED_THREADS];
	uint32_t count = MAX_WATCHED_THREADS, position = 0;
	int status = bpf_map_lookup_batch(settings->watched_fd, NULL, &position, keys, values,
					  &count, NULL);
	for (uint32_t i = 0; (!status || status == -ENOENT) && i < count; i++)
		if (keys[i].pid == (uint64_t)schedule->pid)
			VEC_PUSH(ret, schedule->operations->key_of(keys[i].id));
}

static void unwatch(const struct scan_settings *settings, pid_t pid, uint64_t id)
{
	bpf_map_delete_elem(settings->watched_fd, &(struct watched_key){id, pid});
}

// A thread is read once more after its request, to learn whether it has ended or waits for another.
static void read_watched(struct schedule *schedule, const struct scan_settings *settings,
			 struct scan_result *result)
{
	CLEANUP(vec_free) struct virtual_thread_keys watched = {0};
	CLEANUP(map_clear) struct map ids = {0};
	list_watched(schedule, settings, &watched);
	VEC_APPEND(&result->asked, watched.items, watched.count);
	result->still_watched = watched.count;
	VEC_FOREACH(key, &watched)
		map_insert(&ids, key->id);
	VEC_FOREACH(key, &schedule->were_watched)
		if (!map_find(&ids, key->id))
			VEC_PUSH(&result->asked, *key);
	schedule->were_watched.count = 0;
	VEC_APPEND(&schedule->were_watched, watched.items, watched.count);

	result->kind = SCAN_WATCHED;
	if (result->asked.count)
		schedule->operations->find(schedule->reader, &result->asked, &result->scan);
	VEC_FOREACH(thread, &result->scan.threads)
		map_remove(&ids, thread->key.id);
	if (!result->scan.incomplete)
		MAP_FOREACH(ended, &ids)
			unwatch(settings, schedule->pid, ended->key);
	schedule->watched_period_ns =
		MAX(watch_interval_ns(settings), result->scan.work * NS_PER_S / WATCHED_PER_SECOND);
	schedule->watched_due_ns = result->time_ns + schedule->watched_period_ns;
}

static void read_range(struct schedule *schedule, const struct scan_settings *settings,
		       struct scan_result *result)
{
	const struct capture_policy *policy = settings->policy;
	size_t size = MIN(policy->virtual_threads_per_second / MIN_RANGES_PER_SECOND + 1,
			  MAX_RANGE_THREADS);
	uint64_t count = 1;
	while (schedule->total / count > size && count < 1 << 24)
		count *= 2;
	result->kind = schedule->total > policy->max_virtual_threads ? SCAN_SAMPLE : SCAN_RANGE;
	result->range = (struct hash_range){schedule->ranges & (count - 1), count - 1};
	struct virtual_scan *scan = &result->scan;
	schedule->operations->scan(schedule->reader, result->range, 2 * size + 64, scan);
	schedule->total = scan->total ?: scan->incomplete ? schedule->total : 0;

	uint64_t now_ns = result->time_ns, taken_ns = clock_monotonic_ns() - now_ns;
	uint64_t pause_ns = scan->work * NS_PER_S / policy->virtual_threads_per_second;
	result->time_ns = schedule->first_round_ns ?: now_ns;
	if (scan->incomplete && !scan->threads.count) {
		schedule->range_due_ns = now_ns + MAX(pause_ns, RETRY_NS);
		return;
	}
	pause_ns = MAX(pause_ns, settings->interval_ns / count);
	if (settings->watched_fd >= 0)
		pause_ns = MAX(pause_ns, MIN(taken_ns * PAUSE_PER_RANGE_TIME, NS_PER_S));
	schedule->round_ns = pause_ns * count;
	if (++schedule->ranges >= count || result->kind == SCAN_SAMPLE)
		schedule->first_round_ns = 0;
	schedule->range_due_ns = now_ns + (schedule->first_round_ns ? 0 : pause_ns);
}

// Returns how often a thread with an open request is being read.
static uint64_t plan_watching(struct schedule *schedule, const struct scan_settings *settings,
			      enum scan_kind last_scan)
{
	if (settings->watched_fd < 0)
		return schedule->round_ns;
	uint64_t soon_ns = clock_monotonic_ns() + schedule->watched_period_ns;
	if (schedule->round_ns > watch_interval_ns(settings)) {
		schedule->watched_due_ns = MIN(schedule->watched_due_ns ?: soon_ns, soon_ns);
		return MIN(schedule->watched_period_ns ?: UINT64_MAX, schedule->round_ns);
	}
	// All threads are read at every interval, so none needs to be watched. The map is still
	// read now and then, which removes the threads that have ended.
	if (last_scan == SCAN_WATCHED || !schedule->watched_due_ns)
		schedule->watched_due_ns = soon_ns + NS_PER_S;
	return schedule->round_ns;
}

struct scan_result *schedule_run(struct schedule *schedule, const struct scan_settings *settings)
{
	struct scan_result *result = xcalloc(1, sizeof(*result));
	result->pid = schedule->pid;
	result->serial = schedule->serial;
	if (!schedule->reader)
		result->failure = schedule->operations->open(schedule->pid, settings->max_depth,
							     &schedule->reader);
	result->time_ns = clock_monotonic_ns();
	if (result->failure) {
		result->kind = SCAN_FAILURE;
		schedule->range_due_ns = UINT64_MAX;
		schedule->first_round_ns = 0;
		return result;
	}
	if (schedule_due_ns(schedule) != schedule->range_due_ns)
		read_watched(schedule, settings, result);
	else
		read_range(schedule, settings, result);
	result->request_period_ns = plan_watching(schedule, settings, result->kind);
	return result;
}

void schedule_clear(struct schedule *schedule, const struct scan_settings *settings)
{
	CLEANUP(vec_free) struct virtual_thread_keys watched = {0};
	if (settings->watched_fd >= 0)
		list_watched(schedule, settings, &watched);
	VEC_FOREACH(key, &watched)
		unwatch(settings, schedule->pid, key->id);
	VEC_FREE(&schedule->were_watched);
	schedule->operations->close(schedule->reader);
}
