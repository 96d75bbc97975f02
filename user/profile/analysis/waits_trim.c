// Cuts the frames that say how a thread blocked from the stacks of waits.
#include "profile/analysis/waits.h"

#include "base/alloc.h"
#include "profile/model/copy.h"

static uint32_t copy_trimmed(struct copier *copier, uint32_t id)
{
	struct stack stack = profile_stack(copier->from, id);
	bool has_managed = false, has_user = false;
	for (size_t i = 0; i < stack.depth; i++) {
		enum frame_kind kind = profile_frame(copier->from, stack.frames[i])->kind;
		has_managed |= frame_kind_is_java(kind) || kind == FRAME_PYTHON;
		has_user |= kind != FRAME_KERNEL && kind != FRAME_MARKER;
	}
	CLEANUP(vec_free) struct u32_vec kept = {0};
	for (size_t i = 0; i < stack.depth; i++) {
		enum frame_kind kind = profile_frame(copier->from, stack.frames[i])->kind;
		bool native = kind == FRAME_NATIVE || kind == FRAME_CPP || kind == FRAME_STUB;
		if (!(native && has_managed) && !(kind == FRAME_KERNEL && has_user))
			VEC_PUSH(&kept, copier_frame(copier, stack.frames[i]));
	}
	return profile_add_stack(copier->to, kept.items, kept.count);
}

struct profile *waits_trim(const struct profile *profile)
{
	struct profile *trimmed = profile_create(RESOLUTION_NONE);
	profile_merge_header(trimmed, profile);
	CLEANUP(copier_clear) struct copier copier = {.to = trimmed, .from = profile};
	CLEANUP(free) uint32_t *stacks = xcalloc(intern_count(&profile->stacks), sizeof(*stacks));
	VEC_FOREACH(sample, &profile->samples) {
		struct sample copy = *sample;
		copy.labels = copier_labels(&copier, sample->labels);
		if (!event_holds_waits(&profile->events.items[sample->event]))
			copy.stack = copier_stack(&copier, sample->stack);
		else if (stacks[sample->stack])
			copy.stack = stacks[sample->stack];
		else
			copy.stack = stacks[sample->stack] = copy_trimmed(&copier, sample->stack);
		profile_add_sample(trimmed, copy);
	}
	return trimmed;
}
