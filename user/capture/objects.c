#include "capture/objects.h"

#include "base/text.h"
#include "runtime/hotspot/locks.h"

// The depth up to and including the last Java frame; 0 if a marker or the root comes first.
static size_t java_depth(const struct profile *profile, struct stack stack)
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

uint32_t java_stack_with_class(struct stacks *stacks, uint32_t stack, uint32_t class_frame,
			       bool in_constructor)
{
	struct profile *profile = stacks->names->profile;
	struct stack frames = profile_stack(profile, stack);
	frames.depth = java_depth(profile, frames) ?: frames.depth;
	if (in_constructor) {
		frames.depth = depth_before_constructor(profile, frames,
							profile_frame_name(profile, class_frame));
		// The JVM itself may have called the constructor.
		frames.depth = java_depth(profile, frames) ?: frames.depth;
	}
	return stacks_push(stacks, profile_add_stack(profile, frames.frames, frames.depth),
			   class_frame);
}

static bool has_unnamed_jvm_frame(const struct profile *profile, struct stack stack, size_t from)
{
	for (size_t i = from; i < stack.depth; i++)
		if (text_equals(profile_frame_name(profile, stack.frames[i]), "[libjvm.so]"))
			return true;
	return false;
}

void java_refine_wait(struct names *names, struct process *process, uint64_t wait, uint64_t klass,
		      struct wait_site *site)
{
	struct stack stack = profile_stack(names->profile, site->stack);
	size_t depth = wait == JAVA_WAIT_UNKNOWN ? 0 : java_depth(names->profile, stack);
	if (!depth || site->state == STATE_SAFEPOINT)
		return;
	if (wait == JAVA_WAIT_MONITOR) {
		site->state = STATE_MONITOR;
		site->lock = names_class_frame(names, process, klass);
	} else if (wait == JAVA_WAIT_BLOCKER && site->state == STATE_PARK) {
		uint32_t frame = names_class_frame(names, process, klass);
		site->lock =
			lock_is_lock_class(profile_frame_name(names->profile, frame)) ? frame : 0;
	} else if ((site->state == STATE_OTHER || site->state == STATE_MONITOR) &&
		   has_unnamed_jvm_frame(names->profile, stack, depth)) {
		// Without symbols we cannot tell, but little besides a monitor blocks Java code in
		// the JVM.
		site->state = STATE_SAFEPOINT;
	}
}

void java_refine_open_wait(struct names *names, struct process *process, uint64_t java_thread,
			   struct wait_site *site)
{
	struct heap *heap = process->java && java_thread ? java_heap(process->java) : NULL;
	if (!heap)
		return;
	struct lock_wait wait = lock_wait_read(heap, java_thread);
	java_refine_wait(names, process, wait.kind, heap_klass(heap, wait.object), site);
}
