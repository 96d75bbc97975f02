// Writes the text of `perf script`, with a header line and a stack for each sample, in order of
// time. Samples that the profile has merged are one record, whose period is their sum. Addresses
// are 0, because a profile holds none.
#include "base/alloc.h"
#include "base/clock.h"
#include "base/escape.h"
#include "format/format.h"

#include <inttypes.h>

static int compare_times(const void *a, const void *b)
{
	const struct sample *left = *(const struct sample *const *)a;
	const struct sample *right = *(const struct sample *const *)b;
	return COMPARE(left->time_ns, right->time_ns) ?: COMPARE(left, right);
}

static uint64_t label_number(const struct profile *profile, uint32_t labels, const char *key)
{
	return strtoull(profile_label(profile, labels, key) ?: "0", NULL, 10);
}

// Readers tell the kind of a frame by its file.
static void write_frame(const struct profile *profile, uint32_t id, uint64_t pid, FILE *out)
{
	struct frame_text frame = profile_frame_text(profile, id);
	fprintf(out, "\t%16x ", 0);
	escape_terminal(out, *frame.name ? frame.name : MARKER_UNKNOWN);
	fputs(" (", out);
	if (frame.kind == FRAME_KERNEL)
		fputs("[kernel.kallsyms]", out);
	else if (frame_kind_is_java(frame.kind) || frame.kind == FRAME_STUB)
		fprintf(out, "/tmp/perf-%" PRIu64 ".map", pid);
	else
		escape_terminal(out, *frame.library ? frame.library : MARKER_UNKNOWN);
	fputs(")\n", out);
}

static void write_sample(const struct profile *profile, const struct sample *sample, FILE *out)
{
	const struct event *event = &profile->events.items[sample->event];
	uint64_t pid = label_number(profile, sample->labels, LABEL_PID);
	const char *name = profile_label(profile, sample->labels, LABEL_THREAD)
				   ?: profile_label(profile, sample->labels, LABEL_PROCESS);
	escape_terminal(out, name ?: "unknown");
	fprintf(out, " %" PRIu64 "/%" PRIu64 " %llu.%06llu: %10" PRIu64 " ", pid,
		label_number(profile, sample->labels, LABEL_TID), sample->time_ns / NS_PER_S,
		sample->time_ns % NS_PER_S / NS_PER_US, sample->weight ?: sample->count);
	escape_terminal(out, event_has(event, TRAIT_CPU_CLOCK) ? "cpu-clock" : event->name);
	fputs(":\n", out);
	struct stack stack = profile_stack(profile, sample->stack);
	for (size_t i = stack.depth; i--;)
		write_frame(profile, stack.frames[i], pid, out);
	fputc('\n', out);
}

static struct error *write_script(const struct profile *profile, UNUSED const struct view *view,
				  FILE *out)
{
	CLEANUP(vec_free) VEC(const struct sample *) samples = {0};
	VEC_FOREACH(sample, &profile->samples)
		VEC_PUSH(&samples, sample);
	VEC_SORT(&samples, compare_times);
	VEC_FOREACH(sample, &samples)
		write_sample(profile, *sample, out);
	return NULL;
}

const struct format script_format = {
	.name = "script",
	.content_type = "text/plain; charset=utf-8",
	.resolution_ns = RESOLUTION_EXACT,
	.adjust_view = format_keep_labels,
	.write = write_script,
};
