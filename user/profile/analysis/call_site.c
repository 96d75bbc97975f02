#include "profile/analysis/call_site.h"

#include "base/alloc.h"
#include "profile/analysis/origin.h"
#include "profile/model/state.h"

#include <string.h>

static enum origin origin(struct call_sites *sites, uint32_t frame)
{
	union map_value *known = map_insert(&sites->origins, frame);
	if (!known->number)
		known->number = origin_of_frame(sites->profile, frame) + 1;
	return known->number - 1;
}

// Returns the index of the innermost frame of the highest rank, or the stack's depth if it has no
// code.
static size_t find_caller(struct call_sites *sites, struct stack stack)
{
	size_t best = stack.depth;
	unsigned best_rank = ORIGIN_NONE + 1;
	for (size_t i = 0; i < stack.depth; i++) {
		enum frame_kind kind = profile_frame(sites->profile, stack.frames[i])->kind;
		unsigned rank = origin_rank(origin(sites, stack.frames[i]), kind);
		if (rank >= best_rank) {
			best = i;
			best_rank = rank;
		}
	}
	return best;
}

// Returns the index of the last interpreter frame between the Python function at `at` and what that
// function called. In a stripped interpreter, the callee is the C library.
static size_t skip_python_glue(struct call_sites *sites, struct stack stack, size_t at)
{
	for (; at + 1 < stack.depth && origin(sites, stack.frames[at + 1]) == ORIGIN_SYSTEM; at++) {
		struct frame_text next = profile_frame_text(sites->profile, stack.frames[at + 1]);
		if (!strstr(next.library, "python"))
			break;
	}
	return at;
}

static struct call_site find_site(struct call_sites *sites, uint32_t stack_id)
{
	const struct profile *profile = sites->profile;
	struct stack all = profile_stack(profile, stack_id),
		     own = state_own_frames(profile, stack_id);
	struct call_site site = {0};
	if (!own.depth)
		return site;
	if (profile_frame(profile, all.frames[all.depth - 1])->kind == FRAME_CLASS)
		site.lock = all.frames[all.depth - 1];

	struct stack waker = {all.frames + own.depth, all.depth - own.depth};
	size_t at = find_caller(sites, waker);
	site.waker = at < waker.depth ? waker.frames[at] : 0;

	// If the stack has no code, its first frame is a marker that says why.
	at = find_caller(sites, own);
	site.caller = own.frames[at < own.depth ? at : 0];
	enum frame_kind kind = profile_frame(profile, site.caller)->kind;
	bool from_java = frame_kind_is_java(kind);
	if (kind == FRAME_PYTHON)
		at = skip_python_glue(sites, own, at);
	if (at + 1 < own.depth &&
	    origin(sites, own.frames[at + 1]) >= (from_java ? ORIGIN_JDK : ORIGIN_SYSTEM))
		site.callee = own.frames[at + 1];
	return site;
}

struct call_site call_sites_find(struct call_sites *sites, uint32_t stack)
{
	union map_value *known = map_insert(&sites->by_stack, stack);
	if (!known->number) {
		VEC_PUSH(&sites->found, find_site(sites, stack));
		known->number = sites->found.count;
	}
	return sites->found.items[known->number - 1];
}

void call_sites_clear(struct call_sites *sites)
{
	map_clear(&sites->origins);
	map_clear(&sites->by_stack);
	VEC_FREE(&sites->found);
}
