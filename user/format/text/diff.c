// Writes the text report of a comparison, with one table of what grew and one of what shrank.
#include "base/escape.h"
#include "format/text/sections.h"

#include <math.h>

enum {
	ROWS = 15
};

// A smaller change would round to 0.0, and is written as "-".
#define LEAST_POINTS 0.05

struct change {
	uint32_t method;
	double total, self;
};

DEFINE_VEC(changes, struct change)

static void write_side(const char *title, const struct diff_side *side, FILE *out)
{
	fprintf(out, "%-8s", title);
	escape_terminal(out, side->name);
	fprintf(out, ": %s", measure_format(&side->measure, side->measure.total).text);
	if (!(side->descriptor->traits & TRAIT_UNNAMED)) {
		fputs(" of ", out);
		escape_terminal(out, side->event_name);
	}
	if (side->descriptor->kind != EVENT_KIND_LEVEL && side->start_ns &&
	    side->end_ns > side->start_ns)
		fprintf(out, " in %s", duration_format(side->end_ns - side->start_ns).text);
	if (side->measure.broken || side->measure.truncated)
		fprintf(out, ", %.1f%% whole stacks",
			floor(measure_whole_share(&side->measure) * 10) / 10);
	if (side->measure.hidden)
		fprintf(out, "; %s idle and hidden",
			measure_format(&side->measure, side->measure.hidden).text);
	fputc('\n', out);
}

static struct quantity_text format_value(const struct diff *diff, double value, bool is_change)
{
	const struct measure *measure = &diff->after.measure;
	const char *sign = !is_change ? "" : value < 0 ? "-" : "+";
	struct quantity_text out = {"-"};
	uint64_t size = llround(fabs(value));
	if (value == 0 || (is_change && !diff->absolute && fabs(value) < LEAST_POINTS))
		return out;
	if (!diff->absolute)
		snprintf(out.text, sizeof(out.text), "%s%.1f%s", sign, fabs(value),
			 is_change ? "" : "%");
	else if (measure->in_samples || diff->profile->events.items[1].unit == UNIT_EVENTS)
		snprintf(out.text, sizeof(out.text), "%s%.30s", sign, count_format(size).text);
	else
		snprintf(out.text, sizeof(out.text), "%s%.30s", sign,
			 measure_format(measure, size).text);
	return out;
}

static bool says_nothing(const struct diff_side *side, uint32_t method)
{
	const struct totals *totals = side->totals;
	if (profile_frame(totals->profile, totals->methods.items[method].frame)->kind ==
	    FRAME_MARKER)
		return !totals->methods.items[method].total || totals_is_relay(totals, method);
	return !totals_is_notable_caller(totals, method);
}

static struct change change_of(const struct diff *diff, uint32_t method)
{
	const struct method_total *before = &diff->before.totals->methods.items[method];
	const struct method_total *after = &diff->after.totals->methods.items[method];
	return (struct change){
		method,
		diff_value(diff, &diff->after, after->total) -
			diff_value(diff, &diff->before, before->total),
		diff_value(diff, &diff->after, after->self) -
			diff_value(diff, &diff->before, before->self),
	};
}

// A method may keep its total while time moves between it and its callees.
static double larger_part(const struct change *change)
{
	return fabs(change->self) > 2 * fabs(change->total) ? change->self : change->total;
}

static int compare_changes(const void *a, const void *b)
{
	const struct change *left = a, *right = b;
	int order = COMPARE(fabs(larger_part(right)), fabs(larger_part(left)));
	if (!order)
		order = COMPARE(fabs(right->self), fabs(left->self));
	return order ? order : COMPARE(left->method, right->method);
}

// Returns whether a row is marked as noise.
static bool write_table(const struct diff *diff, const char *title, struct changes *changes,
			size_t max_rows, FILE *out)
{
	if (!changes->count)
		return false;
	VEC_SORT(changes, compare_changes);
	int width = diff->absolute ? 11 : 7;
	fprintf(out, "\n%*s %*s %*s  %*s  %s\n", width, "before", width, "after", width, "change",
		width, "in self", title);
	double limit = diff_chance_limit(diff, 1);
	bool marked = false;
	// All of a table's methods have grown, or all have shrunk.
	const struct change *first = changes->items;
	const struct totals *larger =
		(first->total ?: first->self) > 0 ? diff->after.totals : diff->before.totals;
	CLEANUP(free) struct java_caller *callers = java_callers_find(larger);
	for (size_t i = 0; i < MIN(changes->count, max_rows); i++) {
		struct change change = changes->items[i];
		const struct method_total *method =
			&diff->after.totals->methods.items[change.method];
		double after = diff_value(diff, &diff->after, method->total);
		double before = diff_value(diff, &diff->before,
					   diff->before.totals->methods.items[change.method].total);
		bool noise = !diff->absolute && fabs(change.total) >= LEAST_POINTS &&
			     diff_chance(diff, change.method) >= limit;
		marked |= noise;
		fprintf(out, "%*s %*s %*s%c %*s  ", width, format_value(diff, before, false).text,
			width, format_value(diff, after, false).text, width,
			format_value(diff, change.total, true).text, noise ? '?' : ' ', width,
			format_value(diff, change.self, true).text);
		text_write_method(larger, callers, change.method, out);
		fputc('\n', out);
	}
	return marked;
}

struct error *text_write_diff(const struct diff *diff, const struct view *view, FILE *out)
{
	if (view->title) {
		escape_terminal(out, view->title);
		fputc('\n', out);
	}
	write_side("before", &diff->before, out);
	write_side("after", &diff->after, out);

	double min_percent = view->min_width_percent > 0 ? view->min_width_percent : 0.1;
	double whole = MAX(diff_value(diff, &diff->before, diff->before.measure.total),
			   diff_value(diff, &diff->after, diff->after.measure.total));
	double least = whole * min_percent / 100;
	CLEANUP(vec_free) struct changes grown = {0};
	CLEANUP(vec_free) struct changes shrunk = {0};
	for (uint32_t method = 0; method < diff->after.totals->methods.count; method++) {
		struct change change = change_of(diff, method);
		if (MAX(fabs(change.self), fabs(change.total)) < least)
			continue;
		struct changes *list = larger_part(&change) > 0 ? &grown : &shrunk;
		bool silent =
			says_nothing(&diff->before, method) && says_nothing(&diff->after, method);
		if (fabs(silent ? change.self : larger_part(&change)) >= least)
			VEC_PUSH(list, change);
	}

	size_t max_rows = view->min_width_percent > 0 ? SIZE_MAX : ROWS;
	bool marked = write_table(diff, "Grew", &grown, max_rows, out);
	marked |= write_table(diff, "Shrank", &shrunk, max_rows, out);
	if (!grown.count && !shrunk.count)
		fprintf(out, "\n%s changed by %g%% of the whole or more.\n",
			diff->of_levels ? "Nothing" : "No method", min_percent);
	else if (!diff->absolute)
		fprintf(out, "\nShares include callees, and changes are in percentage points.%s\n",
			marked ? "\nA change that is marked with ? may be sampling noise." : "");
	return NULL;
}
