// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Divides a thread's life among its timelines, and chooses the waits to sample. The scheduler's
// hooks, the CPU clock and the task iterators call it. It calls no kernel function but
// bpf_get_prandom_u32, so the unit tests compile it too; whoever includes it defines that function,
// INLINE, `settings` and `control`.
//
// A kernel does not always run a hook: some kernels run no hooks while certain tasks are on the
// CPU, and a thread can switch while it is being adopted. The kernel's own count of a thread's CPU
// time, `runtime_ns` here, then tells how much of the time since the last hook the thread ran.
#pragma once

#include "bpf/abi/control.h"

// Most context switches touch only the first cache line.
struct thread {
	bool timed : 1;				      // the timelines are being kept
	bool stops_others : 1, is_read_on_resume : 1; // see bpf/pause.bpf.c
	bool is_no_carrier : 1;			      // it is known not to run virtual threads
	bool newborn;				      // it has not run yet, so it has no user stack
	bool due;				      // the wait that just ended is to be sampled
	bool has_waker;
	bool split;    // the wait goes on from an earlier part, so it must be sampled
	bool updating; // a hook is changing the timelines
	__u8 phase;
	__u8 slowdown;	       // the interval is the requested one times 1 << slowdown
	__u64 since_ns;	       // when it last got or left a CPU
	__u64 woken_ns;	       // its last wake-up since it left a CPU, or 0
	__u64 running_ns;      // the length of the running timeline at `since_ns`
	__u64 runtime_ns;      // the kernel's CPU time for it when it last left a CPU
	__u64 runtime_base_ns; // that CPU time at the start of the running timeline
	__s64 to_point_ns[2];  // from the ends of the two short timelines to `points_ns`

	__u64 points_ns[2];		  // the next sampling points on the two short timelines
	__u64 sampled_ns[TIMELINE_COUNT]; // the long timelines end here too
	__u64 timed_since_ns;
	__u32 pid, tid, inner_tid;
	__u32 waker_tid;
	__u64 waits_scanned_ns; // the start of the last wait that the loader was told of
	// These describe the sample that is due.
	struct time_interval intervals[2];
	__u64 wait_since_ns, wait_woken_ns;
	struct stack_ids waker;
	// The request that the thread serves, and the time from which that request counts as slow.
	// Both are 0 without a request.
	__u64 request, request_slow_ns;
	__u64 throttled_ns; // when a hook last found it throttled

	__u64 idle_place;      // see bpf/idle.h; 0 if it is unknown
	__u64 idle_ns;	       // the length of the idle timeline
	__u64 idle_point_ns;   // the next sampling point on it
	__u64 walked_since_ns; // the start of the last wait that the loader has walked
	__u64 exec_id;	       // its `self_exec_id` when it was followed, or after its last exec
	__u64 unused[2];       // fills the last cache line
};

_Static_assert(sizeof(struct thread) % 64 == 0, "slots must start on a cache line");

#define COMPILER_BARRIER() asm volatile("" ::: "memory")

// Returns the length of the part of [from, to) that lies in the recording.
INLINE __u64 recorded_ns(__u64 from_ns, __u64 to_ns)
{
	__u64 start_ns = control.start_ns, stop_ns = control.stop_ns;
	from_ns = from_ns > start_ns ? from_ns : start_ns;
	to_ns = to_ns < stop_ns ? to_ns : stop_ns;
	return to_ns > from_ns ? to_ns - from_ns : 0;
}

INLINE void timelines_start(struct thread *thread, enum phase phase, __u64 runtime_ns, __u64 now_ns)
{
	thread->due = thread->split = thread->updating = false;
	thread->phase = phase;
	thread->timed_since_ns = thread->since_ns = now_ns;
	thread->woken_ns = thread->running_ns = 0;
	thread->idle_place = thread->idle_ns = thread->idle_point_ns = 0;
	thread->runtime_base_ns = thread->runtime_ns = runtime_ns;
	for (int part = 0; part < 2; part++)
		thread->points_ns[part] = thread->to_point_ns[part] = 0;
	for (int timeline = 0; timeline < TIMELINE_COUNT; timeline++)
		thread->sampled_ns[timeline] = 0;
}

INLINE __u64 interval_ns(const struct thread *thread)
{
	return settings.wait_interval_ns << thread->slowdown;
}

// Moves `*point_ns` to the next sampling point, and returns its previous value. A thread's first
// wait is sampled whatever its length, so it must not stand for much time: the gaps between
// sampling points start at the interval that was asked for, and grow with the timeline.
INLINE __u64 pass_point(const struct thread *thread, __u64 *point_ns)
{
	__u64 passed_ns = *point_ns, mean_ns = settings.wait_interval_ns + 3 * passed_ns;
	mean_ns = mean_ns < interval_ns(thread) ? mean_ns : interval_ns(thread);
	*point_ns += mean_ns / 2 + (mean_ns * (bpf_get_prandom_u32() & 1023) >> 10);
	return passed_ns;
}

#define MIN_REQUEST_WAIT_NS 250000

// Returns whether the open wait is a large part of what makes its request slow. Such a wait is
// sampled regardless of the budget. The required length grows with the request's delay, which keeps
// the number of these samples in one request small.
INLINE bool explains_slow_request(const struct thread *thread, __u64 length_ns)
{
	if (!settings.finds_requests || length_ns < MIN_REQUEST_WAIT_NS)
		return false;
	__u64 slow_ns = thread->request_slow_ns, until_ns = thread->since_ns + length_ns;
	return slow_ns && until_ns >= slow_ns && length_ns >= (until_ns - slow_ns) / 8;
}

// A new thread's wait for its first turn on a CPU has no user stack, so it must not stand for other
// waits.
INLINE bool gets_own_sample(const struct thread *thread, __u64 length_ns)
{
	return length_ns >= interval_ns(thread) || thread->split || thread->newborn ||
	       explains_slow_request(thread, length_ns);
}

// Returns whether a wait that was blocked for this long will be sampled.
INLINE bool will_be_sampled(const struct thread *thread, __u64 length_ns)
{
	return length_ns &&
	       (gets_own_sample(thread, length_ns) || thread->to_point_ns[0] <= (__s64)length_ns);
}

// Adds one part of a wait to its timeline, and says whether it is to be sampled.
// `part` is 0 for blocked and 1 for runnable.
INLINE bool add_wait(struct thread *thread, int part, __u64 length_ns,
		     struct time_interval *interval)
{
	if (!length_ns)
		return false;
	if (gets_own_sample(thread, length_ns)) {
		enum timeline line = TIMELINE_LONG_BLOCKED + part;
		thread->sampled_ns[line] += length_ns;
		*interval = (struct time_interval){thread->sampled_ns[line], length_ns, line};
		return true;
	}

	// Sampling points lie at random distances on the timeline, and each weighs the gap before
	// it. A wait that covers a point is sampled, so every moment has the same chance. The first
	// point ends the first wait, which gives each thread a stack for the time that no sample
	// covers.
	thread->to_point_ns[part] -= (__s64)length_ns;
	if (thread->to_point_ns[part] > 0)
		return false;
	enum timeline line = TIMELINE_SHORT_BLOCKED + part;
	__u64 total_ns = thread->points_ns[part] - thread->to_point_ns[part];
	__u64 point_ns = thread->points_ns[part] ?: total_ns;
	__u64 from_ns = thread->sampled_ns[line];
	// This passes up to three points. It is written out, because Linux 6.1 refuses the loop
	// that clang would make of it.
	__u64 to_ns = pass_point(thread, &point_ns);
	if (point_ns <= total_ns)
		to_ns = pass_point(thread, &point_ns);
	if (point_ns <= total_ns)
		to_ns = pass_point(thread, &point_ns);
	thread->points_ns[part] = point_ns;
	thread->to_point_ns[part] = (__s64)(point_ns - total_ns);
	thread->sampled_ns[line] = to_ns;
	*interval = (struct time_interval){to_ns, to_ns - from_ns, line};
	return true;
}

#define MAX_IDLE_INTERVAL_NS 30000000000ULL

// The same as add_wait, for the blocked part of a wait at the thread's idle place.
INLINE bool add_idle_wait(struct thread *thread, __u64 length_ns, struct time_interval *interval)
{
	thread->idle_ns += length_ns;
	if (thread->idle_ns <= thread->idle_point_ns)
		return false;
	__u64 *sampled_ns = &thread->sampled_ns[TIMELINE_IDLE];
	*interval = (struct time_interval){thread->idle_ns, thread->idle_ns - *sampled_ns,
					   TIMELINE_IDLE};
	*sampled_ns = thread->idle_ns;
	// The gaps start short, so that a wait which only looks idle is found early.
	__u64 gap_ns = 4 * thread->idle_ns;
	thread->idle_point_ns =
		thread->idle_ns + (gap_ns < MAX_IDLE_INTERVAL_NS ? gap_ns : MAX_IDLE_INTERVAL_NS);
	return true;
}

// Returns when a wait that lasts from `since_ns` to `until_ns` stops being blocked and becomes
// runnable.
INLINE __u64 runnable_since(const struct thread *thread, __u64 since_ns, __u64 until_ns)
{
	__u64 woken_ns = thread->woken_ns;
	if (thread->phase == PHASE_RUNNABLE)
		return since_ns;
	// Where the switch that began the wait was missed, the wake-up can belong to an earlier
	// wait.
	if (woken_ns && woken_ns < since_ns)
		return thread->phase == PHASE_BLOCKED ? since_ns : until_ns;
	return woken_ns && woken_ns < until_ns ? woken_ns : until_ns;
}

// Returns how much of the time since the last hook the kernel has counted as the thread's CPU time.
INLINE __u64 ran_since_last_hook_ns(const struct thread *thread, __u64 runtime_ns, __u64 now_ns)
{
	__u64 ran_ns = runtime_ns > thread->runtime_ns ? runtime_ns - thread->runtime_ns : 0;
	__u64 passed_ns = now_ns > thread->since_ns ? now_ns - thread->since_ns : 0;
	return ran_ns < passed_ns ? ran_ns : passed_ns;
}

// Returns when a running thread got its CPU, for the case that no hook saw the switch.
INLINE __u64 missed_arrival_ns(const struct thread *thread, __u64 runtime_ns, __u64 now_ns)
{
	return now_ns - ran_since_last_hook_ns(thread, runtime_ns, now_ns);
}

// Returns when the wait of a thread that is on no CPU began, whether or not a hook saw that.
INLINE __u64 departure_ns(const struct thread *thread, __u64 runtime_ns, __u64 now_ns)
{
	__u64 since_ns = thread->since_ns, sampled_ns = thread->sampled_ns[TIMELINE_RUNNING];
	__u64 left_ns = since_ns + ran_since_last_hook_ns(thread, runtime_ns, now_ns);
	if (sampled_ns <= thread->running_ns)
		return left_ns;
	__u64 last_sample_ns = (since_ns > control.start_ns ? since_ns : control.start_ns) +
			       sampled_ns - thread->running_ns;
	return left_ns > last_sample_ns ? left_ns : last_sample_ns;
}

// Nobody reads the kernel's count at the start of the recording. For a thread that was on a CPU
// then, the first hook or sample after it works the base out.
INLINE bool lacks_runtime_base(const struct thread *thread)
{
	return (thread->since_ns < control.start_ns || !control.stop_ns) &&
	       !thread->sampled_ns[TIMELINE_RUNNING];
}

INLINE void add_running(struct thread *thread, __u64 runtime_ns, __u64 until_ns)
{
	thread->running_ns += recorded_ns(thread->since_ns, until_ns);
	if (lacks_runtime_base(thread))
		thread->runtime_base_ns = runtime_ns - thread->running_ns;
	thread->runtime_ns = runtime_ns;
	thread->since_ns = until_ns;
}

INLINE void set_updating(struct thread *thread, bool updating)
{
	COMPILER_BARRIER();
	thread->updating = updating;
	COMPILER_BARRIER();
}

// The thread's phase must be PHASE_RUNNING.
INLINE void timelines_leave_cpu(struct thread *thread, bool blocks, __u64 runtime_ns, __u64 now_ns)
{
	set_updating(thread, true);
	add_running(thread, runtime_ns, now_ns);
	thread->woken_ns = 0;
	thread->phase = blocks ? PHASE_BLOCKED : PHASE_RUNNABLE;
	thread->newborn = thread->has_waker = thread->due = false;
	set_updating(thread, false);
}

// Ends the open wait at `until_ns`, and sets `due` if it is to be sampled.
INLINE void timelines_end_wait(struct thread *thread, __u64 until_ns, bool is_idle)
{
	set_updating(thread, true);
	__u64 since_ns = thread->since_ns, runnable_ns = runnable_since(thread, since_ns, until_ns);
	struct time_interval blocked = {0}, runnable = {0};
	__u64 blocked_ns = recorded_ns(since_ns, runnable_ns);
	bool blocked_due = is_idle && !thread->split ? add_idle_wait(thread, blocked_ns, &blocked)
						     : add_wait(thread, 0, blocked_ns, &blocked);
	bool runnable_due = add_wait(thread, 1, recorded_ns(runnable_ns, until_ns), &runnable);
	thread->due = blocked_due || runnable_due;
	if (thread->due) {
		thread->intervals[0] = blocked;
		thread->intervals[1] = runnable;
		thread->wait_since_ns = since_ns;
		thread->wait_woken_ns = runnable_ns;
	}
	thread->newborn &= thread->due;
	thread->split = false;
	thread->since_ns = until_ns;
	COMPILER_BARRIER(); // a CPU sample can interrupt this, and goes by the phase
	thread->phase = PHASE_RUNNING;
	set_updating(thread, false);
}

INLINE void timelines_enter_cpu(struct thread *thread, __u64 runtime_ns, __u64 now_ns, bool is_idle)
{
	if (__builtin_expect(thread->phase == PHASE_RUNNING || runtime_ns != thread->runtime_ns,
			     false)) {
		set_updating(thread, true);
		add_running(thread, runtime_ns, departure_ns(thread, runtime_ns, now_ns));
	}
	timelines_end_wait(thread, now_ns, is_idle);
}

// Gives a CPU sample the running time since the previous one. The phase must be PHASE_RUNNING.
INLINE void timelines_sample_running(struct thread *thread, __u64 runtime_ns, __u64 now_ns,
				     struct sample_message *sample)
{
	__u64 *sampled_ns = &thread->sampled_ns[TIMELINE_RUNNING];
	__u64 end_ns = thread->running_ns + recorded_ns(thread->since_ns, now_ns);
	if (end_ns <= *sampled_ns)
		return;
	if (lacks_runtime_base(thread))
		thread->runtime_base_ns = runtime_ns - end_ns;
	sample->intervals[0] =
		(struct time_interval){end_ns, end_ns - *sampled_ns, TIMELINE_RUNNING};
	sample->runtime_ns = runtime_ns - thread->runtime_base_ns;
	*sampled_ns = end_ns;
}

// Fills in the timelines as of the time in the report's header. `runtime_ns` and `on_cpu` are what
// the kernel says at `now_ns`, which may be later. It changes nothing, so any CPU may call it.
INLINE void timelines_report(const struct thread *thread, __u64 runtime_ns, bool on_cpu,
			     __u64 now_ns, struct thread_report *report)
{
	__u64 edge_ns = report->header.time_ns, since_ns = thread->since_ns;
	__u64 until_ns = edge_ns, ran_ns;
	if (!on_cpu) {
		since_ns = departure_ns(thread, runtime_ns, now_ns);
		ran_ns = recorded_ns(thread->since_ns, since_ns < edge_ns ? since_ns : edge_ns);
		report->runtime_is_exact = since_ns == thread->since_ns;
	} else if (thread->phase == PHASE_RUNNING) {
		ran_ns = recorded_ns(since_ns, edge_ns);
		since_ns = 0;
	} else {
		__u64 arrival_ns = missed_arrival_ns(thread, runtime_ns, now_ns);
		ran_ns = recorded_ns(arrival_ns, edge_ns);
		until_ns = arrival_ns < edge_ns ? arrival_ns : edge_ns;
	}
	if (since_ns) {
		__u64 runnable_ns = runnable_since(thread, since_ns, until_ns);
		report->since_ns = since_ns;
		report->open_blocked_ns = recorded_ns(since_ns, runnable_ns);
		report->open_runnable_ns = recorded_ns(runnable_ns, until_ns);
	}

	struct timeline_position *positions = report->timelines;
	for (int timeline = 0; timeline < TIMELINE_COUNT; timeline++)
		positions[timeline].total_ns = positions[timeline].sampled_ns =
			thread->sampled_ns[timeline];
	for (int part = 0; part < 2; part++)
		positions[TIMELINE_SHORT_BLOCKED + part].total_ns =
			thread->points_ns[part] - thread->to_point_ns[part];
	positions[TIMELINE_IDLE].total_ns = thread->idle_ns;
	positions[TIMELINE_RUNNING].total_ns = thread->running_ns + ran_ns;
	report->runtime_ns = ran_ns && lacks_runtime_base(thread)
				     ? ran_ns
				     : runtime_ns - thread->runtime_base_ns;
}
