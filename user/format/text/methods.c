// Writes the table of methods, with a self share and a total share for each event.
#include "base/alloc.h"
#include "base/escape.h"
#include "format/text/sections.h"
#include "profile/analysis/origin.h"

enum {
	SELF_ROWS = 15, // for one event
	CALLER_ROWS = 10,
	MIN_ROWS_PER_EVENT = 5,
	MAX_GROUP_ROWS = 20,
	CELL_WIDTH = 15
};

enum part {
	PART_SELF,
	PART_CALLERS,
	PART_GROUPS // threads, pools, processes, categories and how stacks broke
};

struct candidate {
	uint32_t method;
	uint64_t amount, tie_breaker;
	bool preferred;
};

struct table {
	const struct columns *columns;
	const struct view *view;
	bool *listed;		      // by method
	struct java_caller **callers; // by column
	FILE *out;
};

static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *left = a, *right = b;
	if (left->preferred != right->preferred)
		return COMPARE(right->preferred, left->preferred);
	if (left->amount != right->amount)
		return COMPARE(right->amount, left->amount);
	if (left->tie_breaker != right->tie_breaker)
		return COMPARE(right->tie_breaker, left->tie_breaker);
	return COMPARE(left->method, right->method);
}

// Returns the amount by which this part of the table ranks the method, or 0 if the method does not
// belong in this part.
static uint64_t rank(const struct totals *totals, uint32_t index, enum part part)
{
	const struct method_total *method = &totals->methods.items[index];
	bool marker = profile_frame(totals->profile, method->frame)->kind == FRAME_MARKER;
	if (part == PART_SELF)
		return marker ? 0 : method->self;
	if (part == PART_GROUPS)
		return marker ? method->total : 0;
	return totals_is_notable_caller(totals, index) ? method->total : 0;
}

static size_t row_limit(const struct table *table, const struct column *column, enum part part)
{
	if (table->view->top_methods && part != PART_GROUPS)
		return table->view->top_methods;
	if (table->view->min_width_percent > 0)
		return SIZE_MAX;
	if (part == PART_GROUPS)
		return MAX_GROUP_ROWS;
	// The section on thread pools has already explained the waits, so a few rows are enough.
	if (text_is_of_waits(column))
		return MIN_ROWS_PER_EVENT;
	return MAX((part == PART_SELF ? SELF_ROWS : CALLER_ROWS) / table->columns->count,
		   MIN_ROWS_PER_EVENT);
}

static void pick_rows(struct table *table, const struct column *column, enum part part,
		      struct u32_vec *rows)
{
	// With --minwidth, that share is the only limit on the rows.
	double min_share = table->view->min_width_percent ?: part == PART_CALLERS ? 1 : 0.1;
	const struct totals *totals = column->totals;
	CLEANUP(vec_free) VEC(struct candidate) candidates = {0};
	for (uint32_t index = 0; index < totals->methods.count; index++) {
		const struct method_total *method = &totals->methods.items[index];
		uint64_t amount = table->listed[index] ? 0 : rank(totals, index, part);
		double share = measure_share(&column->measure, amount);
		if (share < min_share)
			continue;
		// The many frames of a server or a framework must not push the application's
		// methods out.
		bool preferred =
			part == PART_CALLERS && share >= 3 &&
			origin_of_frame(totals->profile, method->frame) == ORIGIN_APPLICATION;
		VEC_PUSH(&candidates, {index, amount, method->total, preferred});
	}
	VEC_SORT(&candidates, compare_candidates);
	candidates.count = MIN(candidates.count, row_limit(table, column, part));
	VEC_FOREACH(candidate, &candidates)
		candidate->preferred = false;
	VEC_SORT(&candidates, compare_candidates);
	VEC_FOREACH(candidate, &candidates) {
		if (!table->view->min_width_percent && !table->view->top_methods &&
		    candidate - candidates.items >= MIN_ROWS_PER_EVENT &&
		    measure_share(&column->measure, candidate->amount) < 0.25)
			break;
		VEC_PUSH(rows, candidate->method);
		table->listed[candidate->method] = true;
	}
}

static void write_share(const struct column *column, uint64_t amount, FILE *out)
{
	double share = measure_share(&column->measure, amount);
	if (share >= 0.05)
		fprintf(out, "%6.1f%%", share);
	else
		fputs(amount ? "  <0.1%" : "      -", out);
}

// With one event there is room for the amount itself.
static bool shows_amounts(const struct table *table)
{
	return table->columns->count == 1 && !table->columns->items[0].measure.in_samples;
}

static void write_heading(const struct table *table, const char *title)
{
	FILE *out = table->out;
	fputc('\n', out);
	for (size_t i = 0; table->columns->count > 1 && i < table->columns->count; i++) {
		CLEANUP(free)
		char *name = xasprintf("%*.*s%c", CELL_WIDTH - 1, CELL_WIDTH - 2,
				       table->columns->items[i].title, ' ');
		escape_terminal(out, name);
		if (i + 1 == table->columns->count)
			fputc('\n', out);
	}
	for (size_t i = 0; i < table->columns->count; i++)
		fputs("   self  total ", out);
	fprintf(out, "%s %s\n", shows_amounts(table) ? "           " : "", title);
}

// Returns the column in which the method has the largest self share.
static size_t leading_column(const struct table *table, uint32_t method)
{
	size_t leading = 0;
	double largest = 0;
	for (size_t i = 0; i < table->columns->count; i++) {
		const struct column *column = &table->columns->items[i];
		double share =
			measure_share(&column->measure, column->totals->methods.items[method].self);
		leading = share > largest ? i : leading;
		largest = MAX(share, largest);
	}
	return leading;
}

static void write_part(struct table *table, enum part part, const char *title)
{
	CLEANUP(vec_free) struct u32_vec rows = {0};
	VEC_FOREACH(column, table->columns)
		pick_rows(table, column, part, &rows);
	const struct column *first = table->columns->items;
	bool has_classes = false;
	VEC_FOREACH(row, &rows)
		has_classes |= profile_frame(first->totals->profile,
					     first->totals->methods.items[*row].frame)
				       ->kind == FRAME_CLASS;
	// Scripts and import/lookalike.c look for "Hottest methods", so those words must stay.
	if (rows.count)
		write_heading(table, part == PART_SELF && has_classes ? "Hottest methods or classes"
								      : title);
	VEC_FOREACH(row, &rows) {
		VEC_FOREACH(column, table->columns) {
			write_share(column, column->totals->methods.items[*row].self, table->out);
			write_share(column, column->totals->methods.items[*row].total, table->out);
			fputc(' ', table->out);
		}
		if (shows_amounts(table))
			fprintf(table->out, "%10s ",
				measure_format(&first->measure, rank(first->totals, *row, part))
					.text);
		fputc(' ', table->out);
		size_t leading = leading_column(table, *row);
		text_write_method(table->columns->items[leading].totals, table->callers[leading],
				  *row, table->out);
		fputc('\n', table->out);
	}
}

void text_write_methods(const struct columns *columns, const struct view *view, FILE *out)
{
	if (!columns->count)
		return;
	CLEANUP(free) bool *listed = xcalloc(columns->items[0].totals->methods.count, sizeof(bool));
	CLEANUP(vec_free) VEC(struct java_caller *) callers = {0};
	VEC_FOREACH(column, columns)
		VEC_PUSH(&callers, java_callers_find(column->totals));
	struct table table = {columns, view, listed, callers.items, out};
	write_part(&table, PART_SELF, "Hottest methods");
	write_part(&table, PART_CALLERS, "Hottest callers");
	write_part(&table, PART_GROUPS, "Groups and markers");
	VEC_FOREACH(of_column, &callers)
		free(*of_column);
}
