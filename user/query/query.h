// What `smolder query` and the HTTP API ask of a store, in the user's terms.
#pragma once

#include "format/format.h"
#include "profile/view/time_range.h"
#include "store/store.h"

// Zero-initialised asks for the CPU samples of all time. The strings are borrowed.
struct query {
	struct view view;   // the store applies its `from`, `to` and `where`
	const char *events; // A,B; or NULL for cpu, or else the first that the range holds
	const char *by;	    // a label to group by
	uint64_t deadline_ns;
	size_t max_memory;

	bool wants_times, wants_all_labels; // see query_add_format
};

static inline void cleanup_query_clear(struct query *question)
{
	view_clear(&question->view);
}

// Has the answer hold what this format can show.
void query_add_format(struct query *question, const struct format *format);

// The query for the question's range, conditions and limits, of all events. It borrows from the
// question. `ret_span` is the part of the range for which the store has windows, or zeros.
MUST_CHECK struct error *query_for_store(struct store *store, const struct query *question,
					 struct store_query *ret, struct time_range *ret_span);

// The selected samples, and the view that is left to apply to them, which borrows from the
// question. With `by`, that label's value is the root frame. If there are no samples, the error
// says why, with ENODATA.
MUST_CHECK struct error *query_answer(struct store *store, const struct query *question,
				      struct profile **ret, struct view *ret_view);

// The event that a question about one event means, or NULL if the profile has none such.
const struct event *query_pick_event(const struct query *question, const struct profile *profile);

// The error for a question that selects nothing.
ERROR_MAKER struct error *query_explain_nothing(struct store *store, const struct query *question);
