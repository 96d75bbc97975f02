// Writes speedscope's own JSON, with a sampled profile for each event. With -t there is one for
// each thread, in order of time.
#include "base/alloc.h"
#include "base/json.h"
#include "base/version.h"
#include "format/format.h"
#include "format/numbering.h"
#include "format/rounding.h"
#include "profile/analysis/totals.h"

#include <string.h>

struct entry {
	uint32_t thread; // among `thread_names`
	uint32_t stack;
	uint64_t time_ns, value;
};

DEFINE_VEC(entries, struct entry)

struct writer {
	const struct profile *profile;
	struct json_writer json;
	struct numbering names; // frames merge by name
	struct intern thread_names;
};

static void cleanup_writer(struct writer *writer)
{
	json_writer_clear(&writer->json);
	numbering_clear(&writer->names);
	intern_clear(&writer->thread_names);
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	return COMPARE(a->thread, b->thread) ?: COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->stack, b->stack);
}

static uint32_t find_thread(struct writer *writer, uint32_t labels)
{
	const char *name = profile_label(writer->profile, labels, LABEL_THREAD);
	const char *tid = profile_label(writer->profile, labels, LABEL_TID);
	CLEANUP(free)
	char *text = xasprintf("%s%s%s%s", name ? " " : "", name ? name : "", tid ? " tid=" : "",
			       tid ? tid : "");
	return intern_add(&writer->thread_names, text, strlen(text));
}

static void collect_by_thread(struct writer *writer, const struct measure *measure,
			      struct entries *entries)
{
	CLEANUP(vec_free) struct u32_vec threads = {0}; // by labels; the index + 1
	VEC_EXTEND(&threads, intern_count(&writer->profile->label_sets));
	struct rounding rounding = {measure->scale};
	VEC_FOREACH(sample, &writer->profile->samples) {
		uint64_t value = rounding_next(&rounding, measure_amount(measure, sample));
		if (!value)
			continue;
		uint32_t *thread = &threads.items[sample->labels];
		if (!*thread)
			*thread = find_thread(writer, sample->labels) + 1;
		VEC_PUSH(entries, {*thread - 1, sample->stack, sample->time_ns, value});
	}
	VEC_SORT(entries, compare_entries);

	size_t kept = 0;
	VEC_FOREACH(entry, entries) {
		struct entry *last = kept ? &entries->items[kept - 1] : NULL;
		if (last && last->thread == entry->thread && last->stack == entry->stack)
			last->value += entry->value;
		else
			entries->items[kept++] = *entry;
	}
	entries->count = kept;
}

static void collect_by_stack(struct writer *writer, const struct measure *measure,
			     struct entries *entries)
{
	CLEANUP(totals_destroy) struct totals *totals = totals_create(measure);
	totals_merge_stacks(totals);
	uint32_t any_thread = find_thread(writer, 0);
	struct rounding rounding = {measure->scale};
	VEC_FOREACH(total, &totals->stacks) {
		uint64_t value = rounding_next(&rounding, total->amount);
		if (value)
			VEC_PUSH(entries, {any_thread, total->stack, .value = value});
	}
}

static void write_stack(struct writer *writer, uint32_t stack_id)
{
	struct stack stack = profile_stack(writer->profile, stack_id);
	json_begin_array(&writer->json, NULL);
	for (size_t i = 0; i < MAX(stack.depth, 1); i++) {
		uint32_t name =
			stack.depth ? profile_frame(writer->profile, stack.frames[i])->name : 0;
		json_put_u64(&writer->json, NULL, numbering_add(&writer->names, name) - 1);
	}
	json_end_array(&writer->json);
}

static void write_profile(struct writer *writer, const struct measure *measure,
			  const struct entry *entries, size_t count)
{
	struct json_writer *json = &writer->json;
	const struct event *event = &writer->profile->events.items[measure->event];
	CLEANUP(free)
	char *name = xasprintf("%s%s", event->name,
			       (const char *)intern_data(&writer->thread_names, entries->thread));
	const char *unit = measure->in_samples || event->unit == UNIT_EVENTS ? "none"
			   : event->unit == UNIT_BYTES			     ? "bytes"
									     : "nanoseconds";
	json_break_line(json);
	json_begin_object(json, NULL);
	json_put_string(json, "type", "sampled");
	json_put_string(json, "name", name);
	json_put_string(json, "unit", unit);
	json_begin_array(json, "samples");
	for (size_t i = 0; i < count; i++)
		write_stack(writer, entries[i].stack);
	json_end_array(json);
	json_begin_array(json, "weights");
	uint64_t sum = 0;
	for (size_t i = 0; i < count; i++) {
		json_put_u64(json, NULL, entries[i].value);
		sum += entries[i].value;
	}
	json_end_array(json);
	json_put_u64(json, "startValue", 0);
	json_put_u64(json, "endValue", sum);
	json_end_object(json);
}

static void write_event(struct writer *writer, const struct view *view, uint32_t event)
{
	struct measure measure = measure_event(writer->profile, view, event, IDLE_KEPT);
	CLEANUP(vec_free) struct entries entries = {0};
	(view->threads ? collect_by_thread : collect_by_stack)(writer, &measure, &entries);
	for (size_t first = 0, end = 0; first < entries.count; first = end) {
		while (end < entries.count &&
		       entries.items[end].thread == entries.items[first].thread)
			end++;
		write_profile(writer, &measure, entries.items + first, end - first);
	}
}

static void write_frames(struct writer *writer)
{
	struct json_writer *json = &writer->json;
	json_begin_array(json, "frames");
	VEC_FOREACH(name, &writer->names.ids) {
		json_break_line(json);
		json_begin_object(json, NULL);
		json_put_string(json, "name",
				*name ? profile_string(writer->profile, *name) : MARKER_UNKNOWN);
		json_end_object(json);
	}
	json_end_array(json);
}

static struct error *write_speedscope(const struct profile *profile, const struct view *view,
				      FILE *out)
{
	CLEANUP(writer) struct writer writer = {profile, {out}};
	struct json_writer *json = &writer.json;
	json_begin_object(json, NULL);
	json_put_string(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json_put_string(json, "exporter", "smolder@" SMOLDER_VERSION);
	const char *title = view->title ? view->title : profile_property(profile, PROPERTY_PROCESS);
	if (title)
		json_put_string(json, "name", title);
	json_begin_array(json, "profiles");
	for (uint32_t event = 0; event < profile->events.count; event++)
		write_event(&writer, view, event);
	json_end_array(json);
	json_break_line(json);
	json_begin_object(json, "shared");
	write_frames(&writer);
	json_end_object(json);
	json_end_object(json);
	fputc('\n', out);
	return NULL;
}

static void adjust_view(struct view *view)
{
	view->threads = false;
}

const struct format speedscope_format = {
	.name = "speedscope",
	.extensions = {".speedscope.json"},
	.content_type = "application/json",
	.resolution_ns = RESOLUTION_EXACT,
	.adjust_view = adjust_view,
	.write = write_speedscope,
};
