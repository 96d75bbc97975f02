#include "base/alloc.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/text.h"
#include "profile/model/classify.h"
#include "profile/model/copy.h"
#include "profile/model/distribution.h"
#include "profile/model/spelling.h"
#include "profile/view/selection.h"
#include "profile/view/view_tables.h"

struct applier {
	const struct view *view;
	const struct profile *from;
	struct profile *to;
	bool by_process;
	struct copier copier;
	struct classifier classifier;
	uint32_t *frames; // by frame in `from`: the frame in `to`, or 0
	uint32_t
		*label_groups; // by label set in `from`: its root frames as a stack of `to`, plus 1
	struct map stacks;     // by root frames and stack in `from`: the stack in `to`
	struct u32_vec scratch;
};

static void cleanup_applier_clear(struct applier *applier)
{
	profile_destroy(applier->to);
	copier_clear(&applier->copier);
	classifier_clear(&applier->classifier);
	free(applier->frames);
	free(applier->label_groups);
	map_clear(&applier->stacks);
	VEC_FREE(&applier->scratch);
}

bool profile_has_several_processes(const struct profile *profile)
{
	CLEANUP(free) bool *seen = xcalloc(intern_count(&profile->label_sets), sizeof(*seen));
	const char *first_name = NULL, *first_pid = NULL;
	VEC_FOREACH(sample, &profile->samples) {
		if (seen[sample->labels])
			continue;
		seen[sample->labels] = true;
		// A profile holds each string once, so equal strings are equal pointers.
		const char *name = profile_label(profile, sample->labels, LABEL_PROCESS);
		const char *pid = profile_label(profile, sample->labels, LABEL_PID);
		if (!name)
			continue;
		if (first_name && (pid != first_pid || (!pid && name != first_name)))
			return true;
		first_name = name;
		first_pid = pid;
	}
	return false;
}

static uint32_t spelled_frame(struct applier *applier, uint32_t id)
{
	if (!applier->frames[id]) {
		struct frame_text frame = profile_frame_text(applier->from, id);
		CLEANUP(free) char *name = view_spell(applier->view, &frame);
		frame.name = name;
		// The signature is part of the name now, and must not be added again when the saved
		// profile is viewed.
		if (applier->view->signatures)
			frame.signature = NULL;
		applier->frames[id] = profile_add_frame_text(applier->to, &frame);
	}
	return applier->frames[id];
}

PRINTF_LIKE(2, 3) static void push_marker(struct applier *applier, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	CLEANUP(free) char *name = xvasprintf(format, arguments);
	va_end(arguments);
	VEC_PUSH(&applier->scratch, profile_add_marker(applier->to, name));
}

static uint32_t take_stack(struct applier *applier)
{
	uint32_t stack =
		profile_add_stack(applier->to, applier->scratch.items, applier->scratch.count);
	applier->scratch.count = 0;
	return stack;
}

static uint32_t label_group(struct applier *applier, uint32_t labels)
{
	if (applier->label_groups[labels])
		return applier->label_groups[labels] - 1;
	const struct view *view = applier->view;
	const char *process = profile_label(applier->from, labels, LABEL_PROCESS);
	const char *thread = profile_label(applier->from, labels, LABEL_THREAD);
	const char *tid = profile_label(applier->from, labels, LABEL_TID);
	CLEANUP(free) char *pool = view->pools ? spelling_pool_of(applier->from, labels) : NULL;
	if (applier->by_process && process)
		push_marker(applier, "%s", process);
	if (pool)
		push_marker(applier, "[%s]", pool);
	if (view->threads && tid)
		push_marker(applier, "[%s%stid=%s]", thread ? thread : "", thread ? " " : "", tid);
	else if (view->threads && thread)
		push_marker(applier, "[%s]", thread);
	applier->label_groups[labels] = take_stack(applier) + 1;
	return applier->label_groups[labels] - 1;
}

static void push_frames(struct applier *applier, struct stack stack, enum category category,
			const char *peer)
{
	const struct view *view = applier->view;
	struct u32_vec *out = &applier->scratch;
	size_t first = out->count;
	bool kept_code = false, dropped_code = false;
	VEC_RESERVE(out, stack.depth);
	for (size_t i = view->skip; i < stack.depth; i++) {
		if (view->java_only) {
			enum frame_kind kind = profile_frame(applier->from, stack.frames[i])->kind;
			kept_code |= frame_kind_is_java(kind);
			if (!frame_kind_is_java(kind) && kind != FRAME_CLASS &&
			    kind != FRAME_MARKER) {
				dropped_code = true;
				continue;
			}
		}
		out->items[out->count++] = spelled_frame(applier, stack.frames[i]);
	}
	// If there is no Java caller to fold the frames into, the stack gets the name of its
	// category.
	if (dropped_code && !kept_code && !view->classify)
		push_marker(applier, "%s", category_name(category));
	if (stack.depth && view->skip >= stack.depth)
		push_marker(applier, "[skipped]");
	if (peer)
		push_marker(applier, MARKER_PEER_PREFIX "%s]", peer);

	for (size_t low = first, high = out->count; view->reverse && low + 1 < high; low++) {
		uint32_t frame = out->items[low];
		out->items[low] = out->items[--high];
		out->items[high] = frame;
	}
}

static const char *value_to_group_by(struct applier *applier, const struct sample *sample)
{
	const char *key = applier->view->by.label;
	if (!text_equals(key, LABEL_POOL))
		return profile_sample_label(applier->from, sample, key);
	CLEANUP(free) char *pool = spelling_pool_of(applier->from, sample->labels);
	return pool ? profile_keep_string(applier->to, pool) : NULL;
}

static uint32_t viewed_stack(struct applier *applier, const struct sample *sample)
{
	const struct view *view = applier->view;
	enum category category = view->classify || view->java_only
					 ? classifier_sample(&applier->classifier, sample)
					 : 0;
	uint32_t group = label_group(applier, sample->labels);
	uint64_t key = ((uint64_t)group * CATEGORY_COUNT + category) << 32 | sample->stack;
	const char *peer =
		view->peers ? profile_label(applier->from, sample->labels, LABEL_PEER) : NULL;
	// A profile holds each string once, so its address stands for it.
	if (peer)
		key = hash_seeded(&peer, sizeof(peer), key);
	const char *value = view->by.label ? value_to_group_by(applier, sample) : NULL;
	if (value)
		key = hash_seeded(value, strlen(value), key);
	union map_value *known = map_insert(&applier->stacks, key);
	if (!known->number) {
		if (value)
			push_marker(applier, "%s", value);
		else if (view->by.label)
			push_marker(applier, "[no %s]", view->by.label);
		// The categories are kinds of code, and the stacks of a level are not code.
		if (view->classify && !event_is_level(&applier->from->events.items[sample->event]))
			push_marker(applier, "%s", category_name(category));
		struct stack roots = profile_stack(applier->to, group);
		VEC_APPEND(&applier->scratch, roots.frames, roots.depth);
		push_frames(applier, profile_stack(applier->from, sample->stack), category, peer);
		known->number = take_stack(applier);
	}
	return known->number;
}

// A distribution of waits gets the stack that its samples get, so that outputs can match them.
static void apply_to_waits(struct applier *applier, struct selection *selection)
{
	VEC_FOREACH(source, &applier->from->distributions) {
		if (source->kind != DISTRIBUTION_WAITS ||
		    !selection_keeps_distribution(selection, source))
			continue;
		struct distribution row = *source;
		struct sample like = {.stack = row.stack, .labels = row.labels};
		row.stack = viewed_stack(applier, &like);
		row.labels = copier_labels(&applier->copier, row.labels);
		profile_add_distribution(applier->to, &row);
	}
}

struct error *view_apply(const struct view *view, const struct profile *profile,
			 struct profile **ret)
{
	CLEANUP(selection_destroy) struct selection *selection = NULL;
	struct error *err = selection_create(view, profile, &selection);
	if (err)
		return err;

	struct profile *to = profile_create(profile->resolution_ns);
	CLEANUP(applier_clear)
	struct applier applier = {
		.view = view,
		.from = profile,
		.to = to,
		.by_process = !view->merge_processes && profile_has_several_processes(profile),
		.copier = {.to = to, .from = profile},
		.classifier = {.profile = profile},
		.frames = xcalloc(intern_count(&profile->frames), sizeof(uint32_t)),
		.label_groups = xcalloc(intern_count(&profile->label_sets), sizeof(uint32_t)),
	};
	profile_merge_header(to, profile);
	struct time_range window = selection_window(selection);
	to->start_ns = window.from_ns;
	to->end_ns = window.to_ns;

	VEC_FOREACH(source, &profile->samples) {
		struct sample sample = *source;
		if (!selection_keeps(selection, &sample))
			continue;
		sample.stack = viewed_stack(&applier, source);
		sample.labels = copier_labels(&applier.copier, source->labels);
		if (source->context)
			sample.context = copier_labels(&applier.copier, source->context);
		enum idleness idleness = selection_idleness(selection, source);
		if (idleness != IDLE_AS_LABELLED)
			sample.labels =
				profile_set_label(to, sample.labels, LABEL_IDLE,
						  idleness == IDLE_BY_FRAME ? "true" : NULL);
		profile_add_sample(to, sample);
	}
	view_tables_copy(selection, &applier.copier);
	apply_to_waits(&applier, selection);
	err = selection_check(selection);
	if (!err)
		*ret = TAKE(applier.to);
	return err;
}

bool view_changes(const struct view *view, const struct profile *profile)
{
	return view_selects(view) || view->idle_frames.count || view->busy_frames.count ||
	       view->threads || view->pools || view->peers || view->classify || view->java_only ||
	       view->reverse || view->simple || view->dot || view->signatures || view->annotate ||
	       view->lines || view->libraries || view->skip || view->by.label ||
	       (!view->merge_processes && profile_has_several_processes(profile));
}
