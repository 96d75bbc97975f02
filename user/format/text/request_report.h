// Declares the pieces of the text report on requests, which requests.c puts together on the thread
// that writes the output.
#pragma once

#include "format/text/sections.h"
#include "profile/analysis/slow_requests.h"

// Whether the view drops samples of requests, and not whole requests.
static inline bool request_view_drops_samples(const struct view *view)
{
	return view->include.count || view->exclude.count || view->states || view->ttsp;
}

struct request_writer {
	const struct slow_requests *report;
	const struct view *view;
	FILE *out;
};

// What a request was doing in this part, as in "waiting for 10.0.0.7:5432 in Stock.ask".
// `held` is the part that names the holder of the lock, and may be the same one.
void request_write_part(const struct request_writer *writer, const struct request_part *part,
			const struct request_part *held);
// The same for a cause, with its service if the profile has several.
void request_write_cause(const struct request_writer *writer, const struct cause *cause);
// The state, or "pause"; "" for time that nothing explains.
const char *request_part_state(const struct request_part *part);

#define REQUEST_MAX_FINDINGS 3

// The causes that the verdict names, in its order. Returns their number.
size_t request_list_findings(const struct slow_requests *report,
			     const struct cause *ret[REQUEST_MAX_FINDINGS]);

// The line that says how many requests there were, and how many of them slow.
void request_write_counts(const struct request_writer *writer);
// A paragraph for each thing that the report cannot know.
void request_write_gaps(const struct request_writer *writer);

// The first paragraph: the causes and the evidence for them, or why there is none.
void request_write_verdict(const struct request_writer *writer);
