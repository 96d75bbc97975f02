// Describes the output formats. Each is a file that defines `const struct format NAME_format`, and
// a row in format.c. Commands and the HTTP API write profiles through it, from any thread.
#pragma once

#include "profile/analysis/diff.h"
#include "profile/view/view.h"

struct format {
	const char *name;	   // for -o
	const char *extensions[3]; // up to the first NULL
	const char *content_type;
	bool binary;		// not for a terminal
	bool one_event;		// it holds only the profile's first event
	bool has_time_rows;	// it can show --by time, which other formats ignore
	bool has_viewer;	// it is the viewer's page, with its timelines and its requests
	uint64_t resolution_ns; // the coarsest resolution of time at which the format loses nothing
	// If this is set, it changes a copy of the view before the view is applied. It clears the
	// options that the format handles itself, or sets merge_processes if the format keeps
	// labels.
	void (*adjust_view)(struct view *view);
	// Takes a profile that view_apply gave for `view`. The caller checks `out` for errors.
	struct error *(*write)(const struct profile *profile, const struct view *view, FILE *out);
	// NULL if the format cannot show a comparison.
	struct error *(*write_diff)(const struct diff *diff, const struct view *view, FILE *out);
};

// An `adjust_view` for a format whose labels tell processes apart.
void format_keep_labels(struct view *view);

// If no format fits, these return a usage error that lists the formats.
MUST_CHECK struct error *format_by_name(const char *name, const struct format **ret);
MUST_CHECK struct error *format_by_path(const char *path, const struct format **ret);

// Returns a usage error unless the format has `write_diff`.
MUST_CHECK struct error *format_check_diff(const struct format *format);

// Applies the view as `format` needs it. `*ret` is a new profile, or NULL if nothing had to change.
MUST_CHECK struct error *format_apply_view(const struct format *format,
					   const struct profile *profile, const struct view *view,
					   struct profile **ret);

// Applies the view and writes the result.
MUST_CHECK struct error *format_write(const struct format *format, const struct profile *profile,
				      const struct view *view, FILE *out);
