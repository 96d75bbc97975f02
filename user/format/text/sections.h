// Declares the sections of the `text` format. Each starts with an empty line, and writes nothing if
// it has nothing to say. text.c and the table of `smolder top` call them, on the thread that writes
// the output.
#pragma once

#include "profile/analysis/diff.h"
#include "profile/analysis/java_callers.h"
#include "profile/model/pause.h"
#include "profile/model/state.h"

// One event of a report.
struct column {
	const char *title;
	struct measure measure;
	struct totals *totals;
};

DEFINE_VEC(columns, struct column)

static inline bool text_is_of_waits(const struct column *column)
{
	return event_holds_waits(&column->measure.profile->events.items[column->measure.event]);
}

// The first lines, without an empty one before them.
void text_write_title(const struct profile *profile, const struct view *view, FILE *out);
void text_write_summary(const struct measure *measure, FILE *out);
void text_write_states(const uint64_t amounts[STATE_COUNT], FILE *out);

// A selected profile as the view spells it, with the stacks of waits trimmed: a new one, or NULL if
// `profile` itself will do.
MUST_CHECK struct error *text_spell(const struct profile *profile, const struct view *view,
				    struct profile **ret);
// These take a profile that is spelled as the view asks.
void text_write_methods(const struct columns *columns, const struct view *view, FILE *out);
void text_write_stacks(const struct column *column, const struct view *view, bool titled,
		       FILE *out);

// These take one that is spelled as it was recorded.
// This one needs a profile with requests, from which --slower-than has not been applied yet.
MUST_CHECK struct error *text_write_requests(const struct profile *profile, const struct view *view,
					     FILE *out);
void text_write_waits(const struct measure *measure, const struct view *view, FILE *out);
// The safepoints: how many there were, their causes, and the longest with their late threads.
void text_write_pauses(const struct profile *profile, const struct view *view, FILE *out);
// The operation of a pause, as in "a full GC (System.gc())", and its late thread, as in
// ""worker" in Shop.sum". Neither writes a newline.
void text_write_operation(const struct profile *profile, const struct pause *pause, FILE *out);
void text_write_late_thread(const struct profile *profile, const struct view *view,
			    const struct pause *pause, FILE *out);
// The line on tiers, compiler and collector; and the notes that follow from it.
struct jvm_shares {
	bool known; // the event is CPU time, and there are Java frames
	bool has_tiers;
	double interpreted, c1, c2, compiler, gc, vm, native;
};

struct jvm_shares jvm_shares_of(const struct measure *measure);
void text_write_jvm_shares(const struct jvm_shares *shares, FILE *out);
void text_write_jvm_notes(const struct jvm_shares *shares, const struct profile *profile,
			  FILE *out);

struct error *text_write_diff(const struct diff *diff, const struct view *view, FILE *out);

// The local time of day, as in the JVM's logs and in --from. A profile of days gets the date too.
struct quantity_text text_format_time(const struct profile *profile, uint64_t unix_ns);
// A frame's name, safe for a terminal, with _[k] after a kernel's.
void text_write_frame(const struct profile *profile, uint32_t frame, FILE *out);
// Such as "from Deflater.deflateBytesBytes", with the caller's share if the method has others too.
// NULL if it has no Java caller. `callers` is from java_callers_find, and the caller frees the
// text.
char *text_describe_java_caller(const struct totals *totals, const struct java_caller *callers,
				uint32_t method);
// Writes a method as text_write_frame does, and then that description.
void text_write_method(const struct totals *totals, const struct java_caller *callers,
		       uint32_t method, FILE *out);
// As text_write_frame, for a frame of a profile that is spelled as it was recorded.
void text_write_spelled(const struct profile *profile, const struct view *view, uint32_t frame,
			FILE *out);
// Likewise for the method that a sentence names: it has no tier, and only the application's own
// code keeps its package.
void text_write_caller(const struct profile *profile, const struct view *view, uint32_t frame,
		       FILE *out);
