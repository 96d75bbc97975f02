// Holds the view options, which say which samples to show and how to spell and group their stacks.
// They mean the same on every command and in the HTTP API. Any thread may apply a view to a profile
// that no other thread is changing.
#pragma once

#include "base/error.h"
#include "profile/model/profile.h"

// A zero-initialised view shows everything as it is. The strings are borrowed.
struct view {
	// Selection
	struct string_vec include, exclude; // -I, -X
	struct string_vec where;	    // KEY=VALUE, KEY!=VALUE, KEY=~REGEX
	const char *states;		    // A,B
	const char *from, *to;
	const char *slower_than; // DURATION or pNN
	bool ttsp;
	struct string_vec idle_frames, busy_frames;
	bool idle;
	// Grouping
	bool threads, pools, peers, classify, java_only, reverse;
	uint32_t skip; // this many frames at the root of each stack are left out
	struct grouping {
		const char *label; // a root frame for each of its values
		bool time;	   // instead, `text` has a row for each step of time
		uint64_t step_ns;  // or 0 to choose one
	} by;
	bool merge_processes; // no root frame for each process; outputs set this, users cannot
	// Spelling
	bool simple, dot, signatures, annotate, lines, libraries;
	// Drawing
	bool inverted, total;
	const char *title;
	double min_width_percent;
	uint32_t top_methods, top_stacks; // how many a text report lists, or 0 for its default
};

// Sets the option with this long name ("threads", "where"). `value` is NULL for a flag. An unknown
// name or a bad value is a usage error.
MUST_CHECK struct error *view_set(struct view *view, const char *name, const char *value);
void view_clear(struct view *view);
#define cleanup_view_clear view_clear

// Whether the view may drop samples.
bool view_selects(const struct view *view);
// Returns the view without its selection, for a profile to which the selection has been applied.
struct view view_without_selection(const struct view *view);

// Returns the view without its grouping and spelling.
struct view view_only_selection(const struct view *view);

// Makes a new profile with the selected samples, grouped and spelled as the view asks. Idle samples
// stay and keep their label, because the output decides whether to hide them. Frames keep their
// other fields, so two frames may look the same, and outputs merge them by name (see
// profile/analysis/totals.h). The frames for --by, the category, the process, the pool and the
// thread come first, in this order, even with --reverse.
MUST_CHECK struct error *view_apply(const struct view *view, const struct profile *profile,
				    struct profile **ret);
// Returns false if view_apply would only copy the profile.
bool view_changes(const struct view *view, const struct profile *profile);

// Whether stacks get a root frame for their process.
bool profile_has_several_processes(const struct profile *profile);

// Returns the name of a frame as the view spells it. The caller frees the name.
char *view_spell(const struct view *view, const struct frame_text *frame);
