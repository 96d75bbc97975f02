// Declares the pieces of the text report on requests, which requests.c puts together on the thread
// that writes the output.
#pragma once

#include "format/text/sections.h"
#include "profile/analysis/slow_requests.h"

// Whether the view drops some samples of a request while it keeps the request.
static inline bool request_view_drops_samples(const struct view *view)
{
	return view->include.count || view->exclude.count || view->states || view->ttsp;
}

struct request_writer {
	const struct slow_requests *report;
	const struct view *view;
	FILE *out;
};

// Writes what a request was doing in this part, as in "waiting for 10.0.0.7:5432 in Stock.ask".
// `held` is the part that names the holder of the lock, and may be `part` itself.
void request_write_part(const struct request_writer *writer, const struct request_part *part,
			const struct request_part *held);
// Does the same for a cause, and names its service if the profile has several services.
void request_write_cause(const struct request_writer *writer, const struct cause *cause);
// Returns the name of the part's state, "pause" for a pause, or "" for unexplained time.
const char *request_part_state(const struct request_part *part);

#define REQUEST_MAX_FINDINGS 3

// Lists the causes that the verdict names, in the verdict's order, and returns how many there are.
size_t request_list_findings(const struct slow_requests *report,
			     const struct cause *ret[REQUEST_MAX_FINDINGS]);

// Writes the line that says how many requests there were, and how many of them were slow.
void request_write_counts(const struct request_writer *writer);
// Writes a paragraph for each thing that the report cannot know.
void request_write_gaps(const struct request_writer *writer);

// Writes the first paragraph, which gives the causes and their evidence, or says why no cause was
// found.
void request_write_verdict(const struct request_writer *writer);
