#include "record/busy_children.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/units.h"
#include "proc/descendants.h"
#include "record/target.h"

// Rounding to clock ticks can add up to two ticks, so less CPU time than this proves nothing.
#define MIN_BUSY_NS (30 * NS_PER_MS)
// The target has hardly run if its children have used this many times its CPU time.
#define MIN_RATIO 20
#define MAX_LISTED 16

static bool is_target(const struct busy_children *watch, pid_t pid)
{
	VEC_FOREACH(target, &watch->targets)
		if (target->pid == pid)
			return true;
	return false;
}

// A child counts with its own short-lived children, as make does with its compilers.
static uint64_t child_cpu_ns(pid_t pid)
{
	struct process_times times = process_read_times(pid);
	return times.own_ns + times.reaped_ns;
}

static uint64_t target_cpu_ns(pid_t pid)
{
	return process_read_times(pid).own_ns;
}

void busy_children_watch(struct busy_children *watch, const struct target *target)
{
	if (target->all || target->name || target->cgroup || target->pod || target->awaits_exec)
		return;
	struct process_status process;
	CLEANUP(vec_free) struct pid_vec descendants = {0};
	VEC_FOREACH(pid, &target->pids) {
		if (error_discard(process_read(*pid, &process)) ||
		    is_target(watch, process.leader) ||
		    error_discard(process_read(process.leader, &process)))
			continue;
		VEC_PUSH(&watch->targets, {process.pid, process.parent, process.start_ticks,
					   target_cpu_ns(process.pid)});
		process_list_descendants(process.pid, &descendants);
	}
	// Smolder itself descends from the shell in `smolder $$`.
	CLEANUP(map_clear) struct map seen = {0};
	VEC_FOREACH(pid, &descendants)
		if (*pid != getpid() && !is_target(watch, *pid) &&
		    !map_insert(&seen, *pid)->number++ &&
		    !error_discard(process_read(*pid, &process)))
			VEC_PUSH(&watch->children,
				 {*pid, process.parent, process.start_ticks, child_cpu_ns(*pid)});
}

static bool still_exists(const struct watched_process *watched)
{
	struct process_status process;
	return !error_discard(process_read(watched->pid, &process)) &&
	       process.start_ticks == watched->start_ticks;
}

struct usage {
	pid_t pid;
	uint64_t cpu_ns;
};

DEFINE_VEC(usage_vec, struct usage)

static int compare_busiest_first(const void *a, const void *b)
{
	return COMPARE(((const struct usage *)b)->cpu_ns, ((const struct usage *)a)->cpu_ns);
}

static struct error *describe(const struct busy_children *watch, const struct usage_vec *busy,
			      uint64_t busy_ns)
{
	CLEANUP(free) char *pids = NULL;
	size_t size;
	FILE *out = open_memstream(&pids, &size);
	VEC_FOREACH(target, &watch->targets)
		fprintf(out, "%s%d", target == watch->targets.items ? "" : ",", target->pid);
	for (size_t i = 0; i < MIN(busy->count, MAX_LISTED); i++)
		fprintf(out, ",%d", busy->items[i].pid);
	fclose(out);
	CLEANUP(free) char *busiest = target_describe_process(busy->items[0].pid);
	CLEANUP(free)
	char *others = busy->count > 1 ? xasprintf(" and %zu more", busy->count - 1) : NULL;
	return error_hint(error_create("children that the target already had are not recorded, and "
				       "%s%s used %s of CPU",
				       busiest, others ?: "", duration_format(busy_ns).text),
			  "include %s with `-p %s`, or select them with --name or --cgroup",
			  busy->count > MAX_LISTED ? "the busiest" : "them", pids);
}

// Returns the sum of their CPU times since the watch began.
static uint64_t find_busy(const struct busy_children *watch, struct usage_vec *busy)
{
	// When a process is reaped, the CPU time that it had before the watch passes to its parent
	// too.
	CLEANUP(map_clear) struct map inherited_ns = {0};
	uint64_t sum_ns = 0;
	for (size_t i = watch->children.count; i--;) {
		const struct watched_process *child = &watch->children.items[i];
		uint64_t before_ns = child->cpu_ns + map_insert(&inherited_ns, child->pid)->number;
		uint64_t now_ns = child_cpu_ns(child->pid);
		if (now_ns == before_ns)
			continue;
		if (!still_exists(child)) {
			map_insert(&inherited_ns, child->parent)->number += before_ns;
		} else if (now_ns >= before_ns + MIN_BUSY_NS) {
			VEC_PUSH(busy, {child->pid, now_ns - before_ns});
			sum_ns += now_ns - before_ns;
		}
	}
	return sum_ns;
}

struct error *busy_children_check(const struct busy_children *watch)
{
	CLEANUP(vec_free) struct usage_vec busy = {0};
	uint64_t busy_ns = find_busy(watch, &busy), target_ns = 0;
	if (!busy.count)
		return NULL;
	VEC_FOREACH(target, &watch->targets) {
		uint64_t now_ns = target_cpu_ns(target->pid);
		// A target that has exited may have been busy until then.
		if (!still_exists(target))
			return NULL;
		target_ns += now_ns - target->cpu_ns;
	}
	if (target_ns * MIN_RATIO > busy_ns)
		return NULL;
	VEC_SORT(&busy, compare_busiest_first);
	return describe(watch, &busy, busy_ns);
}

void busy_children_clear(struct busy_children *watch)
{
	VEC_FREE(&watch->targets);
	VEC_FREE(&watch->children);
}
