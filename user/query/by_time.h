// Reads what --by time shows of a store: the samples with the times of their rows, and for each row
// its recorded time, requests and pauses. `smolder query` calls it, and any thread may.
#pragma once

#include "profile/analysis/time_rows.h"
#include "query/query.h"

// Zero-initialise it.
struct time_report {
	struct profile *profile; // the selected samples
	struct view view;	 // what is left to apply; it borrows from the query
	struct time_rows rows;
};

// With a step of 0, it chooses a step that is no shorter than the store's windows.
MUST_CHECK struct error *query_by_time(struct store *store, const struct query *query,
				       uint64_t step_ns, struct time_report *ret);
void time_report_clear(struct time_report *report);
#define cleanup_time_report_clear time_report_clear
