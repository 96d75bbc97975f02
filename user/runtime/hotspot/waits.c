#include "runtime/hotspot/waits.h"

#include "base/text.h"
#include "runtime/class_stack.h"
#include "runtime/hotspot/locks.h"

static bool has_unnamed_jvm_frame(const struct profile *profile, struct stack stack, size_t from)
{
	for (size_t i = from; i < stack.depth; i++)
		if (text_equals(profile_frame_name(profile, stack.frames[i]), "[libjvm.so]"))
			return true;
	return false;
}

void java_classify_wait(struct runtime *runtime, uint64_t kind, uint64_t klass,
			struct profile *names, struct wait_site *site)
{
	struct stack stack = profile_stack(names, site->stack);
	size_t depth = kind == JAVA_WAIT_UNKNOWN ? 0 : stack_runtime_depth(names, stack);
	if (!depth || site->state == STATE_SAFEPOINT)
		return;
	if (kind == JAVA_WAIT_MONITOR) {
		site->state = STATE_MONITOR;
		site->lock = runtime_name_class(runtime, klass, names);
	} else if (kind == JAVA_WAIT_BLOCKER && site->state == STATE_PARK) {
		uint32_t frame = runtime_name_class(runtime, klass, names);
		site->lock = lock_is_lock_class(profile_frame_name(names, frame)) ? frame : 0;
	} else if ((site->state == STATE_OTHER || site->state == STATE_MONITOR) &&
		   has_unnamed_jvm_frame(names, stack, depth)) {
		// Without symbols the cause is not certain, but apart from monitors, little other
		// than a safepoint blocks Java code in the JVM.
		site->state = STATE_SAFEPOINT;
	}
}
