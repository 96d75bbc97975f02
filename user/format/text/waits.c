// For each thread pool, where its time went; and the threads that never moved.
#include "profile/analysis/waits.h"

#include "base/escape.h"
#include "format/text/sections.h"
#include "profile/analysis/origin.h"

#include <string.h>

enum {
	MAX_POOLS = 8,
	MAX_ROWS = 8,
	MAX_STUCK_SITES = 10,
	MAX_STUCK_NAMES = 3
};

struct writer {
	const struct measure *measure;
	const struct view *view;
	FILE *out;
};

static void write_name(const struct writer *writer, uint32_t frame, const struct view *view)
{
	struct frame_text text = profile_frame_text(writer->measure->profile, frame);
	CLEANUP(free) char *name = view_spell(view, &text);
	escape_terminal(writer->out, frame ? name : MARKER_UNKNOWN);
}

// `other_callee` may be 0.
static void write_site(const struct writer *writer, struct call_site site, uint32_t other_callee)
{
	struct view merged_tiers = *writer->view;
	merged_tiers.annotate = false;
	merged_tiers.simple |=
		origin_of_frame(writer->measure->profile, site.caller) != ORIGIN_APPLICATION;
	write_name(writer, site.caller, &merged_tiers);
	if (site.lock) {
		fputs("  on ", writer->out);
		write_name(writer, site.lock, writer->view);
	} else if (site.callee) {
		fputs("  in ", writer->out);
		write_name(writer, site.callee, &(struct view){.simple = true});
		const struct profile *profile = writer->measure->profile;
		if (other_callee && profile_frame(profile, other_callee)->name !=
					    profile_frame(profile, site.callee)->name) {
			fputs(" and ", writer->out);
			write_name(writer, other_callee, &(struct view){.simple = true});
		}
	}
	// By a timer or an interrupt.
	if (site.waker && origin_of_frame(writer->measure->profile, site.waker) == ORIGIN_KERNEL) {
		fputs("  woken by the kernel", writer->out);
	} else if (site.waker) {
		fputs("  woken by ", writer->out);
		write_name(writer, site.waker,
			   &(struct view){.simple = true, .lines = writer->view->lines});
	}
	fputc('\n', writer->out);
}

// Takes the largest out of `amounts`.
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

static void write_row(const struct writer *writer, struct wait_row row, uint64_t pool_amount)
{
	uint64_t first_amount, second_amount;
	enum thread_state first = take_largest(row.by_state, &first_amount);
	enum thread_state second = take_largest(row.by_state, &second_amount);
	bool mixed = second_amount >= row.amount / 5 && second_amount;
	char states[32];
	snprintf(states, sizeof(states), "%s%s%s", state_name(first), mixed ? "+" : "",
		 mixed ? state_name(second) : "");
	fprintf(writer->out, "%6.1f%% %9s  %-16s  ", percent(row.amount, pool_amount),
		measure_format(writer->measure, row.amount).text, states);
	uint32_t other_callee = mixed ? row.callees[second] : 0;
	row.site.callee = row.callees[first] ?: other_callee;
	write_site(writer, row.site, other_callee);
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
	if (pool.of_jvm)
		return;

	uint64_t rest = pool.amount;
	size_t shown = 0;
	for (; shown < MIN(pool.rows.count, MAX_ROWS); shown++) {
		struct wait_row row = pool.rows.items[shown];
		if (shown && measure_share(writer->measure, row.amount) < 0.2)
			break;
		write_row(writer, row, pool.amount);
		rest -= row.amount;
	}
	if (percent(rest, pool.amount) >= 0.05)
		fprintf(out, "%6.1f%% %9s  %-16s  %zu more\n", percent(rest, pool.amount),
			measure_format(writer->measure, rest).text, "", pool.rows.count - shown);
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
		write_site(writer, first->site, 0);
		for (; thread < end && thread->state == first->state &&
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

static void write_starvation(const struct writer *writer, const struct waits *waits)
{
	uint64_t runnable = 0;
	VEC_FOREACH(pool, &waits->pools)
		runnable += pool->by_state[STATE_RUNNABLE];
	double share = measure_share(writer->measure, runnable);
	if (share >= 10)
		fprintf(writer->out,
			"\nFor %.0f%% of this time, threads were ready to run but had no CPU: the "
			"host is overloaded,\n"
			"or their cgroup is throttled.\n",
			share);
}

void text_write_waits(const struct measure *measure, const struct view *view, FILE *out)
{
	CLEANUP(waits_destroy) struct waits *waits = waits_create(measure, view);
	struct writer writer = {measure, view, out};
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
	if (waits->stuck.count)
		write_stuck(&writer, waits);
	write_starvation(&writer, waits);
}
