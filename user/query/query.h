// Describes one selection over a store in the user's terms, and reads its samples as a profile.
// `smolder query` and the HTTP API both call this folder. It keeps no state, so any thread may run
// a query.
#pragma once

#include "format/format.h"
#include "profile/analysis/charge.h"
#include "profile/view/time_range.h"
#include "store/store.h"

// Zero-initialised asks for the CPU samples of all time. The strings are borrowed.
struct query {
	struct view view;   // the store applies its `from`, `to` and `where`
	const char *events; // A,B; or NULL: see query_event_names
	const char *by;	    // a label to group by
	uint64_t step_ns;   // of the samples' times, or 0 to leave that to the formats
	bool for_each_host; // a level is averaged over the hosts, and not added
	enum charge charge; // unchosen, the leaf in fleet_top and the application in fleet_outliers
	uint64_t deadline_ns;
	size_t max_memory;
	// Collects what the reader of any result must know: damaged windows, labels that the query
	// names but few or no samples have, and slow requests that were not kept. It may be NULL.
	struct intern *warnings;

	// See query_add_format.
	bool wants_times, wants_all_labels, wants_tables, wants_jfr, wants_viewer, wants_rates;
	bool skips_waits; // of the tables, the distributions of waits are not needed
};

static inline void cleanup_query_clear(struct query *query)
{
	view_clear(&query->view);
}

// Makes the result hold what this format can show.
void query_add_format(struct query *query, const struct format *format);

// What to ask the store for the query's range, conditions and limits, over all events. It borrows
// from the query. `ret_span` is the part of the range for which the store has windows, or zeros.
MUST_CHECK struct error *query_for_store(struct store *store, const struct query *query,
					 struct store_query *ret, struct time_range *ret_span);

// The selected samples, and the view that is left to apply to them, which borrows from the
// query. With `by`, that label's value is the root frame. If there are no samples, the error
// says why, with ENODATA.
MUST_CHECK struct error *query_profile(struct store *store, const struct query *query,
				       struct profile **ret, struct view *ret_view);

// The event that a query about one event means, or NULL if the profile has none such.
const struct event *query_pick_event(const struct query *query, const struct profile *profile);

// The events that the query names. The default is cpu, but wall for a question about requests. If
// the range lacks the default, results have the first event that it holds.
const char *query_event_names(const struct query *query);

// Reads the sums, and adds the warnings about damaged windows and contexts to the query's.
MUST_CHECK struct error *query_read(struct store *store, const struct query *query,
				    const struct store_query *sums, struct profile **ret);

// The events and times of the query's range, whatever its conditions; with `with_labels`, its
// labels and contexts too.
MUST_CHECK struct error *query_overview(struct store *store, const struct query *query,
					bool with_labels, struct profile **ret);

// Whether a sample that the store has returned has this label.
bool query_result_has_label(const struct profile *profile, const char *key);

// Rounds a long step to whole ten minutes, hours or days, so that a store can use its roll-ups.
uint64_t query_align_step_ns(uint64_t step_ns);
