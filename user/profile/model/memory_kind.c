#include "profile/model/memory_kind.h"

#include "base/text.h"

// The name of a part includes the name of its whole, because tables list frames without their
// stacks.
static const struct {
	const char *name;
	enum memory_kind part_of; // or MEMORY_OTHER for none
} kinds[MEMORY_KIND_COUNT] = {
	[MEMORY_OTHER] = {"other"},
	[MEMORY_JAVA_HEAP] = {"Java heap"},
	[MEMORY_HEAP_USED] = {"Java heap used", MEMORY_JAVA_HEAP},
	[MEMORY_HEAP_FREE] = {"Java heap free", MEMORY_JAVA_HEAP},
	[MEMORY_HEAP_REPEATED] = {"Java heap counted again", MEMORY_JAVA_HEAP},
	[MEMORY_METASPACE] = {"metaspace"},
	[MEMORY_CODE_CACHE] = {"code cache"},
	[MEMORY_STACKS] = {"thread stacks"},
	[MEMORY_COLLECTOR] = {"collector structures"},
	[MEMORY_DIRECT] = {"direct buffers"},
	[MEMORY_MALLOC] = {"malloc"},
	[MEMORY_MALLOC_USED] = {"malloc in use", MEMORY_MALLOC},
	[MEMORY_MALLOC_FREE] = {"malloc free", MEMORY_MALLOC},
	[MEMORY_FILES] = {"mapped files"},
	[MEMORY_SHARED] = {"shared memory"},
	[MEMORY_UNREAD] = {"gained since the last reading"},
};

const char *memory_kind_name(enum memory_kind kind)
{
	return kinds[kind].name;
}

enum memory_kind memory_kind_from_name(const char *name)
{
	enum memory_kind kind = 0;
	while (kind < MEMORY_KIND_COUNT && !text_equals(kinds[kind].name, name))
		kind++;
	return kind;
}

enum memory_kind memory_kind_whole(enum memory_kind kind)
{
	return kinds[kind].part_of ?: kind;
}

uint32_t memory_kind_stack(struct profile *profile, enum memory_kind kind, const char *detail)
{
	uint32_t frames[3];
	size_t depth = 0;
	if (kinds[kind].part_of)
		frames[depth++] = profile_add_marker(profile, kinds[kinds[kind].part_of].name);
	frames[depth++] = profile_add_marker(profile, kinds[kind].name);
	if (detail)
		frames[depth++] = profile_add_marker(profile, detail);
	return profile_add_stack(profile, frames, depth);
}

enum memory_kind memory_kind_of_stack(const struct profile *profile, uint32_t stack_id)
{
	struct stack stack = profile_stack(profile, stack_id);
	enum memory_kind found = MEMORY_KIND_COUNT;
	// A view may have put frames before the kind, and a file may have the same name as a kind.
	for (size_t i = 0; i < stack.depth; i++) {
		enum memory_kind kind =
			memory_kind_from_name(profile_frame_name(profile, stack.frames[i]));
		if (kind != MEMORY_KIND_COUNT &&
		    (found == MEMORY_KIND_COUNT || memory_kind_whole(kind) == found))
			found = kind;
	}
	return found == MEMORY_KIND_COUNT ? MEMORY_OTHER : found;
}
