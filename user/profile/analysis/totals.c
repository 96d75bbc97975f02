#include "profile/analysis/totals.h"

#include "base/alloc.h"
#include "base/text.h"
#include "profile/analysis/origin.h"
#include "profile/model/state.h"

#include <string.h>

static int compare_frames(const void *a, const void *b, void *context)
{
	const struct profile *profile = context;
	const struct frame *left = profile_frame(profile, *(const uint32_t *)a);
	const struct frame *right = profile_frame(profile, *(const uint32_t *)b);
	if (left->name == right->name)
		return COMPARE(left->kind == FRAME_KERNEL, right->kind == FRAME_KERNEL);
	return strcmp(profile_string(profile, left->name), profile_string(profile, right->name));
}

static void list_methods(struct totals *totals)
{
	void *profile = (void *)totals->profile;
	size_t count = intern_count(&totals->profile->frames);
	CLEANUP(free) uint32_t *frames = xcalloc(count, sizeof(*frames));
	for (size_t i = 0; i < count; i++)
		frames[i] = i;
	qsort_r(frames, count, sizeof(*frames), compare_frames, profile);

	totals->method_of = xcalloc(count, sizeof(*totals->method_of));
	for (size_t i = 0; i < count; i++) {
		if (!i || compare_frames(&frames[i - 1], &frames[i], profile) != 0)
			VEC_PUSH(&totals->methods, {.frame = frames[i]});
		totals->method_of[frames[i]] = totals->methods.count - 1;
		totals->has_java |= frame_kind_is_java(profile_frame(profile, frames[i])->kind);
	}
}

static void list_stacks(struct totals *totals, const struct measure *measure)
{
	size_t count = intern_count(&totals->profile->stacks);
	CLEANUP(free) uint64_t *amounts = xcalloc(count, sizeof(*amounts));
	VEC_FOREACH(sample, &totals->profile->samples)
		amounts[sample->stack] += measure_amount(measure, sample);
	for (size_t id = 0; id < count; id++)
		if (amounts[id])
			VEC_PUSH(&totals->stacks, {id, amounts[id]});
}

// This is Boyer and Moore's majority vote, which needs no table of calls.
static void vote_for_callee(struct method_total *method, uint32_t callee, uint64_t amount)
{
	if (method->callee == callee) {
		method->callee_lead += amount;
	} else if (method->callee_lead >= amount) {
		method->callee_lead -= amount;
	} else {
		method->callee = callee;
		method->callee_lead = amount - method->callee_lead;
	}
}

static bool is_peer(const struct profile *profile, uint32_t frame)
{
	return profile_frame(profile, frame)->kind == FRAME_MARKER &&
	       text_starts_with(profile_frame_name(profile, frame), MARKER_PEER_PREFIX);
}

static void add_up_methods(struct totals *totals)
{
	CLEANUP(free) uint32_t *last_stack = xcalloc(totals->methods.count, sizeof(*last_stack));
	VEC_FOREACH(total, &totals->stacks) {
		struct stack stack = profile_stack(totals->profile, total->stack);
		size_t own_depth = state_own_frames(totals->profile, total->stack).depth;
		uint32_t callee = 0; // the empty frame's
		bool is_leaf = true;
		for (size_t i = stack.depth; i--;) {
			// The frames of the thread that ended a wait get none of the wait's time.
			// The class of the lock comes after those frames, and does count.
			if (i >= own_depth &&
			    profile_frame(totals->profile, stack.frames[i])->kind != FRAME_CLASS)
				continue;
			uint32_t index = totals->method_of[stack.frames[i]];
			struct method_total *method = &totals->methods.items[index];
			if (is_leaf && !is_peer(totals->profile, stack.frames[i])) {
				method->self += total->amount;
				is_leaf = false;
			}
			if (last_stack[index] != total->stack) {
				method->total += total->amount;
				vote_for_callee(method, callee, total->amount);
			}
			last_stack[index] = total->stack;
			callee = index;
		}
	}
}

struct totals *totals_create(const struct measure *measure)
{
	struct totals *totals = xcalloc(1, sizeof(*totals));
	totals->profile = measure->profile;
	list_methods(totals);
	list_stacks(totals, measure);
	add_up_methods(totals);
	return totals;
}

struct totals *totals_create_beside(const struct measure *measure, const struct totals *other)
{
	struct totals *totals = xcalloc(1, sizeof(*totals));
	totals->profile = measure->profile;
	totals->has_java = other->has_java;
	totals->method_of = xmemdup(other->method_of, intern_count(&totals->profile->frames) *
							      sizeof(*totals->method_of));
	VEC_FOREACH(method, &other->methods)
		VEC_PUSH(&totals->methods, {.frame = method->frame});
	list_stacks(totals, measure);
	add_up_methods(totals);
	return totals;
}

void totals_destroy(struct totals *totals)
{
	if (!totals)
		return;
	VEC_FREE(&totals->stacks);
	VEC_FREE(&totals->methods);
	free(totals->method_of);
	free(totals);
}

bool totals_is_relay(const struct totals *totals, uint32_t method)
{
	const struct method_total *caller = &totals->methods.items[method];
	const struct method_total *callee = &totals->methods.items[caller->callee];
	if (!caller->callee || caller->callee_lead < caller->total - caller->total / 10 ||
	    callee->total > caller->total + caller->total / 20)
		return false;
	return origin_of_frame(totals->profile, caller->frame) != ORIGIN_APPLICATION ||
	       origin_of_frame(totals->profile, callee->frame) == ORIGIN_APPLICATION;
}

bool totals_is_notable_caller(const struct totals *totals, uint32_t method)
{
	const struct method_total *caller = &totals->methods.items[method];
	return caller->total && !totals_is_relay(totals, method) &&
	       origin_of_frame(totals->profile, caller->frame) >=
		       (totals->has_java ? ORIGIN_JDK : ORIGIN_KERNEL);
}

static int compare_stacks(const void *a, const void *b, void *context)
{
	const struct totals *totals = context;
	struct stack left = profile_stack(totals->profile, ((const struct stack_total *)a)->stack);
	struct stack right = profile_stack(totals->profile, ((const struct stack_total *)b)->stack);
	for (size_t i = 0, depth = MIN(left.depth, right.depth); i < depth; i++) {
		if (left.frames[i] == right.frames[i])
			continue;
		int order = COMPARE(totals->method_of[left.frames[i]],
				    totals->method_of[right.frames[i]]);
		if (order)
			return order;
	}
	return COMPARE(left.depth, right.depth);
}

void totals_sort_stacks(struct totals *totals)
{
	if (totals->stacks.count > 1)
		qsort_r(totals->stacks.items, totals->stacks.count, sizeof(struct stack_total),
			compare_stacks, totals);
}

void totals_merge_stacks(struct totals *totals)
{
	totals_sort_stacks(totals);
	struct stack_total *merged = totals->stacks.items;
	size_t count = 0;
	VEC_FOREACH(total, &totals->stacks) {
		if (count && compare_stacks(&merged[count - 1], total, totals) == 0)
			merged[count - 1].amount += total->amount;
		else
			merged[count++] = *total;
	}
	totals->stacks.count = count;
}
