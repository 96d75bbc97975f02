#include "stat/counters.h"

#include "base/alloc.h"
#include "base/text.h"
#include "capture/events/encoding.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#define USUAL \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"
#define DETAILED "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses"
#define MAX_COUNTERS 256

static struct error *encode(const char *name, struct perf_event_attr *attr)
{
	*attr = (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE};
	if (text_equals(name, "cpu-clock") || text_equals(name, "task-clock")) {
		attr->config = *name == 'c' ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_TASK_CLOCK;
		return NULL;
	}
	if (*name && counter_encode(name, attr, &(const char *){NULL})) {
		attr->sample_period = 0;
		return NULL;
	}
	if (!tracepoint_is_named(name))
		return error_hint(error_usage("stat cannot count '%s'", name),
				  "it counts task-clock, the counters of `smolder list`, and "
				  "tracepoints by their whole names; `smolder -e %s` may record it",
				  name);
	uint64_t id = 0;
	struct error *err = tracepoint_find(name, &id);
	*attr = (struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT, .config = id};
	return err;
}

// A name may end in perf's :u or :k, for one mode alone.
static struct error *add_counter(struct counters *counters, const char *name, bool was_named)
{
	if (counters->list.count == MAX_COUNTERS)
		return error_usage("stat counts at most %d events", MAX_COUNTERS);
	bool user = text_ends_with(name, ":u"), kernel = text_ends_with(name, ":k");
	CLEANUP(free) char *bare = xstrndup(name, strlen(name) - (user || kernel ? 2 : 0));
	struct open_counter counter = {.was_named = was_named};
	struct error *err = encode(bare, &counter.attr);
	if (err)
		return err;
	counter.attr.exclude_user |= kernel;
	counter.attr.exclude_kernel |= user;
	counter.attr.exclude_hv |= user || kernel;
	counter.name = xstrdup(name);
	VEC_PUSH(&counters->list, counter);
	return NULL;
}

static struct error *add_list(struct counters *counters, const char *list, bool was_named)
{
	CLEANUP(free) char *copy = xstrdup(list);
	struct error *err = NULL;
	for (char *rest = copy, *name; !err && (name = strsep(&rest, ","));)
		err = add_counter(counters, name, was_named);
	return err;
}

struct error *counters_choose(struct counters *counters, const struct string_vec *lists,
			      bool detailed, bool of_cpus)
{
	struct error *err = NULL;
	if (!lists->count)
		err = add_list(counters, of_cpus ? "cpu-clock," USUAL : "task-clock," USUAL, false);
	VEC_FOREACH(list, lists)
		err = err ?: add_list(counters, *list, true);
	return err || !detailed ? err : add_list(counters, DETAILED, false);
}

// A thread that has ended since it was listed is no failure.
static struct error *open_counter(struct open_counter *counter, const struct counted *counted)
{
	if (!counted->tids.count)
		return perf_event_open_all(&counter->attr, &counter->fds);
	VEC_FOREACH(tid, &counted->tids) {
		int fd = perf_event_open_one(&counter->attr, *tid, -1);
		if (fd >= 0)
			VEC_PUSH(&counter->fds, fd);
		else if (errno != ESRCH)
			return perf_event_explain(errno);
	}
	return NULL;
}

static struct error *open_as_allowed(struct counters *counters, struct open_counter *counter,
				     const struct counted *counted)
{
	struct error *err = open_counter(counter, counted);
	if (err && err->errnum == EACCES && !counter->fds.count && !counter->attr.exclude_kernel &&
	    !counter->attr.exclude_user) {
		error_destroy(err);
		counters->lacks_kernel = true;
		counter->attr.exclude_kernel = counter->attr.exclude_hv = 1;
		CLEANUP(free) char *name = counter->name;
		counter->name = xasprintf("%s:u", name);
		err = open_counter(counter, counted);
	}
	counter->is_supported = !err;
	if (!err)
		return NULL;
	if (err->errnum == ENOENT || err->errnum == EOPNOTSUPP || err->errnum == ENODEV ||
	    err->errnum == EINVAL) {
		error_destroy(err);
		return NULL;
	}
	if (err->errnum == EMFILE)
		return error_hint(err, "each event needs a descriptor for each thread; name fewer "
				       "events with -e, or raise `ulimit -Hn`");
	return err;
}

struct error *counters_start(struct counters *counters, const struct counted *counted)
{
	struct rlimit files;
	if (!counted->from_exec && getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
	VEC_FOREACH(counter, &counters->list) {
		counter->attr.read_format =
			PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		counter->attr.disabled = 1;
		counter->attr.inherit = counted->inherits;
		counter->attr.enable_on_exec = counted->from_exec;
		struct error *err = open_as_allowed(counters, counter, counted);
		if (err)
			return err;
	}
	VEC_FOREACH(counter, &counters->list)
		for (size_t i = 0; !counted->from_exec && i < counter->fds.count; i++)
			ioctl(counter->fds.items[i], PERF_EVENT_IOC_ENABLE, 0);
	return NULL;
}

static struct counter_reading take_reading(struct open_counter *counter)
{
	struct counter_reading sum = {0}, before = counter->taken;
	VEC_FOREACH(fd, &counter->fds) {
		struct counter_reading part;
		if (read(*fd, &part, sizeof(part)) != sizeof(part))
			continue;
		sum.value += part.value;
		sum.enabled_ns += part.enabled_ns;
		sum.running_ns += part.running_ns;
	}
	counter->taken = sum;
	return (struct counter_reading){sum.value - before.value,
					sum.enabled_ns - before.enabled_ns,
					sum.running_ns - before.running_ns};
}

void counters_take(struct counters *counters, struct stat_totals *totals)
{
	for (size_t i = 0; i < counters->list.count; i++) {
		struct open_counter *counter = &counters->list.items[i];
		if (i == totals->counters.count)
			VEC_PUSH(&totals->counters,
				 {intern_string(&totals->names, counter->name), counter->attr,
				  counter->is_supported, counter->was_named});
		if (counter->is_supported)
			counter_total_add(&totals->counters.items[i], take_reading(counter));
		else
			intern_string(&totals->notes,
				      "Some counters are missing, because this machine does not "
				      "expose them (virtual machines seldom do).");
	}
	if (counters->lacks_kernel)
		intern_string(&totals->notes,
			      "Without root, only user mode is counted (:u), where no switches or "
			      "migrations happen. The clock counts both modes.");
}

void counters_clear(struct counters *counters)
{
	VEC_FOREACH(counter, &counters->list) {
		fd_vec_close(&counter->fds);
		free(counter->name);
	}
	VEC_FREE(&counters->list);
}
