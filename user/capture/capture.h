// Records with BPF: it loads the programs, follows the targets, and hands out one profile for each
// window. The BPF recorder and the agent call it. The thread that does so is called the capture
// thread, and no other may use the capture.
#pragma once

#include "base/error.h"
#include "capture/policy.h"
#include "capture/process/facts.h"
#include "profile/model/profile.h"
#include "runtime/runtime.h"

#include <sys/types.h>

#define LABEL_SCHED "sched" // SCHED_OTHER, SCHED_BATCH...

// A target is the union of what its members select. It includes the threads and children that start
// later.
struct target {
	VEC(pid_t) pids;
	const char *name;   // a regular expression for the process name, main class or jar
	const char *cgroup; // v2, with descendants
	const char *pod;    // NAME or NAMESPACE/NAME
	bool all;	    // all that this pid namespace sees
	bool awaits_exec;   // the only pid is a child of ours, and counts from its exec on
};

// Zero is the default for each member. The strings and vectors must outlive the capture.
struct capture_options {
	struct target target;
	const char *events;   // -e: EVENT[@INTERVAL],...
	const char *interval; // -i, for the first event
	uint64_t frequency;   // -F, likewise
	uint32_t max_depth;
	struct runtime_options runtime;
	bool without_events; // only follow processes and close windows
	bool wakers;
	bool leak;	    // of native memory, only what is not freed by the end counts
	bool pauses;	    // record them even if no event records waits
	bool requests;	    // find requests by socket; it adds the event wall if that is missing
	bool lines;	    // look up the lines and inlined functions of native frames
	bool runtime_lines; // look up only the lines of a runtime's frames, which costs far less
	bool policies;	    // samples carry their thread's scheduling policy, as LABEL_SCHED
	bool allow_unsafe_kernel;
	bool is_one_window;	// capture_cut is never called
	uint64_t resolution_ns; // of the profiles
	// Sampling stops this long after the start, even if the caller is late.
	uint64_t duration_ns;
	double max_cpu_percent; // of the machine; see capture/limit/cpu_limit.h

	const struct capture_policy *policy; // interactive_policy by default
	// This is called once for each sampled process, and again after an exec. It returns
	// `facts->labels`, a label set of `profile`, with the labels added that the process's
	// samples are to carry.
	uint32_t (*label_process)(void *context, const struct process_facts *facts,
				  struct profile *profile);
	void *context;
};

struct capture;

// Checks the options, the kernel and the privileges, and prepares everything except the sampling
// itself.
MUST_CHECK struct error *capture_create(const struct capture_options *options,
					struct capture **ret);
void capture_destroy(struct capture *capture);
DEFINE_CLEANUP(capture_destroy, struct capture *)

// Opens the first window.
MUST_CHECK struct error *capture_start(struct capture *capture);

// Reads and names samples until the monotonic clock reaches `deadline_ns`, `wake_fd` (or -1) is
// readable, or the last target has gone. Call it without long pauses, before the start too.
MUST_CHECK struct error *capture_run(struct capture *capture, uint64_t deadline_ns, int wake_fd);

// Closes the window and opens the next, without a gap. Samples carry the labels process, pid,
// thread and tid, and waits also state and idle. The caller owns the profile.
struct profile *capture_cut(struct capture *capture);
// Stops sampling and closes the last window.
struct profile *capture_finish(struct capture *capture);

struct capture_status {
	uint64_t samples;  // since the start
	size_t processes;  // that are followed now
	unsigned slowdown; // --max-cpu has lowered the rates by this power of two
	bool ended;	   // the target is a list of pids, and they and their children have gone
};

struct capture_status capture_status(const struct capture *capture);

struct followed_process {
	pid_t pid;
	uint64_t image;	 // changes with each exec
	bool has_levels; // see `struct runtime_type`
};

DEFINE_VEC(followed_processes, struct followed_process)

// Appends the processes that are followed now.
void capture_list_processes(const struct capture *capture, struct followed_processes *list);
// Returns the labels that the samples of such a process carry, as a set of `profile`.
uint32_t capture_label_process(struct capture *capture, pid_t pid, struct profile *profile);

// What the kernel spends on this capture.
struct capture_cost {
	uint64_t map_bytes;
	uint64_t run_ns, runs; // these grow only while the kernel times BPF programs
};

struct capture_cost capture_cost(const struct capture *capture);
