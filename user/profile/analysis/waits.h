// Explains why threads were slow, by adding up a measure of waits by pool, by state and by the code
// that waited. The text format calls it, on the thread that writes the output.
#pragma once

#include "profile/analysis/call_site.h"
#include "profile/analysis/measure.h"
#include "profile/model/histogram.h"
#include "profile/model/state.h"

struct wait_total {
	uint64_t amount;
	struct histogram durations; // of the single waits; empty if the profile does not have them
	bool estimated;		    // the short waits were sampled, so the durations are estimates
};

// The waits of a row that share a peer, a holder or a quota, or that are pinned or lack a carrier.
struct wait_detail {
	const char *phrase; // such as "peer 10.0.0.7:5432"
	struct wait_total total;
};

struct wait_row {
	struct call_site site; // with its heaviest callee
	enum thread_state state;
	struct wait_total total;
	VEC(struct wait_detail) details; // heaviest first
	// A place is a caller with its lock and waker, in all states.
	uint64_t place, place_amount;
	uint64_t in_callee;
};

struct wait_pool {
	const char *name;
	bool of_jvm;	// its threads are the JVM's own, and run no Java code
	size_t threads; // 0 if the samples do not say
	uint64_t amount;
	uint64_t by_state[STATE_COUNT];
	VEC(struct wait_row) rows; // one for each place and state, the heaviest place first
};

// A thread that spent the whole window in one wait.
struct stuck_thread {
	const char *name;
	enum thread_state state;
	struct call_site site;
	const char *detail; // or NULL
};

// The longest wait of one thread at one stack.
struct long_wait {
	uint64_t start_ns, length_ns; // the first is a Unix time
	const char *thread;
	enum thread_state state;
	struct call_site site;
	const char *detail; // or NULL
};

#define MAX_LONGEST_WAITS 5

struct waits {
	VEC(struct wait_pool) pools;	// heaviest first
	VEC(struct stuck_thread) stuck; // sorted so that threads at the same site are together
	struct long_wait longest[MAX_LONGEST_WAITS]; // without stuck threads and the JVM's own
	size_t longest_count;
	uint64_t unmounted, pinned, without_carrier; // the amounts of virtual threads
	struct intern names;
};

// Each thread is a pool of its own under -t, and each line a site of its own under --lines.
struct waits *waits_create(const struct measure *measure, const struct view *view);
void waits_destroy(struct waits *waits);
DEFINE_CLEANUP(waits_destroy, struct waits *)

// Returns a copy in which the stacks of waits leave out the frames that say how the thread blocked,
// because those are alike in all waits. It drops their kernel frames and, if a stack has Java
// frames, its native frames too.
struct profile *waits_trim(const struct profile *profile);
