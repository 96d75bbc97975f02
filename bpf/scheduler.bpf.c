// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Times every wait of a timed thread, and samples waits in proportion to their length.
//
// The scheduler's own hooks only do arithmetic. The stack is walked when the thread is back on a
// CPU, where it is still as it was during the wait, and only if that wait is to be sampled.

#include "bpf/lock.h"
#include "bpf/sample.h"

#define MIN_BUDGET_WALKS 48 // in a period, or chance alone would change the interval
#define MAX_SLOWDOWN 8
#define BUDGET_SLOTS 1024

// Processes that meet in one slot share it.
struct budget {
	__u64 since_ns;
	__u32 walks;
	__u32 slowdown;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, BUDGET_SLOTS);
	__type(key, __u32);
	__type(value, struct budget);
} budgets SEC(".maps");

// A perf buffer for each CPU, which nobody reads: see user/capture/kernel/resume.h.
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
} interrupt_buffers SEC(".maps");

// How many threads have `due` set. Mostly none has, which spares the hook that runs after every
// switch its calls into the kernel.
static __u64 samples_due;

INLINE bool take_due(struct thread *thread)
{
	if (!thread->due)
		return false;
	thread->due = false;
	__sync_fetch_and_add(&samples_due, -1);
	return true;
}

INLINE __u64 interval_ns(const struct thread *thread)
{
	return settings.wait_interval_ns << thread->slowdown;
}

// Counts one walk. Past the process's budget the interval grows, and well below it, it shrinks.
// It must change seldom: the interval decides which waits are short, and what is left over of
// those at a window's edge goes to the last one that was sampled.
INLINE void spend_walk(struct thread *thread, __u64 now_ns)
{
	struct budget *budget = bpf_map_lookup_elem(&budgets, &(__u32){thread->pid % BUDGET_SLOTS});
	if (!budget)
		return;
	__u32 slowdown = budget->slowdown, allowed = settings.walks_per_second / 4;
	allowed = allowed > MIN_BUDGET_WALKS ? allowed : MIN_BUDGET_WALKS;
	__u64 period_ns = allowed * 1000000000ULL / settings.walks_per_second;
	// A lighter sample is a thread's first, a split wait, or from before the interval grew. A
	// longer interval would not have spared it.
	bool counts = thread->intervals[0].length_ns + thread->intervals[1].length_ns >=
		      (settings.wait_interval_ns << slowdown) / 2;
	if ((__s64)(now_ns - budget->since_ns) > (__s64)period_ns) {
		__u64 few = (now_ns - budget->since_ns) / period_ns * allowed / 3;
		__u64 walks = budget->walks + 1;
		for (int i = 0; i < MAX_SLOWDOWN && slowdown && walks << i < few; i++)
			slowdown--;
		*budget = (struct budget){now_ns, 0, slowdown};
	} else if (counts && ++budget->walks > allowed) {
		slowdown += slowdown < MAX_SLOWDOWN;
		*budget = (struct budget){now_ns, 0, slowdown};
	}
	thread->slowdown = slowdown;
}

// Draws the sampling point after this one, and returns this one.
// A thread's first wait is sampled whatever its length, so it must not stand for much: the gaps
// between sampling points start at the interval that was asked for, and grow with the timeline.
INLINE __u64 pass_point(const struct thread *thread, __u64 *point_ns)
{
	__u64 passed_ns = *point_ns, mean_ns = settings.wait_interval_ns + 3 * passed_ns;
	mean_ns = mean_ns < interval_ns(thread) ? mean_ns : interval_ns(thread);
	*point_ns += mean_ns / 2 + (mean_ns * (bpf_get_prandom_u32() & 1023) >> 10);
	return passed_ns;
}

// A thread's wait for its first turn has no user stack, so it must not stand for others.
INLINE bool gets_own_sample(const struct thread *thread, __u64 length_ns)
{
	return length_ns >= interval_ns(thread) || thread->split || thread->newborn;
}

// Adds one part of a wait to its timeline, and says whether it is to be sampled.
// `part` is 0 for blocked and 1 for runnable.
INLINE bool account_wait(struct thread *thread, int part, __u64 length_ns,
			 struct time_interval *stretch)
{
	if (!length_ns)
		return false;
	if (gets_own_sample(thread, length_ns)) {
		enum timeline line = TIMELINE_LONG_BLOCKED + part;
		thread->sampled_ns[line] = thread->total_ns[line] += length_ns;
		*stretch = (struct time_interval){thread->total_ns[line], length_ns, line};
		return true;
	}

	// Sampling points lie at random distances on the timeline, and each weighs the gap before
	// it. A wait that covers one is sampled, so every moment has the same chance. The first
	// point ends the first wait, which gives each thread a stack for whatever is left over.
	enum timeline line = TIMELINE_SHORT_BLOCKED + part;
	__u64 total_ns = thread->total_ns[line] += length_ns;
	__u64 point_ns = thread->points_ns[part] ?: total_ns;
	if (point_ns > total_ns)
		return false;
	__u64 from_ns = thread->sampled_ns[line];
	// Up to three points. Linux 6.1 refuses the loop that clang would make of this.
	__u64 to_ns = pass_point(thread, &point_ns);
	if (point_ns <= total_ns)
		to_ns = pass_point(thread, &point_ns);
	if (point_ns <= total_ns)
		to_ns = pass_point(thread, &point_ns);
	thread->points_ns[part] = point_ns;
	thread->sampled_ns[line] = to_ns;
	*stretch = (struct time_interval){to_ns, to_ns - from_ns, line};
	return true;
}

INLINE void leave_cpu(struct thread *thread, bool blocks, __u64 now_ns)
{
	thread->total_ns[TIMELINE_RUNNING] += recorded_ns(thread->since_ns, now_ns);
	thread->since_ns = now_ns;
	thread->woken_ns = 0;
	thread->phase = blocks ? PHASE_BLOCKED : PHASE_RUNNABLE;
	thread->newborn = thread->has_waker = false;
	take_due(thread);
}

INLINE void enter_cpu(struct thread *thread, __u64 now_ns)
{
	if (thread->phase == PHASE_RUNNING)
		return;
	struct time_interval blocked = {0}, runnable = {0};
	bool blocked_due = account_wait(thread, 0, thread_blocked_ns(thread, now_ns), &blocked);
	bool runnable_due = account_wait(thread, 1, thread_runnable_ns(thread, now_ns), &runnable);
	thread->due = blocked_due || runnable_due;
	if (thread->due) {
		__sync_fetch_and_add(&samples_due, 1);
		thread->intervals[0] = blocked;
		thread->intervals[1] = runnable;
		thread->wait_since_ns = thread->since_ns;
	}
	thread->newborn &= thread->due;
	thread->split = false;
	thread->since_ns = now_ns;
	thread->phase = PHASE_RUNNING;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *previous, struct task_struct *next)
{
	struct thread *leaving = timed_thread_of(previous), *entering = timed_thread_of(next);
	if (!leaving) {
		barrier_var(entering); // or clang ORs the two pointers, which the verifier refuses
		if (!entering)
			return 0;
	}
	__u64 now_ns = bpf_ktime_get_ns();
	if (leaving)
		leave_cpu(leaving, !preempted && previous->__state, now_ns);
	if (!entering)
		return 0;
	enter_cpu(entering, now_ns);
	if (entering->due && settings.uses_self_interrupt)
		bpf_perf_event_output(ctx, &interrupt_buffers, BPF_F_CURRENT_CPU, &(__u32){0},
				      sizeof(__u32));
	return 0;
}

// Whether a wait that was blocked for this long will be sampled.
INLINE bool will_be_sampled(const struct thread *thread, __u64 length_ns)
{
	__u64 total_ns = thread->total_ns[TIMELINE_SHORT_BLOCKED] + length_ns;
	return length_ns &&
	       (gets_own_sample(thread, length_ns) || thread->points_ns[0] <= total_ns);
}

// The memory of a waker that is no target is not read: it shows its kernel stack only.
INLINE void record_waker(void *ctx, struct thread *woken, __u64 now_ns)
{
	const struct thread *waker = thread_of(bpf_get_current_task_btf());
	struct scratch *scratch = sample_begin(waker ?: woken, EVENT_WAIT, 0, now_ns);
	if (!scratch)
		return;
	woken->has_waker = sample_kernel_stack(ctx, scratch) &&
			   (!waker || sample_user_stack(scratch->slot, true));
	woken->waker = scratch->sample.stacks;
	scratch_release(scratch);
}

// This one runs in the waker, unlike sched_wakeup, but it can come before the thread has left its
// CPU. Such a wait is over at once, and counts as blocked.
SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
	struct thread *thread = timed_thread_of(task);
	if (!settings.wakers || !thread || thread->phase != PHASE_BLOCKED)
		return 0;
	__u64 now_ns = bpf_ktime_get_ns();
	if (will_be_sampled(thread, recorded_ns(thread->since_ns, now_ns)))
		record_waker(ctx, thread, now_ns);
	return 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, struct task_struct *task)
{
	// Unlike a load, a store does not wait for another CPU to give up the thread's cache line.
	struct thread *thread = maybe_timed_thread_of(task);
	if (thread)
		thread->woken_ns = bpf_ktime_get_ns();
	return 0;
}

INLINE int sample_wait(void *ctx)
{
	struct thread *thread = samples_due ? thread_of(bpf_get_current_task_btf()) : 0;
	if (!thread || !take_due(thread))
		return 0;
	spend_walk(thread, thread->since_ns);
	struct scratch *scratch = sample_begin(thread, EVENT_WAIT, 0, thread->since_ns);
	if (scratch) {
		struct sample_message *sample = &scratch->sample;
		__builtin_memcpy(sample->intervals, thread->intervals, sizeof(sample->intervals));
		sample->since_ns = thread->wait_since_ns;
		sample->has_waker = thread->has_waker;
		sample->waker = thread->waker;
		bool has_stacks =
			sample_kernel_stack(ctx, scratch) && sample_user_stack(scratch->slot, true);
		lock_describe_wait(sample, thread);
		sample_finish(scratch, has_stacks);
	}
	thread->newborn = false;
	return 0;
}

// The doorbell's interrupt, which comes as soon as the switch is over.
SEC("tp_btf/irq_work_entry")
int on_self_interrupt(void *ctx)
{
	return sample_wait(ctx);
}

// Linux 6.15 and later.
SEC("tp_btf/sched_exit_tp")
int on_resume(void *ctx)
{
	return sample_wait(ctx);
}

// Before that: finish_task_switch, whatever suffix the compiler gave it.
SEC("kprobe")
int on_resume_kprobe(void *ctx)
{
	return sample_wait(ctx);
}
