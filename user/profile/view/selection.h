// Decides which samples a view keeps, and which of them are idle. view_apply calls it, from any
// thread; one selection belongs to one thread at a time.
#pragma once

#include "profile/view/time_range.h"
#include "profile/view/view.h"

struct selection;

// The view and the profile must outlive it.
MUST_CHECK struct error *selection_create(const struct view *view, const struct profile *profile,
					  struct selection **ret);
void selection_destroy(struct selection *selection);
DEFINE_CLEANUP(selection_destroy, struct selection *)

// Whether the sample is selected. A wait that crosses an edge of the time range is cut there.
bool selection_keeps(struct selection *selection, struct sample *sample);
// Call it after the last sample: it fails if a condition could not be decided.
MUST_CHECK struct error *selection_check(const struct selection *selection);

enum idleness {
	IDLE_AS_LABELLED,
	IDLE_BY_FRAME,
	BUSY_BY_FRAME
};

// What --idle-frame and --busy-frame say of the sample.
enum idleness selection_idleness(struct selection *selection, const struct sample *sample);

// The part of the profile's window that is selected.
struct time_range selection_window(const struct selection *selection);
