// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Decides which tasks are followed: those that the loader asks for, and all that they start. Its
// programs run in a task iterator and at the kernel's tracepoints for fork, exec and exit.

#include "bpf/thread.h"

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_TARGET_CHANGES);
	__type(key, __u32);   // pid
	__type(value, __u32); // enum target_change
} target_changes SEC(".maps");

INLINE const struct upid *pid_at_level(struct pid *pid, __u32 level)
{
	return (void *)pid + bpf_core_field_offset(struct pid, numbers) +
	       level * bpf_core_type_size(struct upid);
}

// Returns the task's id in the loader's pid namespace, or 0 if the task is not visible there.
static __noinline __u32 visible_id(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	__u32 innermost = BPF_CORE_READ(pid, level);
	for (__u32 level = 0; level <= MAX_PID_NS_LEVEL && level <= innermost; level++) {
		const struct upid *upid = pid_at_level(pid, level);
		if (BPF_CORE_READ(upid, ns, ns.inum) == settings.pid_namespace)
			return BPF_CORE_READ(upid, nr);
	}
	return 0;
}

INLINE void learn_ids(struct thread *thread, struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	const struct upid *innermost = pid_at_level(pid, BPF_CORE_READ(pid, level));
	thread->inner_tid = BPF_CORE_READ(innermost, nr);
	thread->is_no_carrier = false;
	thread->exec_id = BPF_CORE_READ(task, self_exec_id);
	thread->tid = visible_id(task);
	thread->pid = visible_id(task->group_leader);
}

INLINE struct thread *follow(struct task_struct *task)
{
	struct thread *thread = task_value_add(&threads, task);
	if (thread)
		learn_ids(thread, task);
	else
		__sync_fetch_and_add(&control.threads_missed, 1);
	return thread;
}

// Moves the thread's state into its slot, if that is free. Returns where the state is afterwards.
INLINE struct thread *take_slot(struct thread *thread, const struct task_struct *task)
{
	struct thread *slot = thread_slot_for(task->pid);
	if (IS_COMPAT || !slot ||
	    __sync_val_compare_and_swap(slot_owner_for(task->pid), 0, SLOT_RESERVED))
		return thread;
	*slot = *thread;
	__sync_lock_test_and_set(slot_owner_for(task->pid), task->pid);
	return slot;
}

// Moves the state from the slot of `id` back into the task's storage, if the task is followed.
static __noinline void leave_slot(struct task_struct *task, __u32 id)
{
	struct thread *slot = thread_slot_of(id);
	if (!slot)
		return;
	struct thread *stored = task_value_find(&threads, task);
	if (stored)
		*stored = *slot;
	__sync_lock_test_and_set(slot_owner_for(id), 0);
}

INLINE void start_timing(struct thread *thread, const struct task_struct *task, enum phase phase)
{
	thread = take_slot(thread, task);
	*may_be_timed(task) = true;
	timelines_start(thread, phase, task_runtime_ns(task), bpf_ktime_get_ns());
	COMPILER_BARRIER();
	thread->timed = true;
}

// If the thread is switched before it is timed, the next hook notices that and corrects the
// timelines.
INLINE enum phase current_phase(struct task_struct *task)
{
	if (task_is_on_cpu(task))
		return PHASE_RUNNING;
	return task_is_asleep(task) ? PHASE_BLOCKED : PHASE_RUNNABLE;
}

// Sends the last report on the current thread. Without that, the loader never learns of its time
// since its last sample. If the thread was switched meanwhile, this returns 0 and sends nothing,
// unless this is the last try. It is a global function, so that the verifier checks it once.
__noinline int send_last_report(__u32 is_last_try)
{
	struct task_struct *task = current_task();
	struct thread *thread = thread_of(task);
	if (!thread)
		return 1;
	struct thread_report report = {0};
	if (!report_fill(&report, MESSAGE_THREAD_END, thread, task, bpf_ktime_get_ns()) &&
	    !is_last_try)
		return 0;
	thread->timed = false;
	if (!message_send(&report, sizeof(report), false))
		__sync_fetch_and_add(&control.losses[EVENT_WAIT].count, 1);
	return 1;
}

// The thread can be preempted during a report, but is unlikely to be preempted during two.
INLINE void stop_timing(void)
{
	if (!send_last_report(false))
		send_last_report(true);
}

// Applies the pending target changes to the threads that exist already.
SEC("iter/task")
int adopt(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	if (!task || task->flags & PF_EXITING)
		return 0;
	const __u32 *pending =
		bpf_map_lookup_elem(&target_changes, &(__u32){visible_id(task->group_leader)});
	__u32 change = (pending ? *pending : 0) | (settings.follow_all ? TARGET_FOLLOW : 0);
	if (change & TARGET_RELEASE) {
		task_value_remove(&threads, task);
		leave_slot(task, task->pid);
	}
	if (!(change & TARGET_FOLLOW))
		return 0;
	struct thread *thread = thread_of(task) ?: follow(task);
	if (!thread)
		return 0;
	if (settings.wait_interval_ns && !thread->timed &&
	    (settings.time_all || change & TARGET_TIME))
		start_timing(thread, task, current_phase(task));
	// A process lives on after its main thread has exited. Each other thread then announces it.
	if (thread->tid == thread->pid || task->group_leader->flags & PF_EXITING) {
		struct message_header header;
		header_fill(&header, MESSAGE_IMAGE, thread, task, bpf_ktime_get_ns());
		bpf_seq_write(ctx->meta->seq, &header, sizeof(header));
	}
	return 0;
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
	// An earlier task at this address may have been freed before `on_task_free` was attached.
	if (LACKS(FEATURE_TASK_STORAGE))
		task_value_remove(&threads, child);
	// An earlier task with this id may have been given a slot while it was ending.
	if (!task_value_find(&threads, child))
		leave_slot(child, child->pid);
	const struct thread *creator = thread_of(parent);
	if ((!creator && !settings.follow_all) || !visible_id(child))
		return 0;
	struct thread *thread = follow(child);
	if (thread && (settings.time_all ||
		       (creator && thread_is_timed(creator) && child->pid != child->tgid))) {
		thread->newborn = true;
		start_timing(thread, child, PHASE_RUNNABLE);
	}
	return 0;
}

// A thread that calls exec takes over the ids of its process.
SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task, int old_id)
{
	if (old_id != task->pid)
		leave_slot(task, old_id);
	struct thread *thread = thread_of(task);
	if (!thread && settings.awaited_pid && visible_id(task) == settings.awaited_pid &&
	    !control.awaited_came) {
		control.awaited_came = true;
		thread = follow(task);
		if (thread && settings.time_all)
			start_timing(thread, task, PHASE_RUNNING);
	}
	if (!thread)
		return 0;
	// To the loader, one thread ends here and another begins.
	bool changes_id = thread_is_timed(thread) && old_id != task->pid;
	if (changes_id)
		stop_timing();
	learn_ids(thread, task);
	if (changes_id)
		start_timing(thread, task, PHASE_RUNNING);
	struct message_header header;
	header_fill(&header, MESSAGE_IMAGE, thread, task, bpf_ktime_get_ns());
	message_send(&header, sizeof(header), false);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
	struct thread *thread = thread_of(task);
	if (!thread)
		return 0;
	if (thread_is_timed(thread))
		stop_timing();
	struct message_header header;
	header_fill(&header, MESSAGE_PROCESS_END, thread, task, bpf_ktime_get_ns());
	leave_slot(task, task->pid);
	if (!task->signal->live.counter)
		message_send(&header, sizeof(header), false);
	return 0;
}

// With --cgroup, this tells the loader to list the cgroup's members again.
SEC("tp_btf/cgroup_attach_task")
int on_cgroup_move(void *ctx)
{
	(void)ctx;
	struct message_header header = {.type = MESSAGE_CGROUP_MOVE};
	message_send(&header, sizeof(header), true);
	return 0;
}
