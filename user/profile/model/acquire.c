#include "profile/model/acquire.h"

#include "base/hash.h"
#include "base/text.h"
#include "profile/model/classify.h"

// These callers are few enough to be the same in two stacks that were truncated at different
// frames.
#define CALLERS_IN_SITE 8

// A thread waits in these methods. Once it has acquired the synchronizer, it wakes the threads that
// queue behind it.
static const char *const acquiring[] = {
	"java/util/concurrent/locks/AbstractQueued*Synchronizer.acquire*",
	"java/util/concurrent/locks/AbstractQueued*Synchronizer.doAcquire*",
	"java/util/concurrent/locks/StampedLock.acquire*",
	"java/util/concurrent/Phaser.internalAwaitAdvance",
	"java/util/concurrent/CompletableFuture.waitingGet",
	"java/util/concurrent/CompletableFuture.timedGet",
	NULL,
};

// Only these frames may lie between an acquiring method and the leaf. Any other frame is a task
// that runs there, and that task may release a lock of its own.
static const char *const synchronizers[] = {"java/util/concurrent/*", "*/misc/Unsafe.*", NULL};

// Returns the index of the frame that acquires, or the stack's depth.
static size_t find_acquire(const struct profile *profile, struct stack stack)
{
	size_t found = stack.depth;
	for (size_t i = stack.depth; i--;) {
		if (!frame_kind_is_java(profile_frame(profile, stack.frames[i])->kind))
			continue;
		const char *name = profile_frame_name(profile, stack.frames[i]);
		if (!text_matches_any(name, synchronizers))
			break;
		if (text_matches_any(name, acquiring))
			found = i;
	}
	return found;
}

uint64_t acquire_site(const struct profile *profile, uint32_t stack)
{
	struct stack frames = profile_stack(profile, stack);
	size_t index = find_acquire(profile, frames);
	if (index == frames.depth)
		return 0;
	// Frames differ by line and by how they were compiled, so only their names are compared.
	uint64_t site = 0;
	for (size_t i = index + 1, used = 0; i-- && used <= CALLERS_IN_SITE;) {
		if (!frame_kind_is_java(profile_frame(profile, frames.frames[i])->kind))
			continue;
		used++;
		const char *name = profile_frame_name(profile, frames.frames[i]);
		site = hash_seeded(name, strlen(name), site);
	}
	return site ?: 1;
}
