// Decides which samples a view keeps, and which of them are idle. view_apply calls it, from any
// thread; one selection belongs to one thread at a time.
#pragma once

#include "profile/view/time_range.h"
#include "profile/view/view.h"

struct selection;

// The view and the profile must outlive the selection.
MUST_CHECK struct error *selection_create(const struct view *view, const struct profile *profile,
					  struct selection **ret);
void selection_destroy(struct selection *selection);
DEFINE_CLEANUP(selection_destroy, struct selection *)

// Whether the sample is selected. A wait that crosses an edge of the time range is cut there.
bool selection_keeps(struct selection *selection, struct sample *sample);
// Call the next functions after the last sample. A request is counted if it starts in the time
// range, and if its own labels or the labels of one of its samples meet the conditions.
bool selection_counts_request(struct selection *selection, const struct request *request);
bool selection_is_slow_enough(const struct selection *selection, const struct request *request);
// Whether the selection, apart from --slower-than, may take only some of the requests of an
// endpoint.
bool selection_splits_endpoints(const struct selection *selection);
// A distribution of waits is dropped when the view takes only some of its waits.
bool selection_keeps_distribution(struct selection *selection, const struct distribution *row);
// A pause stops the whole process, so a condition applies only if the pause has that condition's
// label.
bool selection_keeps_pause(const struct selection *selection, const struct pause *pause);

// Call this last. It fails if a condition could not be decided.
MUST_CHECK struct error *selection_check(const struct selection *selection);

enum idleness {
	IDLE_AS_LABELLED,
	IDLE_BY_FRAME,
	BUSY_BY_FRAME
};

// Returns what --idle-frame and --busy-frame say about the sample.
enum idleness selection_idleness(struct selection *selection, const struct sample *sample);

// Returns the part of the profile's window that is selected.
struct time_range selection_window(const struct selection *selection);
