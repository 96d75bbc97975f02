#include "stat/jvms.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "proc/descendants.h"
#include "profile/model/spelling.h"
#include "runtime/hotspot/detect.h"
#include "runtime/hotspot/meter.h"

#include <errno.h>

// The figures are the highest that have been read, because they never fall.
struct known_thread {
	pid_t inner_tid;
	struct process_times times;
	uint64_t allocated_bytes;
	char *pool;
	bool has_java_name, is_java, seen;
	uint32_t counted_in; // the last part of the run whose totals count it
};

struct known_jvm {
	pid_t pid;
	struct meter *meter;
	struct map threads; // by tid
	struct meter_counters counters;
	uint64_t cpu_ns;
	uint64_t unseen_threads; // that the JVM has started, and we have not met
	bool seen, has_ended;
};

// What one reading adds to, and whether it adds at all.
struct reading {
	struct stat_totals *totals;
	bool is_first;
	uint32_t part;
	uint64_t since_last_ns;
};

static uint64_t advance(const struct reading *reading, uint64_t *last, uint64_t now)
{
	uint64_t gain = now > *last && !reading->is_first ? now - *last : 0;
	*last = MAX(*last, now);
	return gain;
}

static void note_ended(const struct reading *reading, uint64_t threads)
{
	struct jvm_totals *sums = &reading->totals->jvm;
	if (!threads || reading->is_first)
		return;
	sums->ended_threads += threads;
	sums->unread_ns = MAX(sums->unread_ns, reading->since_last_ns);
}

static void forget_threads(struct known_jvm *jvm, bool all, uint64_t *ret_count)
{
	CLEANUP(vec_free) struct u64_vec gone = {0};
	MAP_FOREACH(entry, &jvm->threads) {
		struct known_thread *thread = entry->value.pointer;
		if (all || !thread->seen) {
			VEC_PUSH(&gone, entry->key);
			free(thread->pool);
			free(thread);
		} else {
			thread->seen = false;
		}
	}
	VEC_FOREACH(tid, &gone)
		map_remove(&jvm->threads, *tid);
	*ret_count = gone.count;
}

static struct known_thread *find_thread(struct known_jvm *jvm, pid_t tid)
{
	struct known_thread *thread = map_get(&jvm->threads, tid);
	struct process_status status;
	if (thread || error_discard(process_read(tid, &status)))
		return thread;
	thread = xcalloc(1, sizeof(*thread));
	thread->inner_tid = status.inner_pid;
	map_insert(&jvm->threads, tid)->pointer = thread;
	return thread;
}

// The kernel has only the first 15 bytes of a name, but they tell when it has changed.
static void name_thread(struct known_jvm *jvm, struct known_thread *thread,
			const struct metered_thread *java, const struct process_times *now)
{
	if (thread->pool && text_equals(thread->times.comm, now->comm) &&
	    (thread->has_java_name || !java))
		return;
	CLEANUP(free) char *name = java ? meter_thread_name(jvm->meter, java, now->comm) : NULL;
	CLEANUP(free) char *earlier = thread->pool;
	thread->pool = spelling_pool(name ?: now->comm);
	if (earlier && !text_equals(earlier, thread->pool))
		thread->counted_in = 0;
	thread->has_java_name = name != NULL;
	memcpy(thread->times.comm, now->comm, sizeof(now->comm));
}

static void read_thread(const struct reading *reading, struct known_jvm *jvm, pid_t tid,
			const struct map *java_threads)
{
	struct process_times now = process_read_thread_times(jvm->pid, tid);
	struct known_thread *thread = *now.comm ? find_thread(jvm, tid) : NULL;
	if (!thread)
		return;
	const struct metered_thread *java = map_get(java_threads, thread->inner_tid);
	thread->seen = true;
	name_thread(jvm, thread, java, &now);
	if (java && !thread->is_java && jvm->unseen_threads)
		jvm->unseen_threads--;
	thread->is_java |= java != NULL;
	struct pool_total *pool = stat_totals_pool(reading->totals, thread->pool);
	pool->threads += thread->counted_in != reading->part;
	thread->counted_in = reading->part;
	pool->cpu_ns += advance(reading, &thread->times.own_ns, now.own_ns);
	pool->system_ns += advance(reading, &thread->times.system_ns, now.system_ns);
	if (java)
		pool->allocated_bytes +=
			advance(reading, &thread->allocated_bytes, java->allocated_bytes);
}

static void read_counters(const struct reading *reading, struct known_jvm *jvm)
{
	struct meter_counters now, *last = &jvm->counters;
	if (!meter_read_counters(jvm->meter, &now))
		return;
	struct jvm_totals *sums = &reading->totals->jvm;
	sums->has_counters = true;
	sums->safepoints += advance(reading, &last->safepoints, now.safepoints);
	sums->safepoint_ns += advance(reading, &last->safepoint_ns, now.safepoint_ns);
	sums->reach_ns += advance(reading, &last->reach_ns, now.reach_ns);
	jvm->unseen_threads += advance(reading, &last->threads_started, now.threads_started);
	for (int i = 0; i < METER_COLLECTORS; i++) {
		const struct meter_collector *collector = &now.collectors[i];
		if (!*collector->name)
			continue;
		struct collector_total *sum =
			stat_totals_collector(reading->totals, collector->name);
		sum->count += advance(reading, &last->collectors[i].count, collector->count);
		sum->time_ns += advance(reading, &last->collectors[i].time_ns, collector->time_ns);
	}
}

static void read_jvm(const struct reading *reading, struct known_jvm *jvm)
{
	struct stat_totals *totals = reading->totals;
	CLEANUP(vec_free) struct metered_threads threads = {0};
	CLEANUP(error_destroy) struct error *err = meter_read_threads(jvm->meter, &threads);
	totals->jvm.has_allocation |= !err;
	if (err && err->errnum != EAGAIN && err->errnum != ESRCH && err->errnum != ENOENT) {
		CLEANUP(free)
		char *note = xasprintf("Allocation is missing: %s%s%s.", err->message,
				       err->hint ? "; " : "", err->hint ?: "");
		intern_string(&totals->notes, note);
	}
	read_counters(reading, jvm);
	CLEANUP(map_clear) struct map by_inner_tid = {0};
	VEC_FOREACH(thread, &threads)
		map_insert(&by_inner_tid, thread->inner_tid)->pointer = thread;
	CLEANUP(vec_free) struct pid_vec tids = {0};
	process_list_threads(jvm->pid, &tids);
	VEC_FOREACH(tid, &tids)
		read_thread(reading, jvm, *tid, &by_inner_tid);
	totals->jvm.cpu_ns += advance(reading, &jvm->cpu_ns, process_read_times(jvm->pid).own_ns);
	uint64_t ended = 0;
	forget_threads(jvm, false, &ended);
	note_ended(reading, ended + (err ? 0 : jvm->unseen_threads));
	jvm->unseen_threads = 0;
	jvm->seen = true;
}

static void end_jvm(struct known_jvm *jvm, uint64_t *ret_threads)
{
	forget_threads(jvm, true, ret_threads);
	map_clear(&jvm->threads);
	meter_destroy(TAKE(jvm->meter));
	jvm->has_ended = true;
}

void jvms_read(struct jvms *jvms, const struct pid_vec *pids, struct stat_totals *totals)
{
	uint64_t now_ns = clock_monotonic_ns();
	struct reading reading = {totals, !jvms->read_ns, jvms->parts + 1, now_ns - jvms->read_ns};
	jvms->read_ns = now_ns;
	VEC_FOREACH(pid, pids) {
		struct known_jvm *jvm = map_get(&jvms->by_pid, *pid);
		if (!jvm && process_is_jvm(*pid)) {
			jvm = xmemdup(&(struct known_jvm){*pid, meter_create(*pid)}, sizeof(*jvm));
			map_insert(&jvms->by_pid, *pid)->pointer = jvm;
		}
		if (jvm && !jvm->seen && !jvm->has_ended)
			read_jvm(&reading, jvm);
	}
	MAP_FOREACH(entry, &jvms->by_pid) {
		struct known_jvm *jvm = entry->value.pointer;
		uint64_t ended = 0;
		if (!jvm->seen)
			end_jvm(jvm, &ended);
		note_ended(&reading, ended);
		jvm->seen = false;
	}
	totals->jvm.count = MAX(totals->jvm.count, jvms->by_pid.count);
}

void jvms_clear(struct jvms *jvms)
{
	MAP_FOREACH(entry, &jvms->by_pid) {
		end_jvm(entry->value.pointer, &(uint64_t){0});
		free(entry->value.pointer);
	}
	map_clear(&jvms->by_pid);
}
