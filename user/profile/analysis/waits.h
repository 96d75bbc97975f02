// Explains why threads were slow, by adding up a measure of waits by pool, by state and by the code
// that waited. The text format calls it, on the thread that writes the output.
#pragma once

#include "profile/analysis/measure.h"
#include "profile/model/state.h"

// The place in a stack that asked for a wait. All are frames, or 0.
struct call_site {
	uint32_t caller; // the innermost frame of the application, else of the nearest code
	uint32_t callee; // what that called
	uint32_t lock;	 // the class that a `lock` stack ends in
	uint32_t waker;	 // like `caller`, in the thread that ended the wait
};

struct wait_row {
	struct call_site site; // without a callee
	uint64_t amount;
	uint64_t by_state[STATE_COUNT];
	uint32_t callees[STATE_COUNT]; // the heaviest in each state
	uint64_t in_callees[STATE_COUNT];
};

struct wait_pool {
	const char *name;
	bool of_jvm;	// its threads are the JVM's own, and run no Java code
	size_t threads; // 0 if the samples do not say
	uint64_t amount;
	uint64_t by_state[STATE_COUNT];
	VEC(struct wait_row) rows; // one for each caller, lock and waker, heaviest first
};

// A thread that spent the whole window in one wait.
struct stuck_thread {
	const char *name;
	enum thread_state state;
	struct call_site site;
};

struct waits {
	VEC(struct wait_pool) pools;	// heaviest first
	VEC(struct stuck_thread) stuck; // those at the same site together
	struct intern names;
};

// Each thread is a pool of its own under -t, and each line a site of its own under --lines.
struct waits *waits_create(const struct measure *measure, const struct view *view);
void waits_destroy(struct waits *waits);
DEFINE_CLEANUP(waits_destroy, struct waits *)

// The site of one stack. It remembers nothing, so keep the result.
struct call_site waits_find_site(const struct profile *profile, uint32_t stack);

// A copy in which the stacks of waits leave out how the thread blocked, which is the same for all:
// their kernel frames and, where there are Java frames, the native ones.
struct profile *waits_trim(const struct profile *profile);
