// The sections of the `text` format. Each starts with an empty line, and writes nothing if it has
// nothing to say.
#pragma once

#include "profile/diff.h"

// One event of a report.
struct column {
	const char *title;
	struct measure measure;
	struct totals *totals;
};

DEFINE_VEC(columns, struct column)

// These take a profile that is spelled as the view asks.
void text_write_methods(const struct columns *columns, const struct view *view, FILE *out);
void text_write_stacks(const struct column *column, bool titled, FILE *out);

// These take one that is spelled as it was recorded.
void text_write_waits(const struct measure *measure, const struct view *view, FILE *out);
// The line on tiers, compiler and collector; and the notes that follow from it.
struct jvm_shares {
	bool known; // there are Java frames
	bool has_tiers;
	double interpreted, c1, c2, compiler, gc, vm, native;
};

struct jvm_shares jvm_shares_of(const struct measure *measure);
void text_write_jvm_shares(const struct jvm_shares *shares, FILE *out);
void text_write_jvm_notes(const struct jvm_shares *shares, const struct profile *profile,
			  FILE *out);

struct error *text_write_diff(const struct diff *diff, const struct view *view, FILE *out);

// A frame's name, safe for a terminal, with _[k] after a kernel's.
void text_write_frame(const struct profile *profile, uint32_t frame, FILE *out);
