#include "runtime/class_stack.h"

#include "base/text.h"

size_t stack_runtime_depth(const struct profile *profile, struct stack stack)
{
	for (size_t depth = stack.depth; depth; depth--) {
		enum frame_kind kind = profile_frame(profile, stack.frames[depth - 1])->kind;
		if (frame_kind_is_java(kind))
			return depth;
		if (kind == FRAME_MARKER)
			break;
	}
	return 0;
}

// Constructors call each other up the hierarchy, so the outermost is the class's own.
static size_t depth_before_constructor(const struct profile *profile, struct stack stack,
				       const char *class_name)
{
	size_t length = strlen(class_name), found = stack.depth;
	for (size_t depth = stack.depth; depth; depth--) {
		const char *name = profile_frame_name(profile, stack.frames[depth - 1]);
		if (!text_ends_with(name, ".<init>") && !text_ends_with(name, ".fillInStackTrace"))
			break;
		// A method's class is spelled with slashes.
		size_t same = 0;
		while (same < length && class_name[same] == (name[same] == '/' ? '.' : name[same]))
			same++;
		if (same == length && name[same] == '.')
			found = depth - 1;
	}
	return found;
}

uint32_t stack_end_in_class(struct profile *profile, uint32_t stack, uint32_t class_frame,
			    bool in_constructor)
{

	struct stack frames = profile_stack(profile, stack);
	frames.depth = stack_runtime_depth(profile, frames) ?: frames.depth;
	if (in_constructor) {
		frames.depth = depth_before_constructor(profile, frames,
							profile_frame_name(profile, class_frame));
		// The JVM itself may have called the constructor.
		frames.depth = stack_runtime_depth(profile, frames) ?: frames.depth;
	}
	CLEANUP(vec_free) struct u32_vec kept = {0};
	VEC_APPEND(&kept, frames.frames, frames.depth);
	VEC_PUSH(&kept, class_frame);
	return profile_add_stack(profile, kept.items, kept.count);
}
