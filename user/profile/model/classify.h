// Tells what kind of work a sample was, in the categories of --classify, which have
// async-profiler's names. Views and reports call it, from any thread; one classifier belongs to one
// thread at a time.
#pragma once

#include "profile/model/profile.h"

// Where a stack without Java frames fits several, the first wins.
enum category {
	CATEGORY_GC,
	CATEGORY_JIT,
	CATEGORY_VM,
	CATEGORY_CLASS_VERIFY,
	CATEGORY_CLASS_INIT,
	CATEGORY_CLASS_RESOLVE,
	CATEGORY_CLASS_LOAD,
	CATEGORY_LAMBDA_INIT,
	CATEGORY_VTABLE_STUBS,
	CATEGORY_ADAPTER,
	CATEGORY_INTERPRETER,
	CATEGORY_C1,
	CATEGORY_C2,
	CATEGORY_NATIVE,
	CATEGORY_COUNT
};

// Returns a name such as "[gc]".
const char *category_name(enum category category);

// Set `profile`, whose frames must be spelled as they were recorded, and leave the rest zero.
// It remembers what it has learnt of each frame, stack and thread.
struct classifier {
	const struct profile *profile;
	struct byte_vec frames, stacks, label_sets;
};

enum category classifier_sample(struct classifier *classifier, const struct sample *sample);
void classifier_clear(struct classifier *classifier);
#define cleanup_classifier_clear classifier_clear

// Returns CATEGORY_GC, CATEGORY_JIT or CATEGORY_VM if HotSpot gives this name to a thread of its
// own, and otherwise CATEGORY_NATIVE. The name may be NULL, or cut to the kernel's 15 bytes.
enum category category_of_thread(const char *thread_name);
