#include "format/text/by_time.h"

#include "base/clock.h"
#include "base/escape.h"
#include "format/text/sections.h"
#include "format/viewer_data.h"
#include "profile/analysis/time_series.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#define BAR_WIDTH 16
// A row's p99, or its paused time, is bad if it exceeds the usual value both by this factor and by
// the margin below.
#define BAD_FACTOR 2
#define BAD_REQUEST_NS (10 * NS_PER_MS)
#define BAD_PAUSE_NS (10 * NS_PER_MS)

struct table {
	const struct measure *measure;
	const struct event *event;
	const struct view *view;
	const struct time_rows *rows;
	struct time_series series;
	bool has_requests, has_pauses;
	FILE *out;
};

static bool is_time(const struct table *table)
{
	return table->event->unit == UNIT_NANOSECONDS && table->measure->weight;
}

static const char *unit_of(const struct table *table)
{
	if (is_time(table))
		return table->event->weighted ? "threads" : "cores";
	return table->event->unit == UNIT_BYTES && table->measure->weight ? "bytes/s" : "events/s";
}

static struct quantity_text format_rate(const struct table *table, double rate)
{
	if (!is_time(table) && table->event->unit == UNIT_BYTES && table->measure->weight)
		return size_format((uint64_t)(rate * NS_PER_S));
	struct quantity_text out;
	rate *= is_time(table) ? 1 : NS_PER_S;
	if (rate >= 100)
		return count_format(llround(rate));
	snprintf(out.text, sizeof(out.text), "%.2f", rate);
	return out;
}

// Only a recording that is shown from its start has offsets that --from would take.
static bool has_offsets(const struct table *table)
{
	return !table->rows->of_windows && !table->view->from;
}

// Formats a time in the way that --from and --to take it.
static struct quantity_text format_option(const struct table *table, uint64_t offset_ns)
{
	struct quantity_text out;
	uint64_t time_ns = table->rows->start_ns + offset_ns;
	if (has_offsets(table))
		snprintf(out.text, sizeof(out.text), "+%.10gs", (double)offset_ns / NS_PER_S);
	else if (time_ns % NS_PER_S)
		snprintf(out.text, sizeof(out.text), "@%" PRIu64 ".%03u",
			 (uint64_t)(time_ns / NS_PER_S), (unsigned)(time_ns / NS_PER_MS % 1000));
	else
		snprintf(out.text, sizeof(out.text), "@%" PRIu64, (uint64_t)(time_ns / NS_PER_S));
	return out;
}

// Formats the local time at which the row starts, for a comparison with logs, and adds its offset.
static struct quantity_text format_start(const struct table *table, size_t row)
{
	const struct time_rows *rows = table->rows;
	uint64_t time_ns = rows->start_ns + row * rows->step_ns;
	struct quantity_text option = format_option(table, row * rows->step_ns), out = {0};
	if (!time_is_date(time_ns))
		return option;
	bool has_days = rows->list.count * rows->step_ns > 86400 * NS_PER_S;
	struct tm local;
	localtime_r(&(time_t){(time_t)(time_ns / NS_PER_S)}, &local);
	size_t length = strftime(out.text, sizeof(out.text), has_days ? "%F %T" : "%T", &local);
	if (has_offsets(table))
		snprintf(out.text + length, sizeof(out.text) - length, " %.11s", option.text);
	else if (rows->step_ns % NS_PER_S)
		snprintf(out.text + length, sizeof(out.text) - length, ".%03u",
			 (unsigned)(time_ns / NS_PER_MS % 1000));
	return out;
}

// Writes a phrase such as "in Db.query (net, db:5432)", "in [gc]" or "runnable".
static void write_place(const struct table *table, struct place place)
{
	FILE *out = table->out;
	const struct profile *profile = table->measure->profile;
	if (!place.frame && place.category == CATEGORY_NATIVE) {
		fputs(state_name(place.state), out);
		return;
	}
	fputs("in ", out);
	if (place.frame)
		text_write_caller(profile, table->view, place.frame, out);
	else
		fputs(category_name(place.category), out);
	if (!event_holds_waits(table->event) && place.state == STATE_RUNNING)
		return;
	fprintf(out, " (%s%s", state_name(place.state), place.peer ? ", " : "");
	escape_terminal(out, place.peer ?: "");
	fputc(')', out);
}

struct quantity_text text_format_row_start(const struct view *view, const struct time_rows *rows,
					   size_t row)
{
	return format_start(&(struct table){.view = view, .rows = rows}, row);
}

static void write_heading(const struct table *table, int time_width)
{
	FILE *out = table->out;
	const struct time_series *series = &table->series;
	fputc('\n', out);
	escape_terminal(out, table->event->name);
	fprintf(out, " by time, in steps of %s: usually %s %s",
		duration_format(table->rows->step_ns).text,
		format_rate(table, series->usual_rate).text, unit_of(table));
	if (series->usual_place_rate > 0) {
		fprintf(out, ", %s of them ", format_rate(table, series->usual_place_rate).text);
		write_place(table, series->usual_place);
	}
	fputc('\n', out);
	if (event_holds_waits(table->event))
		fprintf(out, "  # running, + waiting for a CPU, - blocked%s\n",
			table->measure->hidden ? "; idle threads do not count" : "");
	fprintf(out, "%-*s %9s  %*s", time_width, "time", unit_of(table), BAR_WIDTH, "");
	if (table->has_requests)
		fprintf(out, " %8s %8s %8s %8s", "requests", "p50", "p99", "max");
	if (table->has_pauses)
		fprintf(out, " %8s", "paused");
	fputs("  what is unusual\n", out);
}

static void write_bar(const struct series_row *row, double peak, bool padded, FILE *out)
{
	char bar[BAR_WIDTH + 1] = "";
	for (int i = 0; i < BAR_WIDTH; i++) {
		double rate = (i + 0.5) * peak / BAR_WIDTH;
		if (rate < row->rate)
			bar[i] =
				"#+-"[(rate >= row->running) + (rate >= row->running + row->ready)];
	}
	if (*bar || padded)
		fprintf(out, "  %-*s", padded ? BAR_WIDTH : 0, bar);
}

static struct quantity_text format_or_dash(uint64_t duration_ns)
{
	return duration_ns ? duration_format(duration_ns) : (struct quantity_text){"-"};
}

static void write_row(const struct table *table, size_t index, double peak)
{
	FILE *out = table->out;
	const struct time_row *times = &table->rows->list.items[index];
	const struct series_row *row = &table->series.rows.items[index];
	fprintf(out, " %9s", format_rate(table, row->rate).text);
	bool has_more = table->has_requests || table->has_pauses || row->excess > 0 ||
			row->total_change != 0;
	write_bar(row, peak, has_more, out);
	if (table->has_requests)
		fprintf(out, " %8s %8s %8s %8s", count_format(times->requests.count).text,
			format_or_dash(histogram_percentile(&times->requests, 50)).text,
			format_or_dash(histogram_percentile(&times->requests, 99)).text,
			format_or_dash(times->requests.max_ns).text);
	if (table->has_pauses)
		fprintf(out, " %8s", format_or_dash(times->paused_ns).text);
	if (row->excess > 0) {
		fprintf(out, "  +%s ", format_rate(table, row->excess).text);
		write_place(table, row->place);
	} else if (row->total_change != 0) {
		fprintf(out, "  %c%s in all", row->total_change > 0 ? '+' : '-',
			format_rate(table, fabs(row->total_change)).text);
	}
	fputc('\n', out);
}

static void write_table(const struct table *table)
{
	const struct time_rows *rows = table->rows;
	double peak = 0;
	int time_width = 0;
	for (size_t i = 0; i < rows->list.count; i++) {
		peak = MAX(peak, table->series.rows.items[i].rate);
		time_width = MAX(time_width, (int)strlen(format_start(table, i).text));
	}
	write_heading(table, time_width);
	for (size_t i = 0; i < rows->list.count; i++) {
		bool recorded = rows->list.items[i].recorded_ns;
		// One line stands for a whole gap.
		if (!recorded && (!i || !rows->list.items[i - 1].recorded_ns))
			continue;
		fprintf(table->out, "%-*s", time_width, format_start(table, i).text);
		if (table->series.rows.items[i].recorded_ns)
			write_row(table, i, peak);
		else if (recorded)
			fprintf(table->out, " %9s  this event was not recorded\n", "-");
		else
			fprintf(table->out, " %9s  no window starts here\n", "-");
	}
}

static double p99_of(const struct time_row *row)
{
	return row->requests.count ? (double)histogram_percentile(&row->requests, 99) : NAN;
}

// Rows can differ in length, so they are compared by the fraction of their time that was paused.
static double paused_part_of(const struct time_row *row)
{
	return row->recorded_ns ? (double)row->paused_ns / (double)row->recorded_ns : NAN;
}

// The row with the highest value, and whether that is far above the usual one.
struct extreme {
	size_t row;
	double usual;
	bool is_bad;
};

static struct extreme find_extreme(const struct time_rows *rows,
				   double (*value_of)(const struct time_row *row), double margin)
{
	struct extreme extreme = {0};
	double highest = 0;
	CLEANUP(vec_free) VEC(double) values = {0};
	for (size_t i = 0; i < rows->list.count; i++) {
		double value = value_of(&rows->list.items[i]);
		if (isnan(value))
			continue;
		VEC_PUSH(&values, value);
		if (value > highest) {
			highest = value;
			extreme.row = i;
		}
	}
	extreme.usual = median_of(values.items, values.count);
	extreme.is_bad = highest > MAX(BAD_FACTOR * extreme.usual, extreme.usual + margin);
	return extreme;
}

// Returns the row that is furthest above its usual rate, or SIZE_MAX if no row is above it.
static size_t find_heaviest(const struct time_series *series)
{
	size_t heaviest = SIZE_MAX;
	double most = 0;
	for (size_t i = 0; i < series->rows.count; i++) {
		double excess = series->rows.items[i].excess ?: series->rows.items[i].total_change;
		if (excess > most) {
			most = excess;
			heaviest = i;
		}
	}
	return heaviest;
}

static bool has_reasons(const struct table *table, size_t row)
{
	return table->rows->list.items[row].paused_ns >= BAD_PAUSE_NS ||
	       table->series.rows.items[row].excess > 0;
}

// A request counts for the row in which it began, and what held it up may lie in a later one.
static size_t find_reasons(const struct table *table, size_t row)
{
	const struct time_rows *rows = table->rows;
	uint64_t reach_ns = rows->of_windows ? 0 : rows->list.items[row].requests.max_ns;
	size_t last =
		MIN(row + (reach_ns + rows->step_ns - 1) / rows->step_ns, rows->list.count - 1);
	for (size_t i = row; i <= last; i++)
		if (has_reasons(table, i))
			return i;
	return row;
}

static void write_reasons(const struct table *table, size_t index)
{
	FILE *out = table->out;
	const struct time_row *times = &table->rows->list.items[index];
	const struct series_row *row = &table->series.rows.items[index];
	if (times->paused_ns >= BAD_PAUSE_NS) {
		fprintf(out, "  paused for %s%s", duration_format(times->paused_ns).text,
			times->pause_cause ? ", longest for " : "");
		escape_terminal(out, times->pause_cause ?: "");
		fputc('\n', out);
	}
	if (row->excess > 0) {
		fprintf(out, "  %s %s more than usual ", format_rate(table, row->excess).text,
			unit_of(table));
		write_place(table, row->place);
		fputc('\n', out);
	} else if (row->total_change != 0) {
		fprintf(out, "  %s %s instead of the usual %s\n",
			format_rate(table, row->rate).text, unit_of(table),
			format_rate(table, table->series.usual_rate).text);
	}
}

// Users notice slow requests most, so the worst row is chosen by its requests, then by its pauses,
// and only then by its samples.
static void write_worst(const struct table *table)
{
	const struct time_rows *rows = table->rows;
	struct extreme requests = find_extreme(rows, p99_of, BAD_REQUEST_NS);
	struct extreme pauses =
		find_extreme(rows, paused_part_of, (double)BAD_PAUSE_NS / (double)rows->step_ns);
	size_t worst = requests.is_bad ? requests.row
		       : pauses.is_bad ? pauses.row
				       : find_heaviest(&table->series);
	if (worst == SIZE_MAX) {
		fputs("\nNo step is clearly worse than the usual one.\n", table->out);
		return;
	}
	fprintf(table->out, "\nWorst: %s\n", format_start(table, worst).text);
	if (rows->list.items[worst].requests.count)
		fprintf(table->out, "  p99 was %s, and is usually %s\n",
			duration_format((uint64_t)p99_of(&rows->list.items[worst])).text,
			duration_format((uint64_t)requests.usual).text);
	size_t last = requests.is_bad ? find_reasons(table, worst) : worst;
	if (last != worst)
		fprintf(table->out, "  its slowest request may have lasted into %s:\n",
			format_start(table, last).text);
	write_reasons(table, last);
	uint64_t length_ns = rows->of_windows ? rows->step_ns : rows->list.items[last].recorded_ns;
	fprintf(table->out, "  to see only that time: --from %s --to %s\n",
		format_option(table, worst * rows->step_ns).text,
		format_option(table, last * rows->step_ns + length_ns).text);
}

void text_write_by_time(const struct profile *profile, const struct view *view,
			const struct time_rows *rows, FILE *out)
{
	text_write_title(profile, view, out);
	if (!profile->events.count)
		fputs("no samples\n", out);
	CLEANUP(vec_free) VEC(struct measure) measures = {0};
	CLEANUP(vec_free) typeof(measures) levels = {0};
	for (uint32_t event = 0; event < profile->events.count; event++) {
		struct measure measure = measure_event(profile, view, event, IDLE_AS_VIEWED);
		bool is_level = event_is_level(&profile->events.items[event]);
		if (!is_level || !rows->of_windows)
			text_write_summary(&measure, out);
		if (measure.total && rows->list.count)
			VEC_PUSH(is_level ? &levels : &measures, measure);
	}
	VEC_FOREACH(measure, &measures) {
		// Requests and pauses belong to no event, so only the first table has them.
		bool first = measure == measures.items;
		struct table table = {measure, &profile->events.items[measure->event], view, rows,
				      .out = out};
		VEC_FOREACH(row, &rows->list) {
			table.has_requests |= first && row->requests.count;
			table.has_pauses |= first && row->paused_ns;
		}
		time_series_compute(measure, view, rows, &table.series);
		write_table(&table);
		if (first && rows->unlisted_requests && !view->slower_than)
			fprintf(out,
				"Requests that are in no row, because their times were not kept: "
				"%s\n",
				count_format(rows->unlisted_requests).text);
		if (first)
			write_worst(&table);
		time_series_clear(&table.series);
	}
	VEC_FOREACH(measure, &levels)
		text_write_level_by_time(measure, view, rows, out);
}
