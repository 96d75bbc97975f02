// The output formats. Each is a file that defines a `struct format`, and a row in format.c.
#pragma once

#include "profile/view.h"

struct format {
	const char *name;	   // for -o
	const char *extensions[3]; // up to the first NULL
	const char *content_type;
	bool binary;		// not for a terminal
	uint64_t resolution_ns; // the coarsest time resolution that loses nothing it can hold
	// Takes a profile that view_apply gave for `view`. The caller checks `out` for errors.
	struct error *(*write)(const struct profile *profile, const struct view *view, FILE *out);
};

// These return a usage error that lists the formats.
MUST_CHECK struct error *format_by_name(const char *name, const struct format **ret);
MUST_CHECK struct error *format_by_path(const char *path, const struct format **ret);

// Applies the view and writes the result.
MUST_CHECK struct error *format_write(const struct format *format, const struct profile *profile,
				      const struct view *view, FILE *out);
