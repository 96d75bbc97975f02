#include "query/by_time.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "query/breakdown.h"
#include "query/explain.h"

#include <inttypes.h>
#include <string.h>

void time_report_clear(struct time_report *report)
{
	profile_destroy(report->profile);
	time_rows_clear(&report->rows);
}

static char *format_unix(uint64_t time_ns)
{
	return xasprintf("@%" PRIu64 ".%09" PRIu64, (uint64_t)(time_ns / NS_PER_S),
			 (uint64_t)(time_ns % NS_PER_S));
}

// The query names one event, or none.
static struct error *add_recorded_times(struct store *store, const struct query *query,
					uint64_t step_ns, struct time_rows *rows)
{
	CLEANUP(breakdown_clear) struct breakdown breakdown = {0};
	struct error *err = breakdown_by_time(store, query, step_ns, &breakdown);
	if (!err && !rows->of_windows)
		err = time_rows_lay_out(rows, breakdown.start_ns, step_ns, breakdown.buckets);
	if (err)
		return err;
	rows->of_windows = true;
	CLEANUP(free) uint64_t *times_ns = xcalloc(rows->list.count, sizeof(*times_ns));
	running_time_group(&breakdown.time, NULL, NULL);
	running_time_by_bucket(&breakdown.time, NULL, rows->start_ns, step_ns, rows->list.count,
			       times_ns);
	time_rows_add_recorded(rows, query->events, times_ns);
	return NULL;
}

static struct error *read_recorded_times(struct store *store, struct query query, uint64_t step_ns,
					 struct time_rows *rows)
{
	CLEANUP(free) char *events = query.events ? xstrdup(query.events) : NULL;
	char *rest = events;
	query.view.slower_than = NULL;
	struct error *err;
	do {
		query.events = strsep(&rest, ",");
		err = add_recorded_times(store, &query, step_ns, rows);
	} while (!err && rest);
	return err;
}

// A store adds up the distributions of all windows that a query selects, so each row needs a query.
static struct error *read_requests_and_pauses(struct store *store, struct store_query sums,
					      struct time_rows *rows)
{
	sums.without_stacks = true;
	sums.details = 1U << DETAIL_ENDPOINTS | 1U << DETAIL_PAUSES;
	for (size_t i = 0; i < rows->list.count; i++) {
		if (!rows->list.items[i].recorded_ns)
			continue;
		struct store_query row = sums;
		row.from_ns = MAX(sums.from_ns, rows->start_ns + i * rows->step_ns);
		row.to_ns = MIN(sums.to_ns, rows->start_ns + (i + 1) * rows->step_ns);
		CLEANUP(profile_destroy) struct profile *windows = NULL;
		struct error *err = store_query(store, &row, &windows);
		if (err)
			return err;
		time_rows_add_windows(rows, i, windows);
	}
	return NULL;
}

struct error *query_by_time(struct store *store, const struct query *query, uint64_t step_ns,
			    struct time_report *ret)
{
	if (step_ns % NS_PER_S)
		return error_usage("a store keeps whole windows, so the step must be a whole "
				   "number of seconds");
	struct store_query sums;
	struct time_range span;
	struct error *err = query_for_store(store, query, &sums, &span);
	if (err || !span.to_ns)
		return err ?: explain_empty(store, query);
	err = step_ns ? NULL : breakdown_choose_step(store, span, USUAL_TIME_ROWS, &step_ns);
	if (err)
		return err;

	// All reads must see the same windows, while the clock runs and an agent writes.
	struct query fixed = *query;
	CLEANUP(free) char *from = format_unix(span.from_ns);
	CLEANUP(free) char *to = format_unix(span.to_ns);
	fixed.view.from = from;
	fixed.view.to = to;
	fixed.step_ns = step_ns;
	fixed.wants_tables = false;
	fixed.wants_rates = true;
	sums.to_ns = span.to_ns;

	CLEANUP(profile_destroy) struct profile *samples = NULL;
	err = read_recorded_times(store, fixed, step_ns, &ret->rows);
	err = err ?: query_profile(store, &fixed, &samples, &ret->view);
	if (err)
		return err;
	if (query->view.slower_than)
		profile_warn(samples, "--slower-than selects only samples; the columns about "
				      "requests still count every request");
	struct view selection = view_only_selection(&ret->view);
	return view_apply(&selection, samples, &ret->profile)
		       ?: read_requests_and_pauses(store, sums, &ret->rows);
}
