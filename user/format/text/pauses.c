// Writes the section on safepoints. The time to reach a safepoint always stands apart from the time
// of its operation, so that a thread which is slow to stop never reads as a slow collection.
#include "base/clock.h"
#include "base/escape.h"
#include "base/map.h"
#include "base/text.h"
#include "format/text/sections.h"
#include "profile/analysis/origin.h"

enum {
	MAX_CAUSES = 6,
	MAX_LISTED = 5,
	MAX_LATE_FRAMES = 6
};

// Shorter pauses are counted, but are not listed one by one.
#define MIN_LISTED_NS NS_PER_MS
// If threads took at least this long to stop, the report describes that wait apart from the
// operation.
#define NOTABLE_REACH_NS (10 * NS_PER_MS)
// From this share of the time on, pauses are among the first findings. viewer/model/pauses.js has
// the same limit.
#define NOTABLE_PERCENT 5

struct cause_row {
	const struct pause *example;
	uint64_t count, reach_ns, operation_ns, longest_ns;
};

DEFINE_VEC(cause_rows, struct cause_row)

void text_write_operation(const struct profile *profile, const struct pause *pause, FILE *out)
{
	const char *cause = profile_string(profile, pause->cause);
	const char *why = profile_string(profile, pause->gc_cause);
	if (!pause_is_gc(profile, pause)) {
		escape_terminal(out, *cause ? cause : "an unknown operation");
		return;
	}
	fputs(pause_is_full_gc(profile, pause) ? "a full GC (" : "a GC pause (", out);
	bool has_prefix = text_starts_with(why, PAUSE_FULL_GC_PREFIX);
	escape_terminal(out, has_prefix ? why + strlen(PAUSE_FULL_GC_PREFIX) : *why ? why : cause);
	fputs(has_prefix ? "" : ")", out);
}

// Returns the depth of the stack up to its innermost frame that belongs to neither the kernel nor
// the JVM.
static size_t depth_of_code(const struct profile *profile, struct stack stack)
{
	size_t depth = stack.depth;
	while (depth && origin_of_frame(profile, stack.frames[depth - 1]) < ORIGIN_JDK)
		depth--;
	return depth ?: stack.depth;
}

void text_write_late_thread(const struct profile *profile, const struct view *view,
			    const struct pause *pause, FILE *out)
{
	struct stack stack = profile_stack(profile, pause->late_stack);
	if (!stack.depth) {
		fputs("threads to stop", out);
		return;
	}
	fputc('"', out);
	// A store keeps the thread's pool, but not its name.
	escape_terminal(out, profile_label(profile, pause->late_labels, LABEL_THREAD) ?: profile_label(profile, pause->late_labels, LABEL_POOL) ?: MARKER_UNKNOWN);
	const char *label = profile_label(profile, pause->late_labels, LABEL_STATE) ?: "";
	enum thread_state state = state_from_name(label);
	fputs(state == STATE_RUNNABLE ? "\", which was short of CPU time, in "
	      : state == STATE_DISK   ? "\", which waited for the disk, in "
				      : "\" in ",
	      out);
	text_write_spelled(profile, view, stack.frames[depth_of_code(profile, stack) - 1], out);
}

static void describe_pause(const struct profile *profile, const struct view *view,
			   const struct pause *pause, FILE *out)
{
	bool is_slow = pause_is_slow_to_reach(pause);
	if (!is_slow && pause->reach_ns < NOTABLE_REACH_NS) {
		text_write_operation(profile, pause, out);
		return;
	}
	fprintf(out, "%swaited %s for ", is_slow ? "a slow safepoint: " : "a safepoint that ",
		duration_format(pause->reach_ns).text);
	text_write_late_thread(profile, view, pause, out);
	uint64_t rest_ns = pause->duration_ns - MIN(pause->reach_ns, pause->duration_ns);
	if (rest_ns)
		fprintf(out, ", then took %s for ", duration_format(rest_ns).text);
	else
		fputs(", in order to start ", out);
	text_write_operation(profile, pause, out);
}

static int compare_causes(const void *a, const void *b)
{
	const struct cause_row *first = a, *second = b;
	return COMPARE(second->reach_ns + second->operation_ns,
		       first->reach_ns + first->operation_ns);
}

static void add_to_row(struct cause_row *row, const struct pause *pause)
{
	row->count++;
	row->reach_ns += pause->reach_ns;
	row->operation_ns += pause->duration_ns - MIN(pause->reach_ns, pause->duration_ns);
	row->longest_ns = MAX(row->longest_ns, pause->duration_ns);
}

static void write_causes(const struct profile *profile, FILE *out)
{
	CLEANUP(vec_free) struct cause_rows rows = {0};
	CLEANUP(map_clear) struct map indexes = {0};
	VEC_FOREACH(pause, &profile->pauses) {
		union map_value *index =
			map_insert(&indexes, (uint64_t)pause->cause << 32 | pause->gc_cause);
		if (!index->number) {
			VEC_PUSH(&rows, {pause});
			index->number = rows.count;
		}
		add_to_row(&rows.items[index->number - 1], pause);
	}
	VEC_SORT(&rows, compare_causes);
	fprintf(out, "%7s %17s %10s  %s\n", "count", "wait for threads", "operation", "cause");
	for (size_t i = 0; i < MIN(rows.count, MAX_CAUSES); i++) {
		const struct cause_row *row = &rows.items[i];
		fprintf(out, "%7s %17s %10s  ", count_format(row->count).text,
			duration_format(row->reach_ns).text,
			duration_format(row->operation_ns).text);
		const char *cause = profile_string(profile, row->example->cause);
		const char *why = profile_string(profile, row->example->gc_cause);
		escape_terminal(out, *cause ? cause : *why ? "GC" : MARKER_UNKNOWN);
		fputs(*why ? ": " : "", out);
		escape_terminal(out, why);
		fputc('\n', out);
	}
	if (rows.count > MAX_CAUSES)
		fprintf(out, "%38s%zu more\n", "", rows.count - MAX_CAUSES);
}

static void write_late_stack(const struct profile *profile, const struct view *view,
			     uint32_t late_stack, FILE *out)
{
	struct stack stack = profile_stack(profile, late_stack);
	size_t depth = depth_of_code(profile, stack), shown = 0;
	for (; depth && shown < MAX_LATE_FRAMES; depth--) {
		if (shown && origin_of_frame(profile, stack.frames[depth - 1]) < ORIGIN_JDK)
			continue;
		fprintf(out, "%28sat ", "");
		text_write_spelled(profile, view, stack.frames[depth - 1], out);
		fputc('\n', out);
		shown++;
	}
}

static int compare_lengths(const void *a, const void *b)
{
	return COMPARE((*(const struct pause *const *)b)->duration_ns,
		       (*(const struct pause *const *)a)->duration_ns);
}

static void write_longest(const struct profile *profile, const struct view *view,
			  bool names_process, FILE *out)
{
	CLEANUP(vec_free) VEC(const struct pause *) longest = {0};
	VEC_FOREACH(pause, &profile->pauses)
		if (pause->duration_ns >= MIN_LISTED_NS)
			VEC_PUSH(&longest, pause);
	VEC_SORT(&longest, compare_lengths);
	CLEANUP(map_clear) struct map shown_stacks = {0};
	for (size_t i = 0; i < MIN(longest.count, MAX_LISTED); i++) {
		const struct pause *pause = longest.items[i];
		fputs(i ? "" : "  The longest:\n", out);
		fprintf(out, "  %s", text_format_time(profile, pause->start_ns).text);
		fprintf(out, " %9s  ", duration_format(pause->duration_ns).text);
		if (names_process) {
			fputs("pid ", out);
			escape_terminal(out,
					profile_label(profile, pause->labels, LABEL_PID) ?: "?");
			fputs(": ", out);
		}
		describe_pause(profile, view, pause, out);
		fputc('\n', out);
		if (pause->reach_ns >= NOTABLE_REACH_NS &&
		    !map_insert(&shown_stacks, pause->late_stack)->number++)
			write_late_stack(profile, view, pause->late_stack, out);
	}
}

// Pauses are recorded together with waits, so they have the same gaps.
static uint64_t recorded_ns(const struct profile *profile)
{
	VEC_FOREACH(event, &profile->events)
		if (event_holds_waits(event))
			return text_running_ns(profile, event);
	return text_running_ns(profile, profile->events.count ? profile->events.items : NULL);
}

void text_write_pause_finding(const struct profile *profile, const struct view *view, FILE *out)
{
	// The pauses of different JVMs overlap, so only the JVM that paused most is described.
	CLEANUP(map_clear) struct map by_process = {0};
	uint64_t total_ns = 0, whole_ns = recorded_ns(profile);
	uint32_t process = 0;
	VEC_FOREACH(pause, &profile->pauses) {
		uint64_t sum_ns = map_insert(&by_process, pause->labels)->number +=
			pause->duration_ns;
		process = sum_ns > total_ns ? pause->labels : process;
		total_ns = MAX(total_ns, sum_ns);
	}
	const struct pause *longest = NULL;
	bool several_processes = false;
	VEC_FOREACH(pause, &profile->pauses) {
		several_processes |= pause->labels != process;
		if (pause->labels == process &&
		    (!longest || pause->duration_ns > longest->duration_ns))
			longest = pause;
	}
	if (!longest || view->ttsp || !whole_ns || total_ns < whole_ns / 100 * NOTABLE_PERCENT)
		return;
	fputs("\nThe JVM", out);
	if (several_processes) {
		fputs(" with pid ", out);
		escape_terminal(out, profile_label(profile, process, LABEL_PID) ?: "?");
	}
	fprintf(out,
		" was paused for %.1f%% of the time. The section \"Safepoints\" below has the "
		"details.\n",
		100.0 * (double)total_ns / (double)whole_ns);
	fprintf(out, "  The longest pause (%s): ", duration_format(longest->duration_ns).text);
	describe_pause(profile, view, longest, out);
	fputc('\n', out);
}

void text_write_pauses(const struct profile *profile, const struct view *view, FILE *out)
{
	if (!profile->pauses.count)
		return;
	struct cause_row all = {0};
	bool several_processes = false;
	VEC_FOREACH(pause, &profile->pauses) {
		add_to_row(&all, pause);
		several_processes |= pause->labels != profile->pauses.items[0].labels;
	}
	uint64_t total_ns = all.reach_ns + all.operation_ns;
	fprintf(out, "\nSafepoints: %s, %s in all", count_format(all.count).text,
		duration_format(total_ns).text);
	uint64_t whole_ns = recorded_ns(profile);
	if (!several_processes && whole_ns)
		fprintf(out, " (%.1f%% of the time)", 100.0 * (double)total_ns / (double)whole_ns);
	fprintf(out, ", the longest %s\n", duration_format(all.longest_ns).text);
	if (all.reach_ns >= NOTABLE_REACH_NS && all.reach_ns > total_ns / 2)
		fprintf(out,
			"  %.0f%% of that was the wait for threads to stop, which is not GC "
			"work.%s\n",
			100.0 * (double)all.reach_ns / (double)total_ns,
			view->ttsp ? "" : " --ttsp shows what ran then.");
	write_causes(profile, out);
	write_longest(profile, view, several_processes, out);
}
