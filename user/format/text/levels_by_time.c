// Writes the rows of --by time for a level. Each sample is an average over the row that holds its
// time.
#include "base/alloc.h"
#include "base/escape.h"
#include "format/text/by_time.h"
#include "format/text/levels.h"

#include <string.h>

#define BAR_WIDTH 16
// A row names what grew most only if that growth exceeds the peak divided by this number.
#define PARTS_OF_PEAK 100

// Rows are compared by the leaves of their stacks. A leaf is a kind of memory or a class.
struct row {
	uint64_t bytes;
	struct map by_leaf; // the key is a string id
};

static void write_largest_growth(const struct profile *profile, const struct row *before,
				 const struct row *after, uint64_t least_bytes, FILE *out)
{
	int64_t most = (int64_t)least_bytes;
	uint32_t name = 0;
	MAP_FOREACH(leaf, &after->by_leaf) {
		const union map_value *earlier = map_find(&before->by_leaf, leaf->key);
		int64_t growth = (int64_t)(leaf->value.number - (earlier ? earlier->number : 0));
		if (growth > most) {
			most = growth;
			name = leaf->key;
		}
	}
	if (!name)
		return;
	fprintf(out, "  %s ", text_format_growth(most).text);
	escape_terminal(out, profile_string(profile, name));
}

static void write_rows(const struct measure *measure, const struct view *view,
		       const struct time_rows *times, const struct row *rows, FILE *out)
{
	uint64_t peak = 1;
	for (size_t i = 0; i < times->list.count; i++)
		peak = MAX(peak, rows[i].bytes);
	int width = (int)strlen(text_format_row_start(view, times, 0).text);
	fprintf(out, " by time, as the average of each %s\n%-*s %9s %11s  %*s  what grew most\n",
		duration_format(times->step_ns).text, width, "time", "size", "change", BAR_WIDTH,
		"");
	const struct row *previous = NULL;
	for (size_t i = 0; i < times->list.count; i++) {
		const struct row *row = &rows[i];
		if (!row->bytes)
			continue;
		int bar = (int)((double)row->bytes / (double)peak * BAR_WIDTH + 0.5);
		fprintf(out, "%s %9s %11s  %-*.*s", text_format_row_start(view, times, i).text,
			size_format(row->bytes).text,
			text_format_growth(previous ? (int64_t)(row->bytes - previous->bytes) : 0)
				.text,
			BAR_WIDTH, bar, "################");
		if (previous)
			write_largest_growth(measure->profile, previous, row, peak / PARTS_OF_PEAK,
					     out);
		fputc('\n', out);
		previous = row;
	}
}

void text_write_level_by_time(const struct measure *measure, const struct view *view,
			      const struct time_rows *times, FILE *out)
{
	const struct profile *profile = measure->profile;
	fputc('\n', out);
	escape_terminal(out, profile->events.items[measure->event].name);
	if (!times->of_windows) {
		fputs(" was read once, so it has no rows. `smolder agent` records it over time.\n",
		      out);
		return;
	}
	CLEANUP(free) struct row *rows = xcalloc(times->list.count, sizeof(*rows));
	VEC_FOREACH(sample, &profile->samples) {
		struct stack stack = profile_stack(profile, sample->stack);
		struct row *row = &rows[time_rows_find(times, sample->time_ns)];
		uint32_t leaf = stack.depth ? stack.frames[stack.depth - 1] : 0;
		uint64_t bytes = measure_amount(measure, sample);
		row->bytes += bytes;
		if (bytes)
			map_insert(&row->by_leaf, profile_frame(profile, leaf)->name)->number +=
				bytes;
	}
	write_rows(measure, view, times, rows, out);
	for (size_t i = 0; i < times->list.count; i++)
		map_clear(&rows[i].by_leaf);
}
