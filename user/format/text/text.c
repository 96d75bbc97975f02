// Writes the default output, which shows on one screen what is hot or what is waiting, and how far
// the samples can be trusted.
#include "base/text.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "base/escape.h"
#include "format/format.h"
#include "format/text/by_time.h"
#include "format/text/levels.h"
#include "format/text/sections.h"
#include "profile/analysis/origin.h"
#include "profile/analysis/waits.h"
#include "profile/model/endpoint_table.h"
#include "profile/model/spelling.h"

#include <math.h>
#include <time.h>

#define FEW_SAMPLES 400
#define LEVEL_ROWS 40

void text_write_frame(const struct profile *profile, uint32_t frame, FILE *out)
{
	escape_terminal(out, frame ? profile_frame_name(profile, frame) : MARKER_UNKNOWN);
	if (profile_frame(profile, frame)->kind == FRAME_KERNEL)
		fputs("_[k]", out);
}

char *text_describe_java_caller(const struct totals *totals, const struct java_caller *callers,
				uint32_t method)
{
	const struct java_caller *caller = &callers[method];
	if (!caller->frame)
		return NULL;
	const char *name =
		spelling_without_package(profile_frame_name(totals->profile, caller->frame));
	double share = 100.0 * (double)caller->amount / (double)totals->methods.items[method].self;
	return share >= 99.5 ? xasprintf("from %s", name)
			     : xasprintf("%.0f%% from %s", share, name);
}

void text_write_method(const struct totals *totals, const struct java_caller *callers,
		       uint32_t method, FILE *out)
{
	text_write_frame(totals->profile, totals->methods.items[method].frame, out);
	CLEANUP(free) char *caller = text_describe_java_caller(totals, callers, method);
	if (caller) {
		fputs("  ", out);
		escape_terminal(out, caller);
	}
}

void text_write_spelled(const struct profile *profile, const struct view *view, uint32_t frame,
			FILE *out)
{
	struct frame_text text = profile_frame_text(profile, frame);
	CLEANUP(free) char *name = view_spell(view, &text);
	escape_terminal(out, frame ? name : MARKER_UNKNOWN);
}

void text_write_caller(const struct profile *profile, const struct view *view, uint32_t frame,
		       FILE *out)
{
	struct view spelling = *view;
	spelling.annotate = false;
	spelling.simple |= origin_of_frame(profile, frame) != ORIGIN_APPLICATION;
	text_write_spelled(profile, &spelling, frame, out);
}

static uint64_t window_ns(const struct profile *profile)
{
	return profile->start_ns && profile->end_ns > profile->start_ns
		       ? profile->end_ns - profile->start_ns
		       : 0;
}

uint64_t text_running_ns(const struct profile *profile, const struct event *event)
{
	CLEANUP(free) char *key = xasprintf(PROPERTY_RUNNING_NS "%s", event ? event->name : "");
	return strtoull(profile_property(profile, key) ?: "0", NULL, 10) ?: window_ns(profile);
}

struct quantity_text text_format_time(const struct profile *profile, uint64_t unix_ns)
{
	struct quantity_text result = {""};
	struct tm local;
	const char *layout = window_ns(profile) >= 86400 * NS_PER_S ? "%F %T" : "%T";
	size_t length = localtime_r(&(time_t){(time_t)(unix_ns / NS_PER_S)}, &local)
				? strftime(result.text, sizeof(result.text), layout, &local)
				: 0;
	snprintf(result.text + length, sizeof(result.text) - length, ".%03u",
		 (unsigned)(unix_ns % NS_PER_S / NS_PER_MS));
	return result;
}

void text_write_title(const struct profile *profile, const struct view *view, FILE *out)
{
	const char *title = view->title ? view->title : profile_property(profile, PROPERTY_PROCESS);
	const char *jvm = profile_property(profile, PROPERTY_JVM);
	const char *python = profile_property(profile, PROPERTY_PYTHON);
	if (!title && !jvm && !window_ns(profile))
		return;
	escape_terminal(out, title ? title : "Profile");
	if (jvm) {
		fputs(" on ", out);
		escape_terminal(out, jvm);
	} else if (python) {
		fputs(" on Python ", out);
		escape_terminal(out, python);
	}
	if (window_ns(profile))
		fprintf(out, ", %s", duration_format(window_ns(profile)).text);
	fputc('\n', out);
}

// Writes a text such as "1,000 samples (10 s, 1.00 cores)".
static void write_volume(const struct measure *measure, FILE *out)
{
	const struct event *event = &measure->profile->events.items[measure->event];
	struct measure counted = *measure, weighed = *measure;
	counted.in_samples = true;
	counted.scale = 1;
	weighed.in_samples = false;
	fputs(measure_format(&counted, measure->samples).text, out);
	if (!measure->weight || (event->unit == UNIT_EVENTS && measure->weight == measure->samples))
		return;
	fprintf(out, " (%s", measure_format(&weighed, measure->weight).text);
	uint64_t span_ns = window_ns(measure->profile);
	uint64_t running_ns = text_running_ns(measure->profile, event);
	double per_ns = (double)measure->weight / (double)running_ns;
	if (isfinite(per_ns) && event->unit == UNIT_NANOSECONDS)
		fprintf(out, ", %.2f %s", per_ns, event->weighted ? "threads" : "cores");
	else if (isfinite(per_ns) && event->unit == UNIT_BYTES)
		fprintf(out, ", %s/s", size_format((uint64_t)(per_ns * 1e9)).text);
	if (running_ns < span_ns / 100 * 99)
		fprintf(out, " over %s", duration_format(running_ns).text);
	fputc(')', out);
	if (event_is_held(measure->profile, event))
		fputs(" still in use at the end", out);
}

// A tiny share is written as <0.1%, so that it never looks like zero.
static void write_part(const struct measure *measure, uint64_t amount, const char *what, FILE *out)
{
	double share = measure_share(measure, amount);
	if (amount)
		fprintf(out, ", %s%.1f%% %s", share < 0.05 ? "<" : "", MAX(share, 0.1), what);
}

static void write_losses(const struct profile *profile, FILE *out)
{
	uint64_t lost = profile_lost(profile);
	fprintf(out, "%s lost", lost ? count_format(lost).text : "none");
	VEC_FOREACH(loss, &profile->losses) {
		fputs(loss == profile->losses.items ? " (" : ", ", out);
		escape_terminal(out, loss->cause);
		if (profile->losses.count > 1)
			fprintf(out, ": %s", count_format(loss->count).text);
	}
	fputs(lost ? ")" : "", out);
}

static const char *describe_truncation(const struct profile *profile)
{
	const char *cause = profile_property(profile, PROPERTY_TRUNCATED_BY) ?: "";
	if (text_equals(cause, TRUNCATED_BY_FLIGHT_RECORDER))
		return "truncated (raise the JVM's -XX:FlightRecorderOptions:stackdepth)";
	if (text_equals(cause, TRUNCATED_BY_THREAD_DUMP))
		return "truncated (raise the JVM's -XX:MaxJavaStackTraceDepth)";
	if (text_equals(cause, TRUNCATED_BY_THREAD_INFO))
		return "truncated (ThreadInfo.toString keeps 8 frames; jstack keeps more)";
	return "truncated (raise -j)";
}

// A store gives the average of a level over a range, and a recording reads it at its end.
static void write_level_summary(const struct measure *measure, const struct event *event, FILE *out)
{
	fputs(size_format(measure->weight).text, out);
	if (event_has(event, TRAIT_COUNTS_OBJECTS))
		fprintf(out, " in %s object%s", count_format(measure->samples).text,
			measure->samples == 1 ? "" : "s");
	if (profile_property(measure->profile, PROPERTY_AVERAGED))
		fputs(" on average", out);
	else if (window_ns(measure->profile))
		fputs(" at the end", out);
	if (measure->event == 0 && profile_lost(measure->profile)) {
		fputs("; of the other events, ", out);
		write_losses(measure->profile, out);
	}
	fputc('\n', out);
}

void text_write_summary(const struct measure *measure, FILE *out)
{
	const struct profile *profile = measure->profile;
	escape_terminal(out, profile->events.items[measure->event].name);
	fputs(": ", out);
	if (event_is_level(&profile->events.items[measure->event])) {
		write_level_summary(measure, &profile->events.items[measure->event], out);
		return;
	}
	write_volume(measure, out);
	// Losses are counted for the whole profile, so only the first event's line shows them.
	if (measure->event == 0) {
		fputs(", ", out);
		write_losses(profile, out);
	}
	if (measure->total && !measure->broken && !measure->truncated)
		fputs(", no broken stacks", out);
	write_part(measure, measure->broken, "broken stacks", out);
	write_part(measure, measure->truncated, describe_truncation(profile), out);
	write_part(measure, measure->stackless, "without a stack", out);
	fputc('\n', out);
	if (measure->hidden)
		fprintf(out, "  idle and hidden: %s more, %.1f%% of all (--idle shows it)\n",
			measure_format(measure, measure->hidden).text,
			100.0 * (double)measure->hidden /
				(double)(measure->hidden + measure->total));
}

static void cleanup_columns_clear(struct columns *columns)
{
	VEC_FOREACH(column, columns)
		totals_destroy(column->totals);
	VEC_FREE(columns);
}

struct error *text_spell(const struct profile *profile, const struct view *view,
			 struct profile **ret)
{
	CLEANUP(profile_destroy) struct profile *trimmed = NULL;
	VEC_FOREACH(event, &profile->events)
		if (event_holds_waits(event) && !trimmed && !view->classify)
			trimmed = waits_trim(profile);

	// Stacks are listed from the leaf anyway, and reversing them would swap self and root.
	struct view spelling = view_without_selection(view);
	spelling.reverse = false;
	if (view_changes(&spelling, profile))
		return view_apply(&spelling, trimmed ?: profile, ret);
	*ret = TAKE(trimmed);
	return NULL;
}

static void write_levels(const struct profile *profile, const struct view *view, FILE *out)
{
	VEC_FOREACH(event, &profile->events) {
		if (!event_is_level(event))
			continue;
		CLEANUP(level_tree_clear) struct level_tree tree = {0};
		level_tree_add(&tree, LEVEL_AFTER, profile, event_describe(event)->id);
		size_t max_rows = view->min_width_percent > 0  ? SIZE_MAX
				  : profile->events.count == 1 ? LEVEL_ROWS
							       : LEVEL_ROWS / 2;
		text_write_level(&(struct level_table){&tree, event_describe(event), max_rows,
						       view->min_width_percent},
				 out);
	}
}

static struct error *write_code(const struct profile *profile, const struct view *view, FILE *out)
{
	CLEANUP(profile_destroy) struct profile *spelled = NULL;
	struct error *err = text_spell(profile, view, &spelled);
	if (err)
		return err;
	profile = spelled ?: profile;

	CLEANUP(columns_clear) struct columns columns = {0};
	for (uint32_t event = 0; event < profile->events.count; event++) {
		struct measure measure = measure_event(profile, view, event, IDLE_AS_VIEWED);
		if (measure.total && !event_is_level(&profile->events.items[event]))
			VEC_PUSH(&columns, {profile->events.items[event].name, measure,
					    totals_create(&measure)});
	}
	text_write_methods(&columns, view, out);
	VEC_FOREACH(column, &columns)
		text_write_stacks(column, view, columns.count > 1, out);
	write_levels(profile, view, out);
	return NULL;
}

// The error that this reports is two standard errors of a share of 50%. It does not apply to waits,
// whose lengths are measured exactly.
static void write_precision(const struct profile *profile, const struct view *view, FILE *out)
{
	struct measure measure = measure_event(profile, view, 0, IDLE_AS_VIEWED);
	if (!measure.samples || measure.samples >= FEW_SAMPLES)
		return;
	const struct event *event = profile->events.items;
	if (!event_holds_waits(event) && event->period > 1)
		fprintf(out,
			"\nWith so few samples, a share can be off by %.0f percentage "
			"points.\nRecord for longer, or with a smaller -i.\n",
			100 / sqrt((double)measure.samples));
}

static struct error *write_by_time(const struct profile *profile, const struct view *view,
				   FILE *out)
{
	CLEANUP(time_rows_clear) struct time_rows rows = {0};
	struct error *err = time_rows_of_profile(profile, view->by.step_ns, &rows);
	if (!err)
		text_write_by_time(profile, view, &rows, out);
	return err;
}

// The finding on pauses comes early in the report, so the caller may have written it already.
static struct error *write_samples(const struct profile *profile, const struct view *view,
				   bool with_pause_finding, FILE *out)
{
	if (!profile->events.count)
		fputs("no samples\n", out);
	struct jvm_shares shares = {0};
	CLEANUP(vec_free) VEC(struct measure) waits = {0};
	for (uint32_t event = 0; event < profile->events.count; event++) {
		struct measure measure = measure_event(profile, view, event, IDLE_AS_VIEWED);
		text_write_summary(&measure, out);
		if (event_holds_waits(&profile->events.items[event]))
			VEC_PUSH(&waits, measure);
		if (!shares.known) {
			shares = jvm_shares_of(&measure);
			text_write_jvm_shares(&shares, out);
		}
	}
	if (with_pause_finding)
		text_write_pause_finding(profile, view, out);
	VEC_FOREACH(measure, &waits)
		text_write_waits(measure, view, out);
	text_write_pauses(profile, view, out);
	struct error *err = write_code(profile, view, out);
	write_precision(profile, view, out);
	text_write_jvm_notes(&shares, profile, out);
	return err;
}

// The report on requests compares the slow requests with the others, so it must get the profile
// before --slower-than is applied.
static struct error *write_text(const struct profile *profile, const struct view *view, FILE *out)
{
	CLEANUP(profile_destroy) struct profile *slow = NULL;
	struct view only_slow = {.slower_than = view->slower_than, .merge_processes = true};
	struct error *err = view->slower_than ? view_apply(&only_slow, profile, &slow) : NULL;
	if (err)
		return err;
	if (view->by.time)
		return write_by_time(slow ?: profile, view, out);
	text_write_title(profile, view, out);
	const struct event *wall = profile_find_event_with(profile, TRAIT_ALL_TIME);
	if (!wall || !profile_has_requests(profile))
		return write_samples(slow ?: profile, view, true, out);
	bool alone = profile_property(profile, PROPERTY_ABOUT_REQUESTS) && !view_selects(view) &&
		     profile->events.count == 1;
	if (!alone)
		text_write_pause_finding(slow ?: profile, view, out);
	err = text_write_requests(profile, view, out);
	if (alone)
		text_write_pauses(profile, view, out);
	fputc('\n', out);
	if (err || !alone)
		return err ?: write_samples(slow ?: profile, view, false, out);
	struct measure measure = measure_event(profile, view, 0, IDLE_KEPT);
	text_write_summary(&measure, out);
	return NULL;
}

// The report recognises application frames and the JVM's threads by their recorded names, so it
// applies the view's spelling later.
static void select_only(struct view *view)
{
	*view = view_only_selection(view);
	view->slower_than = NULL;
}

const struct format text_format = {
	.name = "text",
	.extensions = {".txt"},
	.content_type = "text/plain; charset=utf-8",
	.has_time_rows = true,
	.adjust_view = select_only,
	.write = write_text,
	.write_diff = text_write_diff,
};
