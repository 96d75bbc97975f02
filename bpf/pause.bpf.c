// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Watches the pauses of runtimes without a breakpoint. The thread that stops the others sleeps
// between two pauses, so reading the process's memory whenever that thread leaves a CPU shows every
// single pause.

#include "bpf/pause.h"

#include "bpf/abi/pause.h"
#include "bpf/object.h"

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_PAUSE_WATCHES);
	__type(key, __u32); // pid
	__type(value, struct pause_watch);
} pause_watches SEC(".maps");

INLINE __u64 read_operation(const struct pause_config *config)
{
	__u64 operation = user_word(config->operation);
	if (!operation) {
		__u64 head = user_word(user_word(config->queue) + config->queue_head);
		operation = user_word(head + config->operation_next);
	}
	return user_word(operation);
}

__noinline int pause_send_reading(__u32 on_resume)
{
	struct task_struct *task = current_task();
	const struct thread *thread = thread_of(task);
	struct pause_watch *watch = thread ? bpf_map_lookup_elem(&pause_watches, &thread->pid) : 0;
	if (!watch || !thread)
		return 0;
	const struct pause_config *config = &watch->config;
	struct pause_message message = {.reading.on_resume = on_resume};
	struct pause_reading *reading = &message.reading;
	if (config->operation)
		reading->operation = read_operation(config);
	__u64 hash = reading->operation + on_resume;
	for (int i = 0; i < PAUSE_WORDS; i++) {
		const void *place = (const void *)config->words[i];
		if (place && bpf_probe_read_user(&reading->words[i], sizeof(__u64), place) &&
		    i < PAUSE_REQUIRED_WORDS)
			return 0;
		hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ULL + reading->words[i];
	}
	if (hash == watch->sent_hash)
		return 0;
	if (config->text)
		bpf_probe_read_user(reading->text, sizeof(reading->text),
				    (const void *)config->text);
	header_fill(&message.header, MESSAGE_PAUSE, thread, task, bpf_ktime_get_ns());
	if (message_send(&message, sizeof(message), false))
		watch->sent_hash = hash;
	return 0;
}

// HotSpot does not wait for a thread that is blocked or in native code.
__noinline int pause_mark_sample(struct sample_message *sample)
{
	if (!sample || !sample->runtime.hotspot.address)
		return 0;
	// Linux 6.1 refuses a map key that lies in memory which was passed to a global function.
	__u32 pid = sample->header.pid;
	const struct process_tables *tables = bpf_map_lookup_elem(&processes, &pid);
	if (!tables || tables->runtime.hotspot.heap.header == HEADER_UNKNOWN)
		return 0;
	__u32 state = user_word(sample->runtime.hotspot.address +
				tables->runtime.hotspot.heap.thread_state);
	sample->delays_pauses = state > JAVA_THREAD_IN_NATIVE && state < JAVA_THREAD_BLOCKED;
	return 0;
}

// Finds the thread that stops the others, in each process that is watched.
SEC("iter/task")
int mark_pause_threads(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	struct thread *thread = task ? thread_of(task) : 0;
	const struct pause_watch *watch =
		thread ? bpf_map_lookup_elem(&pause_watches, &thread->pid) : 0;
	if (!watch || !thread || !task)
		return 0;
	char name[sizeof(watch->config.thread_name)] = {0};
	bpf_probe_read_kernel_str(name, sizeof(name), task->comm);
	for (__u32 i = 0; i < sizeof(name); i++)
		if (name[i] != watch->config.thread_name[i])
			return 0;
	thread->stops_others = true;
	thread->is_read_on_resume = watch->config.queue;
	return 0;
}

// This takes the place of `on_switch` in a recording without waits.
SEC("tp_btf/sched_switch")
int on_switch_for_pauses(void *ctx)
{
	(void)ctx;
	const struct thread *thread = thread_of(current_task());
	if (thread)
		pause_observe(thread);
	return 0;
}
