#include "runtime/hotspot/objects/reader.h"

#include "base/units.h"
#include "heap/retained.h"
#include "runtime/hotspot/objects/census.h"
#include "runtime/hotspot/objects/references.h"
#include "runtime/hotspot/open.h"

#include <errno.h>

// A doubtful amount is not worth a warning if it is below one in this many bytes.
#define NEGLIGIBLE 200
#define NEGLIGIBLE_ON_STACKS 20

struct task {
	struct walker *walker;
	struct profile *profile;
	struct sample sample;
};

static double percent(uint64_t part, uint64_t whole)
{
	return 100.0 * (double)MIN(part, whole) / (double)MAX(whole, 1);
}

static void warn_of_census(const struct task *task, const struct walk_report *report)
{
	const struct collector_type *collector = walker_spaces(task->walker)->collector;
	uint64_t doubt = MIN(report->disturbed + report->unknown, report->bytes);
	if (report->disturbed)
		profile_warn(
			task->profile,
			"`heap` may be off by up to %s (%.1f%%): the JVM collected too often or "
			"for too long to be read between two collections",
			size_format(doubt).text, percent(doubt, report->bytes));
	else if (collector->inexactness)
		profile_warn(
			task->profile,
			"`heap` is approximate, because %s %s; %s (%.1f%%) could not be read as "
			"objects",
			collector->name, collector->inexactness, size_format(doubt).text,
			percent(doubt, report->bytes));
	else if (doubt > report->bytes / NEGLIGIBLE)
		profile_warn(
			task->profile,
			"`heap` lacks %s (%.1f%%) that could not be read as objects: they were "
			"just being allocated, or their classes have been unloaded",
			size_format(doubt).text, percent(doubt, report->bytes));
}

static void warn_of_graph(const struct task *task, const struct walk_report *report,
			  const struct retained_totals *totals)
{
	const struct collector_type *collector = walker_spaces(task->walker)->collector;
	uint64_t unreached = report->bytes - MIN(totals->bytes, report->bytes);
	if (report->disturbed)
		profile_warn(
			task->profile,
			"`retained` may lack up to %s, and have %s under wrong paths: the JVM "
			"collected too often or for too long to be read between two collections",
			size_format(unreached).text,
			size_format(MIN(report->disturbed, totals->bytes)).text);
	else if (collector->inexactness)
		profile_warn(task->profile,
			     "`retained` is approximate, because %s %s; no path was found to %s, "
			     "which counts as garbage",
			     collector->name, collector->inexactness, size_format(unreached).text);
	if (totals->stack_bytes > totals->bytes / NEGLIGIBLE_ON_STACKS)
		profile_warn(task->profile,
			     "some of the %s under [stack] may be garbage: any word on a thread's "
			     "stack that is the address of an object counts as a reference",
			     size_format(totals->stack_bytes).text);
}

// A JVM that has gone reads as zeros, which would pass for a smaller heap.
static struct error *check_report(const struct task *task, const struct walk_report *report)
{
	const struct hotspot *jvm = walker_spaces(task->walker)->jvm;
	if (!hotspot_read(jvm, 0, hotspot_layout(jvm)->java_heap))
		return error_errno(ESRCH, "it exited while it was read");
	if (report->unknown >= report->bytes)
		return error_create("no object was found in it");
	return NULL;
}

static struct error *read_retained(const struct task *task, const struct census *census,
				   const struct budget *budget)
{
	struct graph_size size = census_graph_size(census, walker_klasses(task->walker));
	if (!budget_allows(budget, size))
		return budget_refuse(budget, size);
	CLEANUP(graph_destroy) struct graph *graph = graph_create(budget);
	graph_reserve(graph, size);
	struct walk_report report;
	if (!references_read(task->walker, graph, &report))
		return budget_refuse(budget, size);
	struct error *err = check_report(task, &report);
	if (err)
		return err;
	struct retained_totals totals;
	if (!retained_write(graph, task->sample, task->profile, &totals))
		return budget_refuse(budget, size);
	warn_of_graph(task, &report, &totals);
	return NULL;
}

struct error *objects_read(struct heap *heap, const struct level_request *request,
			   struct profile *profile)
{
	CLEANUP(walker_destroy) struct walker *walker = NULL;
	struct budget budget;
	struct error *err =
		budget_find(request->limits.memory_bytes, &budget) ?: walker_create(heap, &walker);
	if (err)
		return err;
	struct task task = {
		walker, profile, {.time_ns = request->time_ns, .labels = request->labels}};
	// The census comes first even if it is not wanted, because it tells what the graph needs.
	CLEANUP(census_clear) struct census census;
	census_take(walker, &census);
	err = check_report(&task, &census.report);
	if (err)
		return err;
	if (request->events & LEVEL_BIT(EVENT_RETAINED))
		err = read_retained(&task, &census, &budget);
	if (err || request->events & LEVEL_BIT(EVENT_HEAP)) {
		census_write(&census, task.sample, profile);
		warn_of_census(&task, &census.report);
	}
	profile_warn_of(profile, err);
	return NULL;
}

static struct error *read_process(const struct level_request *request, struct profile *profile)
{
	CLEANUP(hotspot_destroy) struct hotspot *jvm = NULL;
	CLEANUP(heap_destroy) struct heap *heap = NULL;
	struct error *err = jvm_open(request->pid, &jvm);
	if (err)
		return err;
	err = heap_open(jvm, &heap) ?: objects_read(heap, request, profile);
	if (!err || err->usage)
		return err;
	if (!err->errnum)
		err = error_hint(err,
				 "take a heap dump with `jcmd %d GC.heap_dump FILE`, which stops "
				 "the JVM, and read it with `smolder convert FILE`",
				 request->pid);
	return error_wrap(err, "cannot read the heap of process %d", request->pid);
}

const struct level_reader objects_reader = {
	.events = LEVEL_BIT(EVENT_HEAP) | LEVEL_BIT(EVENT_RETAINED),
	.read = read_process,
};
