// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Times every wait of a timed thread, and samples waits in proportion to their length.
//
// The scheduler's own hooks only do arithmetic. The stack is walked when the thread is back on a
// CPU, where it is still as it was during the wait, and only if that wait is to be sampled.

#include "bpf/scheduler.h"

#include "bpf/context.h"
#include "bpf/idle.h"
#include "bpf/lock.h"
#include "bpf/pause.h"
#include "bpf/peer.h"
#include "bpf/throttle.h"

#define MIN_BUDGET_WALKS 48 // per period; with fewer, chance would change the interval
#define MAX_SLOWDOWN 8
#define BUDGET_SLOTS 1024

// Processes whose ids map to the same slot share a budget.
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

// Counts one walk. The interval grows when the process exceeds its budget, and shrinks when the
// process is well below it. The interval must change seldom, because it decides which waits are
// short, and at a window's edge the unsampled time of short waits goes to the last sampled wait.
INLINE void count_walk(struct thread *thread, __u64 now_ns)
{
	struct budget *budget = bpf_map_lookup_elem(&budgets, &(__u32){thread->pid % BUDGET_SLOTS});
	if (!budget || thread->intervals[0].timeline == TIMELINE_IDLE)
		return;
	__u64 walks_per_second = control.walks_per_second;
	__u32 slowdown = budget->slowdown, allowed = walks_per_second / 4;
	allowed = allowed > MIN_BUDGET_WALKS ? allowed : MIN_BUDGET_WALKS;
	__u64 period_ns = allowed * 1000000000ULL / walks_per_second << control.slowdown;
	// A sample that weighs less than half the interval is a thread's first sample, a split
	// wait, or from before the interval grew. A longer interval would not have avoided its
	// walk.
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
	thread->slowdown = slowdown > control.slowdown ? slowdown : control.slowdown;
}

INLINE struct scratch *begin_wait_sample(struct thread *thread)
{
	thread->due = false;
	struct scratch *scratch = sample_begin(thread, EVENT_WAIT, 0, thread->since_ns);
	if (!scratch)
		return 0;
	struct sample_message *sample = &scratch->sample;
	__builtin_memcpy(sample->intervals, thread->intervals, sizeof(sample->intervals));
	sample->since_ns = thread->wait_since_ns;
	sample->woken_ns = thread->wait_woken_ns;
	sample->has_waker = thread->has_waker;
	sample->waker = thread->waker;
	sample->waker_tid = thread->waker_tid;
	return scratch;
}

__noinline int scheduler_end_missed_wait(__u64 now_ns)
{
	struct task_struct *task = current_task();
	struct thread *thread = timed_thread_of(task);
	if (!thread)
		return 0;
	timelines_end_wait(thread, missed_arrival_ns(thread, task_runtime_ns(task), now_ns), false);
	thread->newborn = false;
	struct scratch *scratch = thread->due ? begin_wait_sample(thread) : 0;
	if (scratch) {
		scratch->sample.switch_missed = true;
		sample_finish(scratch, true);
	}
	return 0;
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
	if (leaving) {
		if (__builtin_expect(leaving->phase != PHASE_RUNNING, false))
			scheduler_end_missed_wait(now_ns);
		timelines_leave_cpu(leaving, !preempted && task_is_asleep(previous),
				    task_runtime_ns(previous), now_ns);
		pause_observe(leaving);
		throttle_check_leaving(leaving, previous, now_ns);
	}
	if (!entering)
		return 0;
	timelines_enter_cpu(entering, task_runtime_ns(next), now_ns,
			    idle_wait_ends(entering, next, now_ns));
	if ((entering->due || entering->is_read_on_resume) && settings.uses_self_interrupt)
		bpf_perf_event_output(ctx, &interrupt_buffers, BPF_F_CURRENT_CPU, &(__u32){0},
				      sizeof(__u32));
	return 0;
}

// If the waker is not a target, its memory is not read, and it shows only its kernel stack.
INLINE void record_waker(void *ctx, struct thread *woken, __u64 now_ns)
{
	const struct thread *waker = thread_of(current_task());
	struct scratch *scratch = sample_begin(waker ?: woken, EVENT_WAIT, 0, now_ns);
	if (!scratch)
		return;
	woken->has_waker = sample_kernel_stack(ctx, scratch) &&
			   (!waker || sample_user_stack(scratch->slot, true));
	woken->waker = scratch->sample.stacks;
	woken->waker_tid = waker ? waker->tid : 0;
	scratch_release(scratch);
}

// Unlike sched_wakeup, this tracepoint runs in the waker, but it can come before the woken thread
// has left its CPU. Such a wait is over at once, and counts as blocked.
SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
	struct thread *thread = timed_thread_of(task);
	if (!thread || thread->phase != PHASE_BLOCKED ||
	    (settings.wakers == WAKERS_IN_REQUESTS && !thread->request) ||
	    (settings.wakers != WAKERS_ALL && task->tgid != TASK_READ(current_task()->tgid)))
		return 0;
	__u64 now_ns = bpf_ktime_get_ns();
	if (will_be_sampled(thread, recorded_ns(thread->since_ns, now_ns)))
		record_waker(ctx, thread, now_ns);
	return 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, struct task_struct *task)
{
	// This hook avoids loading from the thread's state, because a load waits for another CPU to
	// give up the cache line, and a store does not.
	struct thread *thread = maybe_timed_thread_of(task);
	if (!thread)
		return 0;
	__u64 now_ns = bpf_ktime_get_ns();
	thread->woken_ns = now_ns;
	throttle_check_woken(thread, task, now_ns);
	return 0;
}

INLINE int sample_wait(void *ctx, struct thread *thread)
{
	pause_observe_on_resume(thread);
	if (!thread->due)
		return 0;
	bool needs_walk = !idle_wait_was_walked(thread);
	if (needs_walk)
		count_walk(thread, thread->since_ns);
	struct scratch *scratch = begin_wait_sample(thread);
	if (scratch && !needs_walk) {
		sample_finish(scratch, true);
	} else if (scratch) {
		bool has_stacks =
			sample_kernel_stack(ctx, scratch) && sample_user_stack(scratch->slot, true);
		idle_learn(thread, scratch->sample.stacks.user);
		lock_describe_wait(&scratch->sample, thread);
		peer_describe_sample(scratch->slot);
		pause_mark_sample(&scratch->sample);
		// The wait for the monitor goes on, and only its last part names the holder.
		if (scratch->sample.timed_out && scratch->sample.runtime_wait == JAVA_WAIT_MONITOR)
			thread->split = true;
		if (thread->intervals[1].length_ns)
			throttle_describe_sample(scratch->slot);
		sample_finish_in_context(scratch, has_stacks);
	}
	thread->newborn = false;
	return 0;
}

// This handles the self-interrupt that `on_switch` has asked for, which comes as soon as the switch
// is over.
SEC("tp_btf/irq_work_entry")
int on_self_interrupt(void *ctx)
{
	struct thread *thread = timed_thread_of(current_task());
	return thread ? sample_wait(ctx, thread) : 0;
}

// This is a separate function in order to keep its locals off the stack that the walk needs.
static __noinline void end_wait_late(struct thread *thread, __u64 runtime_ns)
{
	timelines_end_wait(thread, missed_arrival_ns(thread, runtime_ns, bpf_ktime_get_ns()),
			   false);
}

// `on_switch` runs in the task that leaves the CPU, and this function in the task that gets it. So
// this function can make up for a missed switch while the stack is still that of the wait.
INLINE int after_switch(void *ctx)
{
	struct task_struct *task = current_task();
	struct thread *thread = timed_thread_of(task);
	if (!thread)
		return 0;
	if (__builtin_expect(thread->phase != PHASE_RUNNING, false))
		end_wait_late(thread, task_runtime_ns(task));
	return sample_wait(ctx, thread);
}

// Linux 6.15 and later have this tracepoint.
SEC("tp_btf/sched_exit_tp")
int on_resume(void *ctx)
{
	return after_switch(ctx);
}

// Older kernels get a kprobe on finish_task_switch, whatever suffix the compiler gave it.
SEC("kprobe")
int on_resume_kprobe(void *ctx)
{
	return after_switch(ctx);
}
