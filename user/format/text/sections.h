// Declares the sections of the `text` format. Each section starts with an empty line, and is left
// out if it has nothing to say. text.c and the table of `smolder top` call these functions, on the
// thread that writes the output.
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

// These write the first lines of a report, with no empty line before them.
void text_write_title(const struct profile *profile, const struct view *view, FILE *out);
void text_write_summary(const struct measure *measure, FILE *out);
void text_write_states(const uint64_t amounts[STATE_COUNT], FILE *out);

// Spells the names of a profile as the view asks, and trims the stacks of its waits. The view's
// selection must have been applied. `*ret` is a new profile, or NULL if nothing had to change.
MUST_CHECK struct error *text_spell(const struct profile *profile, const struct view *view,
				    struct profile **ret);
// These take a profile that is spelled as the view asks.
void text_write_methods(const struct columns *columns, const struct view *view, FILE *out);
void text_write_stacks(const struct column *column, const struct view *view, bool titled,
		       FILE *out);

// The next two take a profile whose names are spelled as they were recorded. The first needs a
// profile with requests, to which --slower-than has not been applied yet.
MUST_CHECK struct error *text_write_requests(const struct profile *profile, const struct view *view,
					     FILE *out);
void text_write_waits(const struct measure *measure, const struct view *view, FILE *out);
// If safepoints took a large share of a JVM's time, says so in a few lines for the top of the
// report.
void text_write_pause_finding(const struct profile *profile, const struct view *view, FILE *out);
// Writes how many safepoints there were, their causes, and the longest safepoints, each with the
// thread that was the last to stop.
void text_write_pauses(const struct profile *profile, const struct view *view, FILE *out);
// These write the operation of a pause, as in `a full GC (System.gc())`, and the thread that was
// the last to stop, as in `"worker" in Shop.sum`. Neither writes a newline.
void text_write_operation(const struct profile *profile, const struct pause *pause, FILE *out);
void text_write_late_thread(const struct profile *profile, const struct view *view,
			    const struct pause *pause, FILE *out);
// The percentages of CPU time by tier, compiler and collector. They give one line of the report,
// and the notes at its end.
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

// Returns the time by which to divide for a rate of the event, or 0 if that time is unknown. It is
// the profile's span, unless a query has found gaps in it. `event` may be NULL.
uint64_t text_running_ns(const struct profile *profile, const struct event *event);
// Formats the local time of day, as in the JVM's logs and in --from. It adds the date if the
// profile covers a day or more.
struct quantity_text text_format_time(const struct profile *profile, uint64_t unix_ns);
// Writes a frame's name, escaped for a terminal, with _[k] after the name of a kernel frame.
void text_write_frame(const struct profile *profile, uint32_t frame, FILE *out);
// Returns a text such as "from Deflater.deflateBytesBytes", with that caller's share if the method
// has other callers too. Returns NULL if the method has no Java caller. `callers` comes from
// java_callers_find. Free the text after use.
char *text_describe_java_caller(const struct totals *totals, const struct java_caller *callers,
				uint32_t method);
// Writes a method as text_write_frame does, and then that description.
void text_write_method(const struct totals *totals, const struct java_caller *callers,
		       uint32_t method, FILE *out);
// Writes a frame's name as the view spells it. The profile's names must be as they were recorded.
void text_write_spelled(const struct profile *profile, const struct view *view, uint32_t frame,
			FILE *out);
// Does the same for a method that a sentence names. It leaves out the tier, and also the package
// unless the method is the application's own.
void text_write_caller(const struct profile *profile, const struct view *view, uint32_t frame,
		       FILE *out);
