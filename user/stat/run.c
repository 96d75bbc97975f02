#include "stat/run.h"

#include "base/clock.h"
#include "capture/process/targets.h"
#include "proc/descendants.h"
#include "stat/counters.h"
#include "stat/jvms.h"

#include <sys/resource.h>

#define MIN_PAUSE_NS (50 * NS_PER_MS)
// The pause after a reading of the JVMs is this many times as long as the reading took, which
// limits its share of a CPU.
#define PAUSE_PER_WORK 50

struct run {
	struct recording *recording;
	const struct stat_plan *plan;
	struct stat_totals *totals;
	struct pid_vec roots; // the processes that were there at the start
	struct pid_vec older; // their descendants of that time, which are not counted
	struct counters counters;
	struct jvms jvms;
	uint64_t start_ns, taken_ns;
};

static void cleanup_run_clear(struct run *run)
{
	VEC_FREE(&run->roots);
	VEC_FREE(&run->older);
	counters_clear(&run->counters);
	jvms_clear(&run->jvms);
}

static bool holds(const struct pid_vec *pids, pid_t pid)
{
	VEC_FOREACH(other, pids)
		if (*other == pid)
			return true;
	return false;
}

static struct error *find_roots(struct run *run)
{
	const struct target *target = &run->recording->options.target;
	struct targets targets = {0};
	CLEANUP(vec_free) struct pid_vec found = {0};
	struct error *err = targets_prepare(&targets, target);
	if (!err && !target->all) {
		VEC_APPEND(&found, targets.leaders.items, targets.leaders.count);
		targets_search(&targets, &(struct map){0}, &found);
		err = found.count ? targets_check_name(&targets) : targets_explain_none(&targets);
	}
	targets_clear(&targets);
	// After a delay, a command may have children already.
	if (target->awaits_exec && !run->plan->without_children)
		process_list_descendants(run->recording->launch.pid, &found);
	VEC_FOREACH(pid, &found)
		if (!holds(&run->roots, *pid))
			VEC_PUSH(&run->roots, *pid);
	VEC_FOREACH(pid, &run->roots)
		process_list_descendants(*pid, &run->older);
	return err;
}

static void read_jvms(struct run *run)
{
	if (run->plan->tids.count)
		return;
	CLEANUP(vec_free) struct pid_vec pids = {0}, descendants = {0};
	VEC_APPEND(&pids, run->roots.items, run->roots.count);
	for (size_t i = 0; !run->plan->without_children && i < run->roots.count; i++)
		process_list_descendants(run->roots.items[i], &descendants);
	VEC_FOREACH(pid, &descendants)
		if (!holds(&run->older, *pid))
			VEC_PUSH(&pids, *pid);
	jvms_read(&run->jvms, &pids, run->totals);
}

static struct error *start_counting(struct run *run)
{
	const struct recording *recording = run->recording;
	struct error *err = find_roots(run);
	if (err)
		return err;
	// The first reading opens each JVM, which takes a while, so the second is the base.
	for (int i = 0; i < 2; i++) {
		run->jvms.read_ns = 0;
		read_jvms(run);
	}
	const struct pid_vec *tids = &run->plan->tids;
	struct counted counted = {
		.inherits = !tids->count && !run->plan->without_children && run->roots.count,
		.from_exec = recording->options.target.awaits_exec && !recording->launch.released};
	VEC_APPEND(&counted.tids, tids->items, tids->count);
	for (size_t i = 0; !tids->count && i < run->roots.count; i++)
		process_list_threads(run->roots.items[i], &counted.tids);
	if (!counted.tids.count && !recording->options.target.all)
		err = error_create("the target has exited");
	err = err ?: counters_start(&run->counters, &counted);
	VEC_FREE(&counted.tids);
	run->start_ns = run->taken_ns = clock_monotonic_ns();
	return err;
}

static bool is_over(const struct run *run)
{
	if (run->recording->interrupted || run->recording->launch.ended)
		return true;
	const struct pid_vec *watched = run->plan->tids.count ? &run->plan->tids : &run->roots;
	struct process_status process;
	VEC_FOREACH(pid, watched) {
		if (error_discard(process_read(*pid, &process)))
			continue;
		CLEANUP(vec_free) struct pid_vec threads = {0};
		if (process.state == 'Z')
			process_list_threads(*pid, &threads);
		if (process.state != 'Z' || threads.count > 1)
			return false;
	}
	return watched->count && !run->recording->options.target.awaits_exec;
}

static void await_until(struct run *run, uint64_t deadline_ns)
{
	uint64_t left_ns = deadline_ns - MIN(clock_monotonic_ns(), deadline_ns);
	recording_await_signal(run->recording,
			       (int)MIN((left_ns + NS_PER_MS - 1) / NS_PER_MS, INT32_MAX));
}

static struct error *await_delay(struct run *run)
{
	struct recording *recording = run->recording;
	struct error *err = recording->launch.pid ? launch_release(&recording->launch) : NULL;
	uint64_t deadline_ns = clock_monotonic_ns() + recording->timing.delay_ns;
	while (!err && clock_monotonic_ns() < deadline_ns && !is_over(run))
		await_until(run, deadline_ns);
	if (!err && is_over(run))
		return error_hint(error_create("the measurement ended before --delay was over"),
				  "shorten --delay");
	return err;
}

static void take(struct run *run)
{
	uint64_t now_ns = clock_monotonic_ns();
	counters_take(&run->counters, run->totals);
	read_jvms(run);
	figure_add(&run->totals->elapsed_ns, (double)(now_ns - run->taken_ns));
	run->taken_ns = now_ns;
	if (!run->plan->interval_ns)
		return;
	run->plan->show(run->plan->context, run->totals, now_ns - run->start_ns);
	stat_totals_clear(run->totals);
	run->jvms.parts++;
}

static void count_to_end(struct run *run)
{
	uint64_t duration_ns = run->recording->timing.duration_ns;
	uint64_t interval_ns = run->plan->interval_ns, pause_ns = MIN_PAUSE_NS;
	uint64_t end_ns = duration_ns ? run->start_ns + duration_ns : UINT64_MAX;
	uint64_t show_ns = interval_ns ? run->start_ns + interval_ns : UINT64_MAX;
	for (;;) {
		await_until(run, MIN(MIN(end_ns, show_ns), clock_monotonic_ns() + pause_ns));
		uint64_t now_ns = clock_monotonic_ns();
		if (now_ns >= end_ns || is_over(run))
			break;
		if (now_ns >= show_ns) {
			take(run);
			show_ns += ((now_ns - show_ns) / interval_ns + 1) * interval_ns;
			continue;
		}
		uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
		read_jvms(run);
		uint64_t work_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
		pause_ns = MAX(MIN_PAUSE_NS, work_ns * PAUSE_PER_WORK);
	}
	take(run);
}

static double ns_between(struct timeval from, struct timeval to)
{
	return (double)(to.tv_sec - from.tv_sec) * 1e9 + (double)(to.tv_usec - from.tv_usec) * 1e3;
}

struct error *stat_run(struct recording *recording, const struct stat_plan *plan,
		       struct stat_totals *totals)
{
	CLEANUP(run_clear) struct run run = {recording, plan, totals};
	const struct target *target = &recording->options.target;
	struct rusage before, after;
	getrusage(RUSAGE_CHILDREN, &before);
	struct error *err =
		counters_choose(&run.counters, &plan->events, plan->detailed, target->all);
	err = err ?: recording_watch_signals(recording);
	if (!err && recording->timing.delay_ns)
		err = await_delay(&run);
	err = err ?: start_counting(&run);
	if (!err && recording->launch.pid && !recording->launch.released)
		err = launch_release(&recording->launch);
	if (err)
		return err;
	count_to_end(&run);
	if (target->awaits_exec && recording->launch.ended && !recording->timing.delay_ns) {
		getrusage(RUSAGE_CHILDREN, &after);
		figure_add(&totals->user_ns, ns_between(before.ru_utime, after.ru_utime));
		figure_add(&totals->system_ns, ns_between(before.ru_stime, after.ru_stime));
	}
	return NULL;
}
