// Keeps a record for each thread that samples came from, with its labels and how much of its time
// is in the profile. The dispatcher and the time accounting call it, on the capture thread.
#pragma once

#include "capture/contexts.h"
#include "capture/process/thread_name.h"
#include "capture/stacks/names.h"
#include "capture/waits/attribution.h"
#include "profile/model/state.h"

// The thread that is to blame for a wait, and the time for which it held up the waiters.
struct holder {
	uint32_t stack; // begins with [woken by]; 0 if the holder is unknown
	uint32_t tid;	// 0 if it is no target
	uint64_t from_ns, until_ns;
};

// A thread's last wait whose waker was recorded. It explains the wake-ups that the thread causes.
struct ended_wait {
	struct holder holder;
	uint64_t acquire_site;
	uint64_t woken_ns;
	uint32_t lock; // these two are as in `struct wait_site`
	uint8_t state;
};

// Time of one thread that goes into the profile as one sample.
struct portion {
	enum timeline timeline;
	uint64_t length_ns;
	uint64_t ended_ns;
	uint64_t count;
	struct found_context context;
	uint32_t cpu_quota; // a string id, if it was throttled
	bool throttled;
};

// A runtime can wake a thread that waits for a monitor on a timer, to have it look again. To the
// kernel those are separate waits, and only the last of them has a holder.
struct unfinished_wait {
	struct wait_site site;
	uint64_t request;
	uint64_t began_ns, resumed_ns;
	uint64_t length_ns;	   // of all parts so far; 0 if there is no such wait
	VEC(struct portion) parts; // that are not in the profile yet
};

struct thread {
	pid_t pid;
	uint64_t image;
	struct thread_name name;
	uint32_t process_labels;	   // that `labels` were made from
	uint32_t labels;		   // 0 until needed, like `by_state`
	uint32_t by_state[STATE_COUNT][2]; // label sets by state, and by whether idle
	uint64_t request;		   // that it served as of its latest message, or 0
	const char *policy;		   // of the scheduler, if the options ask for it
	bool seen;			   // in this window

	// The contexts of the sample that is being handled, and of the wait at `open_site`.
	struct found_context context, open_context;

	struct attribution attribution;
	// The last sample on each timeline gets the time that is left over at the end of a window.
	struct wait_site last[TIMELINE_COUNT];
	// A wait that the capture walked while it was open.
	struct wait_site open_site;
	uint64_t open_since_ns, open_walked_ns;
	struct ended_wait ended_wait;
	struct unfinished_wait unfinished;
};

// Zero-initialise it, and set `names`.
struct threads {
	struct names *names;
	struct map by_tid;
};

// `runtime_thread` may be NULL. `now_ns` is the time of the sample, or 0 if there is none.
struct thread *threads_get(struct threads *threads, struct process *process,
			   const struct thread_identity *identity,
			   const union runtime_thread *runtime_thread, uint64_t now_ns);
uint32_t thread_labels_in(struct threads *threads, struct thread *thread, enum thread_state state,
			  bool idle);
void threads_remove(struct threads *threads, pid_t tid);
// Drops the threads that were not seen since the last call.
void threads_sweep(struct threads *threads);
// Translates the ids that the threads hold into the copier's target, which is to replace
// `names->profile`.
void threads_move(struct threads *threads, struct copier *copier);
void wait_site_move(struct wait_site *site, struct copier *copier);
void threads_clear(struct threads *threads);
