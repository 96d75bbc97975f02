// Describes one selection over a store in the user's terms, and reads its samples as a profile.
// `smolder query` and the HTTP API both call this folder. It keeps no state, so any thread may run
// a query.
#pragma once

#include "format/format.h"
#include "profile/analysis/charge.h"
#include "profile/view/time_range.h"
#include "store/store.h"

// A zero-initialised query asks for the CPU samples of all time. The strings are borrowed.
struct query {
	struct view view;   // the store applies its `from`, `to` and `where`
	const char *events; // joined by commas; or NULL: see query_event_names
	const char *by;	    // a label to group by
	uint64_t step_ns;   // of the samples' times, or 0 to leave that to the formats
	bool for_each_host; // a level is averaged over the hosts instead of added up
	// If this is not set, fleet_top charges the leaf and fleet_outliers the application.
	enum charge charge;
	uint64_t deadline_ns;
	size_t max_memory;
	// Collects what the reader of any result must know: damaged windows, labels that the query
	// names but few or no samples have, and slow requests that were not kept. It may be NULL.
	struct intern *warnings;

	// query_add_format sets these.
	bool wants_times, wants_all_labels, wants_tables, wants_jfr, wants_viewer, wants_rates;
	bool skips_waits; // the tables need no distributions of waits
};

static inline void cleanup_query_clear(struct query *query)
{
	view_clear(&query->view);
}

// Makes the result hold what this format can show.
void query_add_format(struct query *query, const struct format *format);

// Makes the store's query for this query's range, conditions and limits, over all events. The
// result borrows from the query. `ret_span` is the part of the range for which the store has
// windows, or zeros.
MUST_CHECK struct error *query_for_store(struct store *store, const struct query *query,
					 struct store_query *ret, struct time_range *ret_span);

// Reads the selected samples, and gives the view that is left to apply to them, which borrows from
// the query. With `by`, that label's value is the root frame. If there are no samples, the error
// says why, with ENODATA.
MUST_CHECK struct error *query_profile(struct store *store, const struct query *query,
				       struct profile **ret, struct view *ret_view);

// Returns the profile's event that the query is about, or NULL if the profile lacks that event.
const struct event *query_pick_event(const struct query *query, const struct profile *profile);

// The events that the query names. The default is cpu, but wall for a question about requests. If
// the range lacks the default, results have the first event that it holds.
const char *query_event_names(const struct query *query);

// Reads the sums, and adds the warnings about damaged windows and contexts to the query's.
MUST_CHECK struct error *query_read(struct store *store, const struct query *query,
				    const struct store_query *sums, struct profile **ret);

// Reads the events and times of the query's range, ignoring its conditions. With `with_labels`, it
// reads the labels and contexts too.
MUST_CHECK struct error *query_overview(struct store *store, const struct query *query,
					bool with_labels, struct profile **ret);

// Whether a sample that the store has returned has this label.
bool query_result_has_label(const struct profile *profile, const char *key);

// Rounds a long step to whole ten minutes, hours or days, so that a store can use its roll-ups.
uint64_t query_align_step_ns(uint64_t step_ns);
