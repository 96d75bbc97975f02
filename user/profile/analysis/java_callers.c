#include "profile/analysis/java_callers.h"

#include "base/alloc.h"
#include "base/map.h"
#include "profile/model/state.h"

// Returns the thread's own frames without a [peer] leaf, or no frames if the stack ends in a class.
static struct stack code_of(const struct profile *profile, uint32_t id)
{
	struct stack whole = profile_stack(profile, id), own = state_own_frames(profile, id);
	if (whole.depth &&
	    profile_frame(profile, whole.frames[whole.depth - 1])->kind == FRAME_CLASS)
		own.depth = 0;
	while (own.depth && profile_frame(profile, own.frames[own.depth - 1])->kind == FRAME_MARKER)
		own.depth--;
	return own;
}

// Returns 0 unless the stack ends in native or kernel code that a Java method has called.
static uint32_t nearest_java_frame(const struct profile *profile, struct stack stack)
{
	for (size_t i = stack.depth; i--;) {
		enum frame_kind kind = profile_frame(profile, stack.frames[i])->kind;
		if (frame_kind_is_java(kind))
			return i + 1 < stack.depth ? stack.frames[i] : 0;
	}
	return 0;
}

struct java_caller *java_callers_find(const struct totals *totals)
{
	struct java_caller *callers = xcalloc(totals->methods.count, sizeof(*callers));
	CLEANUP(map_clear) struct map amounts = {0}; // by leaf and caller
	VEC_FOREACH(total, &totals->stacks) {
		struct stack stack = code_of(totals->profile, total->stack);
		uint32_t frame = nearest_java_frame(totals->profile, stack);
		if (!frame)
			continue;
		uint32_t leaf = stack.frames[stack.depth - 1];
		uint64_t key = (uint64_t)totals->method_of[leaf] << 32 | totals->method_of[frame];
		uint64_t amount = map_insert(&amounts, key)->number += total->amount;
		struct java_caller *best = &callers[totals->method_of[leaf]];
		if (amount > best->amount)
			*best = (struct java_caller){frame, amount};
	}
	return callers;
}
