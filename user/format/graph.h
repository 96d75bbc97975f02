// Describes a flame graph, of one profile or of the difference between two. The SVG and HTML
// writers share it, on the thread that writes the output.
#pragma once

#include "profile/analysis/diff.h"

// Both profiles are as format_apply_view gave them for the format.
struct graph {
	const struct profile *profile;
	const struct profile *baseline; // NULL, or the earlier profile to compare with
	bool absolute;			// compare values instead of shares
	const struct view *view;
	const struct profile *with_fast_requests; // the profile before --slower-than, or NULL
};

// A query of a store sets these. The first is what graph_describe_view gives for its conditions.
// The second is followed by the name of a level, and holds a reply of /api/v1/timeline.
#define PROPERTY_SELECTION "selection"
#define PROPERTY_COURSE "course of "

// The first event only, as a picture that needs no script to be read.
void graph_write_svg(const struct graph *graph, FILE *out);
// The whole viewer in one file.
void graph_write_html(const struct graph *graph, FILE *out);

// Writes the graph of a comparison with one of those two. `reverse` turns its stacks around first.
MUST_CHECK struct error *graph_write_diff(const struct diff *diff, const struct view *view,
					  bool reverse,
					  void (*write)(const struct graph *graph, FILE *out),
					  FILE *out);

// --title, or else what was profiled, and which event if `event` is not NULL. The caller frees it.
char *graph_title(const struct graph *graph, const char *event);
// The options that leave out samples or frames, as they are typed; or "". The caller frees it.
char *graph_describe_view(const struct view *view);
// The same for the graph's view, and for the query that gave its profile.
char *graph_describe_filters(const struct graph *graph);
// Whether the root is at the top: --reverse and --inverted each turn the graph over.
bool graph_hangs(const struct graph *graph);
