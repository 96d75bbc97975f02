// The view options, which mean the same on every command and in the HTTP API: which samples to
// show, and how to spell and group their stacks.
#pragma once

#include "base/error.h"
#include "profile/profile.h"

// Zero-initialised shows everything as it is. The strings are borrowed.
struct view {
	// Selection
	struct string_vec include, exclude; // -I, -X
	struct string_vec where;	    // KEY=VALUE, KEY!=VALUE, KEY=~REGEX
	const char *states;		    // A,B
	const char *from, *to;
	struct string_vec idle_frames, busy_frames;
	bool idle;
	// Grouping
	bool threads, pools, classify, java_only, reverse;
	// Spelling
	bool simple, dot, signatures, annotate, lines;
	// Drawing
	bool inverted, total;
	const char *title;
	double min_width_percent;
};

// Sets the option with this long name ("threads", "where"), and checks its value, which is NULL
// for a flag. Returns a usage error.
MUST_CHECK struct error *view_set(struct view *view, const char *name, const char *value);
void view_clear(struct view *view);
#define cleanup_view_clear view_clear

// A new profile with the selected samples, grouped and spelled as the view asks. Idle samples
// stay, labelled: hiding them is up to the output.
MUST_CHECK struct error *view_apply(const struct view *view, const struct profile *profile,
				    struct profile **ret);
