// Writes where the time of each thread pool went, and which threads spent the whole window in one
// wait.
#include "profile/analysis/waits.h"
#include "base/alloc.h"
#include "base/escape.h"
#include "format/text/sections.h"
#include "profile/analysis/origin.h"

#include <string.h>

enum {
	MAX_POOLS = 8,
	MAX_PLACES = 8,
	MAX_DETAILS = 3,
	MAX_STUCK_SITES = 10,
	MAX_STUCK_NAMES = 3
};

struct writer {
	const struct measure *measure;
	const struct view *view;
	FILE *out;
	bool has_durations; // the rows get three more columns
};

static void write_name(const struct writer *writer, uint32_t frame, const struct view *view)
{
	text_write_spelled(writer->measure->profile, view, frame, writer->out);
}

// `detail` may be NULL.
static void write_site(const struct writer *writer, struct call_site site, const char *detail)
{
	text_write_caller(writer->measure->profile, writer->view, site.caller, writer->out);
	if (site.lock) {
		fputs("  on ", writer->out);
		write_name(writer, site.lock, writer->view);
	} else if (site.callee) {
		fputs("  in ", writer->out);
		write_name(writer, site.callee, &(struct view){.simple = true});
	}
	// A waker with only kernel frames is a timer or an interrupt.
	if (site.waker && origin_of_frame(writer->measure->profile, site.waker) == ORIGIN_KERNEL) {
		fputs("  woken by the kernel", writer->out);
	} else if (site.waker) {
		fputs("  woken by ", writer->out);
		write_name(writer, site.waker,
			   &(struct view){.simple = true, .lines = writer->view->lines});
	}
	if (detail) {
		fputs("  ", writer->out);
		escape_terminal(writer->out, detail);
	}
	fputc('\n', writer->out);
}

// Returns the state with the largest amount, and sets that amount to 0 in `amounts`.
static enum thread_state take_largest(uint64_t amounts[STATE_COUNT], uint64_t *ret_amount)
{
	enum thread_state largest = 0;
	for (enum thread_state state = 0; state < STATE_COUNT; state++)
		if (amounts[state] > amounts[largest])
			largest = state;
	*ret_amount = amounts[largest];
	amounts[largest] = 0;
	return largest;
}

static double percent(uint64_t part, uint64_t whole)
{
	return 100.0 * (double)part / (double)whole;
}

static void write_figure(const struct writer *writer, bool is_estimate, const char *figure)
{
	CLEANUP(free) char *marked = xasprintf("%s%s", is_estimate ? "~" : "", figure);
	fprintf(writer->out, " %8s", marked);
}

// Writes the columns before the place.
static void write_total(const struct writer *writer, const struct wait_total *total,
			uint64_t pool_amount, const char *state)
{
	fprintf(writer->out, "%6.1f%% %9s", percent(total->amount, pool_amount),
		measure_format(writer->measure, total->amount).text);
	const struct histogram *durations = &total->durations;
	if (durations->count) {
		// Every wait that lasts at least one interval is recorded, so a maximum above the
		// interval is exact.
		uint64_t period =
			writer->measure->profile->events.items[writer->measure->event].period;
		write_figure(writer, total->estimated, count_format(durations->count).text);
		write_figure(writer, total->estimated,
			     duration_format(histogram_percentile(durations, 50)).text);
		write_figure(writer, total->estimated && durations->max_ns < period,
			     duration_format(durations->max_ns).text);
	} else if (writer->has_durations) {
		fprintf(writer->out, "%27s", "");
	}
	fprintf(writer->out, writer->has_durations ? "  %-9s  " : "  %-16s  ", state);
}

static void write_row(const struct writer *writer, const struct wait_row *row, uint64_t pool_amount)
{
	const struct wait_detail *details = row->details.items;
	bool has_one_detail =
		row->details.count == 1 && percent(details->total.amount, row->total.amount) >= 95;
	write_total(writer, &row->total, pool_amount, state_name(row->state));
	write_site(writer, row->site, has_one_detail ? details->phrase : NULL);
	if (has_one_detail)
		return;
	struct wait_total rest = {0};
	for (size_t i = 0; i < row->details.count; i++) {
		if (i >= MAX_DETAILS) {
			rest.amount += details[i].total.amount;
			continue;
		}
		write_total(writer, &details[i].total, pool_amount, "");
		fputs("  ", writer->out);
		escape_terminal(writer->out, details[i].phrase);
		fputc('\n', writer->out);
	}
	if (rest.amount) {
		write_total(writer, &rest, pool_amount, "");
		fprintf(writer->out, "  %zu more\n", row->details.count - MAX_DETAILS);
	}
}

static void write_rows(const struct writer *writer, const struct wait_pool *pool)
{
	if (writer->has_durations)
		fputs("  share      time    waits   median      max  state\n", writer->out);
	struct wait_total rest = {.amount = pool->amount};
	size_t shown = 0, places = 0;
	VEC_FOREACH(row, &pool->rows) {
		bool is_first_state = !shown || row->place != row[-1].place;
		places += is_first_state;
		if (shown && (places > MAX_PLACES ||
			      measure_share(writer->measure, row->place_amount) < 0.2))
			break;
		if (!is_first_state && percent(row->total.amount, pool->amount) < 0.5)
			continue;
		write_row(writer, row, pool->amount);
		rest.amount -= row->total.amount;
		shown++;
	}
	if (percent(rest.amount, pool->amount) >= 0.05) {
		write_total(writer, &rest, pool->amount, "");
		fprintf(writer->out, "%zu more\n", pool->rows.count - shown);
	}
}

void text_write_states(const uint64_t amounts[STATE_COUNT], FILE *out)
{
	uint64_t left[STATE_COUNT], whole = 0, amount;
	for (enum thread_state state = 0; state < STATE_COUNT; state++)
		whole += left[state] = amounts[state];
	if (!whole)
		return;
	for (const char *separator = "  by state: ";; separator = ", ") {
		enum thread_state state = take_largest(left, &amount);
		if (percent(amount, whole) < 0.05)
			break;
		fprintf(out, "%s%s %.1f%%", separator, state_name(state), percent(amount, whole));
	}
	fputc('\n', out);
}

static void write_pool(const struct writer *writer, struct wait_pool pool)
{
	FILE *out = writer->out;
	const struct profile *profile = writer->measure->profile;
	fputc('\n', out);
	escape_terminal(out, pool.name);
	if (pool.threads > 1)
		fprintf(out, " (%s threads)", count_format(pool.threads).text);
	fprintf(out, ": %s, %.1f%% of ", measure_format(writer->measure, pool.amount).text,
		measure_share(writer->measure, pool.amount));
	escape_terminal(out, profile->events.items[writer->measure->event].name);
	fputc('\n', out);
	text_write_states(pool.by_state, out);
	if (!pool.of_jvm)
		write_rows(writer, &pool);
}

static void write_longest(const struct writer *writer, const struct waits *waits)
{
	FILE *out = writer->out;
	fputs("\nLongest waits, at most one for each thread and stack\n", out);
	const struct profile *profile = writer->measure->profile;
	for (size_t i = 0; i < waits->longest_count; i++) {
		const struct long_wait *wait = &waits->longest[i];
		fprintf(out, "%9s  at %s  %-9s  ", duration_format(wait->length_ns).text,
			text_format_time(profile, wait->start_ns).text, state_name(wait->state));
		escape_terminal(out, wait->thread);
		fputs(": ", out);
		write_site(writer, wait->site, wait->detail);
	}
}

static void write_stuck(const struct writer *writer, const struct waits *waits)
{
	FILE *out = writer->out;
	const struct stuck_thread *thread = waits->stuck.items, *end = thread + waits->stuck.count;
	fprintf(out, "\nStuck in one wait for the whole window: %s thread%s\n",
		count_format(waits->stuck.count).text, waits->stuck.count == 1 ? "" : "s");
	for (size_t sites = 0; thread < end && sites < MAX_STUCK_SITES; sites++) {
		const struct stuck_thread *first = thread;
		fprintf(out, "  %-9s  ", state_name(first->state));
		write_site(writer, first->site, first->detail);
		for (; thread < end && thread->state == first->state &&
		       thread->detail == first->detail &&
		       memcmp(&thread->site, &first->site, sizeof(first->site)) == 0;
		     thread++) {
			if (thread - first >= MAX_STUCK_NAMES)
				continue;
			fputs(thread == first ? "               " : ", ", out);
			escape_terminal(out, thread->name);
		}
		if (thread - first > MAX_STUCK_NAMES)
			fprintf(out, " and %td more", thread - first - MAX_STUCK_NAMES);
		fputc('\n', out);
	}
	if (thread < end)
		fprintf(out, "  and %td more\n", end - thread);
}

static double share_of_state(const struct writer *writer, const struct waits *waits,
			     enum thread_state state)
{
	uint64_t amount = 0;
	VEC_FOREACH(pool, &waits->pools)
		amount += pool->by_state[state];
	return measure_share(writer->measure, amount);
}

static void write_starvation(const struct writer *writer, const struct waits *waits)
{
	double throttled = share_of_state(writer, waits, STATE_THROTTLED);
	const struct wait_detail *quota = NULL;
	VEC_FOREACH(pool, &waits->pools)
		VEC_FOREACH(row, &pool->rows)
			if (row->state == STATE_THROTTLED && row->details.count &&
			    (!quota || row->details.items->total.amount > quota->total.amount))
				quota = row->details.items;
	if (throttled >= 1) {
		fprintf(writer->out,
			"\nFor %.0f%% of this time, threads were throttled: their cgroup had used "
			"up its ",
			throttled);
		escape_terminal(writer->out, quota ? quota->phrase : "CPU quota");
		fputs(".\nRaise the quota, or use -e cpu to see what uses it up.\n", writer->out);
	}
	double runnable = share_of_state(writer, waits, STATE_RUNNABLE) -
			  measure_share(writer->measure, waits->without_carrier);
	if (runnable < 10)
		return;
	// A profile without distributions may come from a source that cannot tell a busy host from
	// a throttled cgroup.
	fprintf(writer->out,
		"\nFor %.0f%% of this time, threads were ready to run but had no CPU: %s\n",
		runnable,
		writer->has_durations || throttled > 0
			? "other threads were using all CPUs."
			: "the host is overloaded,\nor their cgroup is throttled.");
}

static void write_virtual_threads(const struct writer *writer, const struct waits *waits)
{
	double without_carrier = measure_share(writer->measure, waits->without_carrier);
	if (without_carrier >= 10)
		fprintf(writer->out,
			"\nFor %.0f%% of this time, virtual threads were ready to run but had no "
			"carrier.\n",
			without_carrier);
	// A few pinned threads can delay very many other threads, so a small share of pinned time
	// can still matter.
	if (waits->pinned &&
	    (without_carrier >= 10 || measure_share(writer->measure, waits->pinned) >= 1))
		fprintf(writer->out,
			"\nVirtual threads waited for %s while pinned, so their carriers could run "
			"no other thread.\n"
			"--where pinned=true shows only those waits.\n",
			measure_format(writer->measure, waits->pinned).text);
	if (writer->has_durations && measure_share(writer->measure, waits->unmounted) >= 1)
		fputs("\nUnmounted virtual threads are read at intervals, so the time of their "
		      "waits is included,\nbut the columns waits, median and max leave those waits "
		      "out.\n",
		      writer->out);
}

void text_write_waits(const struct measure *measure, const struct view *view, FILE *out)
{
	CLEANUP(waits_destroy) struct waits *waits = waits_create(measure, view);
	struct writer writer = {measure, view, out};
	VEC_FOREACH(pool, &waits->pools)
		VEC_FOREACH(row, &pool->rows)
			writer.has_durations |= row->total.durations.count > 0;
	uint64_t rest = measure->total;
	size_t shown = 0;
	for (; shown < MIN(waits->pools.count, MAX_POOLS); shown++) {
		struct wait_pool pool = waits->pools.items[shown];
		if (shown && measure_share(measure, pool.amount) < 1)
			break;
		write_pool(&writer, pool);
		rest -= pool.amount;
	}
	if (rest)
		fprintf(out, "\n%zu more %s%s: %s, %.1f%%\n", waits->pools.count - shown,
			view->threads ? "thread" : "pool",
			waits->pools.count - shown == 1 ? "" : "s",
			measure_format(measure, rest).text, measure_share(measure, rest));
	if (waits->longest_count)
		write_longest(&writer, waits);
	if (waits->stuck.count)
		write_stuck(&writer, waits);
	write_starvation(&writer, waits);
	write_virtual_threads(&writer, waits);
}
