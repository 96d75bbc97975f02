// Writes the formats summary, flat and traces. They have the layout of async-profiler's text, so
// that scripts that read that text keep working. Unlike `text`, they hide no idle time and shorten
// no stack.
#include "base/escape.h"
#include "format/format.h"
#include "format/text/sections.h"

#include <inttypes.h>

// The sum of the samples whose stacks, or whose leaves, have the same names.
struct entry {
	struct stack stack;
	uint64_t count, amount;
	uint32_t order; // of arrival, which breaks ties
};

DEFINE_VEC(entries, struct entry)

struct listing {
	struct measure measure;
	struct totals *totals;
	const char *unit;
	FILE *out;
};

static int compare_entries(const void *a, const void *b)
{
	const struct entry *left = a, *right = b;
	return COMPARE(right->amount, left->amount) ?: COMPARE(left->order, right->order);
}

// Returns the `limit` heaviest entries, or all entries if `limit` is 0.
static struct entries sum_samples(const struct listing *listing, bool by_leaf, uint32_t limit)
{
	const struct profile *profile = listing->measure.profile;
	struct entries entries = {0};
	CLEANUP(intern_clear) struct intern keys = {0};
	CLEANUP(vec_free) struct u32_vec key = {0};
	VEC_FOREACH(sample, &profile->samples) {
		uint64_t amount = measure_amount(&listing->measure, sample);
		if (!amount)
			continue;
		struct stack stack = profile_stack(profile, sample->stack);
		if (by_leaf && stack.depth)
			stack = (struct stack){stack.frames + stack.depth - 1, 1};
		key.count = 0;
		VEC_PUSH(&key, stack.depth);
		for (size_t i = 0; i < stack.depth; i++)
			VEC_PUSH(&key, listing->totals->method_of[stack.frames[i]]);
		uint32_t index = intern_add(&keys, key.items, key.count * sizeof(*key.items));
		if (index == entries.count)
			VEC_PUSH(&entries, {.stack = stack, .order = index});
		entries.items[index].count += sample->count;
		entries.items[index].amount += amount;
	}
	VEC_SORT(&entries, compare_entries);
	entries.count = MIN(entries.count, limit ?: entries.count);
	return entries;
}

static void write_frame(const struct listing *listing, struct stack stack, size_t from_leaf)
{
	uint32_t frame = stack.depth ? stack.frames[stack.depth - 1 - from_leaf] : 0;
	text_write_frame(listing->measure.profile, frame, listing->out);
	fputc('\n', listing->out);
}

static void write_stacks(const struct listing *listing, uint32_t limit)
{
	CLEANUP(vec_free) struct entries entries = sum_samples(listing, false, limit);
	VEC_FOREACH(entry, &entries) {
		fprintf(listing->out, "--- %" PRIu64 " %s (%.2f%%), %" PRIu64 " sample%s\n",
			entry->amount, listing->unit,
			measure_share(&listing->measure, entry->amount), entry->count,
			entry->count == 1 ? "" : "s");
		for (size_t i = 0; i < MAX(entry->stack.depth, 1); i++) {
			fprintf(listing->out, "  [%2zu] ", i);
			write_frame(listing, entry->stack, i);
		}
		fputc('\n', listing->out);
	}
}

static void write_methods(const struct listing *listing, uint32_t limit)
{
	CLEANUP(vec_free) struct entries entries = sum_samples(listing, true, limit);
	fprintf(listing->out, "%12s  percent  samples  top\n  ----------  -------  -------  ---\n",
		listing->unit);
	VEC_FOREACH(entry, &entries) {
		fprintf(listing->out, "%12" PRIu64 "  %6.2f%%  %7" PRIu64 "  ", entry->amount,
			measure_share(&listing->measure, entry->amount), entry->count);
		write_frame(listing, entry->stack, 0);
	}
}

static void write_header(const struct measure *measure, FILE *out)
{
	const struct profile *profile = measure->profile;
	fprintf(out, "--- Execution profile ---\nTotal samples       : %" PRIu64 "\n",
		measure->samples);
	if (profile->events.count > 1) {
		fputs("Event               : ", out);
		escape_terminal(out, profile->events.items[measure->event].name);
		fputc('\n', out);
	}
	if (!measure->event && profile_lost(profile))
		fprintf(out, "Lost                : %" PRIu64 "\n", profile_lost(profile));
	if (measure->broken)
		fprintf(out, "Broken stacks       : %.2f%%\n",
			measure_share(measure, measure->broken));
	if (measure->truncated)
		fprintf(out, "Truncated stacks    : %.2f%%\n",
			measure_share(measure, measure->truncated));
	fputc('\n', out);
}

static struct error *write_listing(const struct profile *profile, const struct view *view,
				   bool stacks, bool methods, FILE *out)
{
	static const char *const units[] = {
		[UNIT_EVENTS] = "total", [UNIT_NANOSECONDS] = "ns", [UNIT_BYTES] = "bytes"};
	for (uint32_t event = 0; event < profile->events.count; event++) {
		struct measure measure =
			measure_event(profile, &(struct view){.total = true}, event, IDLE_KEPT);
		CLEANUP(totals_destroy) struct totals *totals = totals_create(&measure);
		enum unit unit =
			measure.by_weight ? profile->events.items[event].unit : UNIT_EVENTS;
		struct listing listing = {measure, totals, units[unit], out};
		if (event)
			fputc('\n', out);
		write_header(&measure, out);
		if (stacks || view->top_stacks)
			write_stacks(&listing, view->top_stacks);
		if (methods || view->top_methods)
			write_methods(&listing, view->top_methods);
	}
	return NULL;
}

static struct error *write_summary(const struct profile *profile, const struct view *view,
				   FILE *out)
{
	return write_listing(profile, view, false, false, out);
}

static struct error *write_flat(const struct profile *profile, const struct view *view, FILE *out)
{
	return write_listing(profile, view, false, true, out);
}

static struct error *write_traces(const struct profile *profile, const struct view *view, FILE *out)
{
	return write_listing(profile, view, true, false, out);
}

// Stacks are listed from the leaf anyway.
static void spell_with_dots(struct view *view)
{
	view->dot = true;
	view->reverse = false;
}

#define LISTING_FORMAT .content_type = "text/plain; charset=utf-8", .adjust_view = spell_with_dots

const struct format summary_format = {.name = "summary", LISTING_FORMAT, .write = write_summary};
const struct format flat_format = {.name = "flat", LISTING_FORMAT, .write = write_flat};
const struct format traces_format = {.name = "traces", LISTING_FORMAT, .write = write_traces};
