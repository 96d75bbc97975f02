#include "profile/view/view_tables.h"

#include "profile/model/distribution.h"
#include "profile/model/pause.h"
#include "profile/model/request.h"

// A distribution cannot be cut by time or by thread, so the selected rows are counted again.
static void recount(struct selection *selection, struct copier *copier)
{
	const struct profile *from = copier->from;
	uint64_t counted = 0;
	VEC_FOREACH(row, &from->distributions)
		counted += row->kind == DISTRIBUTION_REQUESTS ? row->histogram.count : 0;
	VEC_FOREACH(request, &from->requests) {
		if (!selection_counts_request(selection, request))
			continue;
		struct request copy = *request;
		copy.labels = copier_labels(copier, request->labels);
		profile_count_request(copier->to, &copy);
	}
	if (counted > from->requests.count)
		profile_set_property(copier->to, PROPERTY_ONLY_LISTED_REQUESTS, "true");
}

void view_tables_copy(struct selection *selection, struct copier *copier)
{
	const struct profile *from = copier->from;
	VEC_FOREACH(request, &from->requests)
		if (selection_counts_request(selection, request) &&
		    selection_is_slow_enough(selection, request))
			copier_request(copier, request);
	if (selection_splits_endpoints(selection))
		recount(selection, copier);
	else
		VEC_FOREACH(row, &from->distributions)
			if (row->kind == DISTRIBUTION_REQUESTS &&
			    selection_keeps_distribution(selection, row))
				copier_distribution(copier, row);
	VEC_FOREACH(pause, &from->pauses)
		if (selection_keeps_pause(selection, pause))
			copier_pause(copier, pause);
}
