#include "support/windows.h"

#include "base/text.h"
#include "profile/model/copy.h"
#include "profile/view/where.h"

#include <inttypes.h>

#define CPU_PERIOD_NS 52631578

static uint32_t random_stack(struct profile *profile, uint64_t *seed)
{
	uint32_t frames[12];
	size_t depth = 1 + random_below(seed, ARRAY_SIZE(frames));
	for (size_t i = 0; i < depth; i++) {
		unsigned number = random_below(seed, 1 + i * i);
		struct frame_text frame = {.name = number == 7 ? AWKWARD_NAME
							       : format("Cart.m%u", number),
					   .signature = number % 2 ? "(I)V" : NULL,
					   .file = number % 3 ? "Cart.java" : NULL,
					   .library = number % 5 ? NULL : "libc.so.6",
					   .line = random_below(seed, 2) * number,
					   .kind = number % FRAME_KIND_COUNT};
		frames[i] = profile_add_frame_text(profile, &frame);
	}
	return profile_add_stack(profile, frames, depth);
}

struct profile *window_random(uint64_t *seed, uint64_t start_ns)
{
	static const char *const services[] = {"cart", "shop", AWKWARD_NAME};
	struct profile *profile = profile_create(RESOLUTION_NONE);
	profile->start_ns = start_ns;
	profile->end_ns = start_ns + WINDOW_NS;
	profile_add_event(profile, &(struct event){"cpu", UNIT_NANOSECONDS, CPU_PERIOD_NS});
	profile_add_event(profile, &(struct event){"wall", UNIT_NANOSECONDS, CPU_PERIOD_NS, true});
	profile_add_loss(profile, "ring buffer full", random_below(seed, 3));
	for (uint64_t left = 1 + random_below(seed, 40); left; left--) {
		struct sample sample = {.count = 1 + random_below(seed, 9)};
		sample.event = random_below(seed, 2);
		sample.weight = sample.event ? 1 + random_below(seed, 1ULL << 40)
					     : sample.count * CPU_PERIOD_NS;
		sample.stack = random_stack(profile, seed);
		unsigned pid = random_below(seed, 6);
		uint32_t labels = profile_set_label(profile, 0, LABEL_SERVICE, services[pid % 3]);
		labels = profile_set_label(profile, labels, LABEL_HOST, "one");
		labels = profile_set_label(profile, labels, LABEL_PID, format("%u", pid + 1));
		sample.labels = profile_set_label(profile, labels, LABEL_IDLE,
						  sample.event && pid < 2 ? "true" : NULL);
		profile_add_sample(profile, sample);
	}
	return profile;
}

void windows_remember(struct profile *all, const struct profile *window)
{
	profile_merge_header(all, window);
	CLEANUP(copier_clear) struct copier copier = {.to = all, .from = window};
	VEC_FOREACH(source, &window->samples) {
		struct sample sample = *source;
		sample.time_ns = window->start_ns;
		copier_sample(&copier, &sample);
	}
}

void windows_write_random(struct store *store, uint64_t *seed, uint64_t start_ns, size_t count,
			  struct profile *all)
{
	CLEANUP(vec_free) VEC(struct window) windows = {0};
	for (size_t i = 0; i < count; i++)
		VEC_PUSH(&windows, {.profile = window_random(seed, start_ns + i * WINDOW_NS)});
	assert_ok(store_write(store, windows.items, count));
	VEC_FOREACH(window, &windows) {
		windows_remember(all, window->profile);
		profile_destroy(window->profile);
	}
}

static bool is_selected(const struct profile *profile, const struct sample *sample,
			const struct store_query *query)
{
	bool selected = sample->time_ns >= query->from_ns &&
			(!query->to_ns || sample->time_ns < query->to_ns) &&
			(!query->event ||
			 text_equals(query->event, profile->events.items[sample->event].name));
	VEC_FOREACH(text, &query->where) {
		CLEANUP(where_destroy) struct where *where = NULL;
		assert_ok(where_parse(*text, &where));
		selected &=
			where_matches(where, profile_label(profile, sample->labels, where->key));
	}
	return selected;
}

static void describe_sample(const struct profile *profile, const struct sample *sample,
			    const struct store_query *query, FILE *out)
{
	static const char *const keys[] = {LABEL_HOST, LABEL_SERVICE, LABEL_PID, LABEL_IDLE};
	const struct event *event = &profile->events.items[sample->event];
	fprintf(out, "%s/%d/%" PRIu64 "/%d @%" PRIu64, event->name, event->unit, event->period,
		event->weighted, query->resolution_ns ? sample->time_ns / query->resolution_ns : 0);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		bool is_kept = query->all_labels;
		VEC_FOREACH(key, &query->labels)
			is_kept |= text_equals(*key, keys[i]);
		const char *value = profile_label(profile, sample->labels, keys[i]);
		if (is_kept && value)
			fprintf(out, " %s=%s", keys[i], value);
	}
	struct stack stack = profile_stack(profile, query->without_stacks ? 0 : sample->stack);
	for (size_t i = 0; i < stack.depth; i++) {
		struct frame_text frame = profile_frame_text(profile, stack.frames[i]);
		fprintf(out, " %s%s|%s:%u|%s|%s", frame.name, frame.signature, frame.file,
			frame.line, frame.library, frame_kind_name(frame.kind));
	}
}

struct line {
	const char *text;
	uint64_t count, weight;
};

static int compare_lines(const void *a, const void *b)
{
	return strcmp(((const struct line *)a)->text, ((const struct line *)b)->text);
}

char *windows_describe(const struct profile *profile, const struct store_query *query)
{
	CLEANUP(intern_clear) struct intern texts = {0};
	CLEANUP(vec_free) VEC(struct line) lines = {0};
	size_t size;
	VEC_FOREACH(sample, &profile->samples) {
		if (!is_selected(profile, sample, query))
			continue;
		CLEANUP(free) char *text = NULL;
		FILE *out = open_memstream(&text, &size);
		describe_sample(profile, sample, query, out);
		fclose(out);
		uint32_t id = intern_add(&texts, text, size);
		VEC_EXTEND(&lines, id + 1);
		lines.items[id].text = intern_data(&texts, id);
		lines.items[id].count += sample->count;
		lines.items[id].weight += sample->weight;
	}
	VEC_SORT(&lines, compare_lines);
	CLEANUP(free) char *all = NULL;
	FILE *out = open_memstream(&all, &size);
	VEC_FOREACH(line, &lines)
		fprintf(out, "%s %" PRIu64 " %" PRIu64 "\n", line->text, line->count, line->weight);
	fclose(out);
	return format("%s", all);
}

void expect_answer(struct store *store, const struct profile *all, const struct store_query *query)
{
	CLEANUP(profile_destroy) struct profile *answer = NULL;
	assert_ok(store_query(store, query, &answer));
	// Whatever the answer holds is described, so that anything extra shows.
	struct store_query whole = {.resolution_ns = query->resolution_ns, .all_labels = true};
	const char *got = windows_describe(answer, &whole), *wanted = windows_describe(all, query);
	size_t same = 0;
	for (size_t i = 0; got[i] && got[i] == wanted[i]; i++)
		same = got[i] == '\n' ? i + 1 : same;
	cr_expect(text_equals(got, wanted),
		  "from %" PRIu64 " to %" PRIu64 ": got\n%.600s\nnot\n%.600s", query->from_ns,
		  query->to_ns, got + same, wanted + same);
}

struct window random_window(uint64_t *seed, struct window_id id, uint64_t start_ns)
{
	struct profile *profile = window_random(seed, start_ns);
	profile_add_sample(profile, (struct sample){.count = 1, .weight = 1});
	if (!random_below(seed, 8))
		profile_warn(profile, "warning %" PRIu64, random_below(seed, 3));
	return (struct window){id, profile};
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *describe_profile(const struct profile *profile)
{
	CLEANUP(vec_free) struct string_vec notes = {0};
	VEC_FOREACH(event, &profile->events)
		VEC_PUSH(&notes, event->name);
	VEC_FOREACH(loss, &profile->losses)
		VEC_PUSH(&notes, format("%" PRIu64 " lost: %s", loss->count, loss->cause));
	VEC_APPEND(&notes, profile->warnings.items, profile->warnings.count);
	VEC_SORT(&notes, compare_texts);
	const char *text = format("%" PRIu64 " to %" PRIu64, profile->start_ns, profile->end_ns);
	VEC_FOREACH(note, &notes)
		text = format("%s, %s", text, *note);
	return format("%s\n%s", text,
		      windows_describe(profile, &(struct store_query){.resolution_ns = 1,
								      .all_labels = true}));
}
