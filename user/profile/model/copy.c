#include "profile/model/copy.h"

#include "profile/model/distribution.h"
#include "profile/model/pause.h"
#include "profile/model/request.h"

static uint32_t *memo(struct u32_vec *known, uint32_t id)
{
	VEC_EXTEND(known, (size_t)id + 1);
	return &known->items[id];
}

uint32_t copier_frame(struct copier *copier, uint32_t frame)
{
	uint32_t *copy = memo(&copier->frames, frame);
	if (!*copy) {
		struct frame_text text = profile_frame_text(copier->from, frame);
		*copy = profile_add_frame_text(copier->to, &text);
	}
	return *copy;
}

uint32_t copier_stack(struct copier *copier, uint32_t stack)
{
	uint32_t *copy = memo(&copier->stacks, stack);
	if (!*copy) {
		struct stack source = profile_stack(copier->from, stack);
		copier->scratch.count = 0;
		for (size_t i = 0; i < source.depth; i++)
			VEC_PUSH(&copier->scratch, copier_frame(copier, source.frames[i]));
		*copy = profile_add_stack(copier->to, copier->scratch.items, source.depth);
	}
	return *copy;
}

uint32_t copier_string(struct copier *copier, uint32_t string)
{
	return profile_add_string(copier->to, profile_string(copier->from, string));
}

uint32_t copier_labels(struct copier *copier, uint32_t labels)
{
	uint32_t *copy = memo(&copier->label_sets, labels);
	if (!*copy && labels) {
		struct labels source = profile_labels(copier->from, labels);
		CLEANUP(vec_free) VEC(struct label) set = {0};
		for (size_t i = 0; i < source.count; i++) {
			struct label label = {.key = copier_string(copier, source.items[i].key)};
			label.value = copier_string(copier, source.items[i].value);
			VEC_PUSH(&set, label);
		}
		*copy = profile_add_labels(copier->to, set.items, set.count);
	}
	return *copy;
}

void copier_sample(struct copier *copier, const struct sample *sample)
{
	struct sample copy = *sample;
	copy.event = profile_add_event(copier->to, &copier->from->events.items[sample->event]);
	copy.stack = copier_stack(copier, sample->stack);
	copy.labels = copier_labels(copier, sample->labels);
	copy.context = sample->context ? copier_labels(copier, sample->context) : 0;
	profile_add_sample(copier->to, copy);
}

void copier_request(struct copier *copier, const struct request *request)
{
	struct request copy = *request;
	copy.labels = copier_labels(copier, request->labels);
	copy.context = copier_labels(copier, request->context);
	profile_add_request(copier->to, &copy);
}

void copier_distribution(struct copier *copier, const struct distribution *distribution)
{
	struct distribution copy = *distribution;
	copy.stack = copier_stack(copier, distribution->stack);
	copy.labels = copier_labels(copier, distribution->labels);
	profile_add_distribution(copier->to, &copy);
}

void copier_pause(struct copier *copier, const struct pause *pause)
{
	struct pause copy = *pause;
	copy.labels = copier_labels(copier, pause->labels);
	copy.cause = copier_string(copier, pause->cause);
	copy.gc_cause = copier_string(copier, pause->gc_cause);
	copy.late_labels = copier_labels(copier, pause->late_labels);
	copy.late_stack = copier_stack(copier, pause->late_stack);
	profile_add_pause(copier->to, &copy);
}

void copier_tables(struct copier *copier)
{
	VEC_FOREACH(request, &copier->from->requests)
		copier_request(copier, request);
	VEC_FOREACH(distribution, &copier->from->distributions)
		copier_distribution(copier, distribution);
	VEC_FOREACH(pause, &copier->from->pauses)
		copier_pause(copier, pause);
}

void copier_clear(struct copier *copier)
{
	VEC_FREE(&copier->frames);
	VEC_FREE(&copier->stacks);
	VEC_FREE(&copier->label_sets);
	VEC_FREE(&copier->scratch);
}

void profile_merge_header(struct profile *to, const struct profile *from)
{
	if (from->start_ns && (!to->start_ns || from->start_ns < to->start_ns))
		to->start_ns = from->start_ns;
	to->end_ns = MAX(to->end_ns, from->end_ns);
	VEC_FOREACH(event, &from->events)
		profile_add_event(to, event);
	VEC_FOREACH(loss, &from->losses)
		profile_add_loss(to, loss->cause, loss->count);
	VEC_FOREACH(warning, &from->warnings)
		profile_warn(to, "%s", *warning);
	profile_merge_properties(to, from);
}

void profile_merge(struct profile *to, const struct profile *from)
{
	profile_merge_header(to, from);
	CLEANUP(copier_clear) struct copier copier = {.to = to, .from = from};
	VEC_FOREACH(sample, &from->samples)
		copier_sample(&copier, sample);
	copier_tables(&copier);
}
