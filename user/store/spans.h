// Builds the result of a query for spans, which says when the selected samples' windows were
// recorded, so that rates can be computed. The back ends call it on the thread that queries.
//
// Each sample of the result is one span: it starts at its time and lasts for its weight. Spans may
// overlap, and come in any order.
#pragma once

#include "base/map.h"
#include "store/store.h"

// The spans of this event cover the windows in which their labels have a selected sample. Labels
// with a pid stand for a process, whose span also covers the time between its windows.
#define SPANS_OF_LABELS "labels"
// The spans of this event cover all windows of the range. With a resolution in the query, each is
// made of windows that start in one bucket.
#define SPANS_OF_WINDOWS "windows"

// Zero-initialise it, and use it for one result. It may be cleared at any time.
struct spans {
	struct map latest; // for each label set, the index of its latest span in the result
};

void spans_add_labels(struct spans *spans, struct profile *result, uint32_t labels,
		      uint64_t start_ns, uint64_t end_ns);
void spans_add_window(struct spans *spans, struct profile *result, uint64_t resolution_ns,
		      uint64_t start_ns, uint64_t end_ns);
void spans_clear(struct spans *spans);
#define cleanup_spans_clear spans_clear
