// Describes a flame graph, of one profile or of the difference between two. The SVG and HTML
// writers share it, on the thread that writes the output.
#pragma once

#include "profile/analysis/diff.h"

// Both profiles must be results of format_apply_view for the format that is being written.
struct graph {
	const struct profile *profile;
	const struct profile *baseline; // NULL, or the earlier profile to compare with
	bool absolute;			// compare values instead of shares
	const struct view *view;
	const struct profile *with_fast_requests; // the profile before --slower-than, or NULL
};

// A query of a store sets these properties. The first holds what graph_describe_view returns for
// the query's conditions. The key of the second ends in the name of a level, and its value is a
// reply of /api/v1/timeline.
#define PROPERTY_SELECTION "selection"
#define PROPERTY_COURSE "course of "

// Writes the first event as a picture that can be read without scripts.
void graph_write_svg(const struct graph *graph, FILE *out);
// Writes the whole viewer as one file.
void graph_write_html(const struct graph *graph, FILE *out);

// Writes the graph of a comparison with `write`, which is one of the two functions above. `reverse`
// turns the stacks around first.
MUST_CHECK struct error *graph_write_diff(const struct diff *diff, const struct view *view,
					  bool reverse,
					  void (*write)(const struct graph *graph, FILE *out),
					  FILE *out);

// Returns the text of --title, or else names what was profiled and, unless it is NULL, the event.
// The caller frees the title.
char *graph_title(const struct graph *graph, const char *event);
// Returns the options that leave out samples or frames, as a user would type them, or "". The
// caller frees the text.
char *graph_describe_view(const struct view *view);
// Does the same for the graph's view together with the query that gave its profile.
char *graph_describe_filters(const struct graph *graph);
// Whether the root is at the top: --reverse and --inverted each turn the graph over.
bool graph_hangs(const struct graph *graph);
