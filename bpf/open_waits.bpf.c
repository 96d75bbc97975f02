// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Holds the task iterators that report on threads which go on waiting, and so cause no event. The
// loader runs them on the capture thread, above all at the edge of a window.

#include "bpf/peer.h"
#include "bpf/registers.h"
#include "bpf/throttle.h"

// If an iterator returns this, the loader's read ends early or with EAGAIN, and its next read
// starts with the same task.
#define ITERATOR_RETRY 1

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct open_wait);
} open_wait_scratch SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_POLLED_DESCRIPTORS);
	__type(key, __u32);
	__type(value, struct polled_descriptor);
} polled_descriptors SEC(".maps");

// Lists each wait that began before the edge, once. A write that does not fit is repeated with the
// same task, so a wait counts as listed only after its write has succeeded.
SEC("iter/task")
int scan_open_waits(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	struct thread *thread = task ? timed_thread_of(task) : 0;
	struct open_wait *wait = bpf_map_lookup_elem(&open_wait_scratch, &(__u32){0});
	if (!thread || !wait)
		return 0;
	bool on_cpu = task_is_on_cpu(task);
	__u64 now_ns = bpf_ktime_get_ns();
	__u64 since_ns = departure_ns(thread, task_runtime_ns(task), now_ns);
	if (on_cpu || since_ns > control.edge_ns || since_ns == thread->waits_scanned_ns)
		return 0;

	header_fill(&wait->header, MESSAGE_OPEN_WAIT, thread, task, now_ns);
	identity_fill(&wait->thread, thread, task);
	wait->since_ns = since_ns;
	wait->pollfd_address = blocking_call_read(task).pollfd_address;
	if (walk_start_fill(&wait->start, thread, task) != WALK_RUNNING)
		wait->start.registers.pc = 0;
	__u64 size = bpf_get_task_stack(task, wait->addresses, sizeof(wait->addresses), 0);
	if (size > sizeof(wait->addresses))
		size = 0;
	wait->kernel_depth = size / 8;
	if (!bpf_seq_write(ctx->meta->seq, wait,
			   __builtin_offsetof(struct open_wait, addresses) + size))
		thread->waits_scanned_ns = since_ns;
	return 0;
}

// BPF sends the peer only at the first window edge that cuts the wait, and the loader remembers it.
INLINE void send_peer(const struct thread *thread, struct task_struct *task,
		      const struct thread_report *report)
{
	const struct polled_descriptor *polled =
		bpf_map_lookup_elem(&polled_descriptors, &report->thread.tid);
	__u32 fd = thread->split ? NO_DESCRIPTOR : blocking_call_read(task).fd;
	if (polled && polled->since_ns == report->since_ns)
		fd = polled->fd;
	struct scratch *scratch = fd != NO_DESCRIPTOR ? scratch_claim() : 0;
	if (!scratch)
		return;
	scratch->peer.header = report->header;
	scratch->peer.since_ns = report->since_ns;
	scratch->peer.tid = report->thread.tid;
	peer_send_of_task(scratch, task, fd);
	scratch_release(scratch);
}

// Reports on every timed thread at the edge of a window.
SEC("iter/task")
int report(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	struct thread *thread = task ? timed_thread_of(task) : 0;
	if (!thread)
		return 0;
	struct thread_report message = {0};
	if (!report_fill(&message, MESSAGE_THREAD_REPORT, thread, task, control.edge_ns))
		return ITERATOR_RETRY;
	if (message.open_blocked_ns)
		send_peer(thread, task, &message);
	__u64 edge_ns = message.header.time_ns;
	if (message.open_runnable_ns)
		throttle_describe(thread, task, runnable_since(thread, message.since_ns, edge_ns),
				  edge_ns, &message.throttling);
	// The loader puts the open wait on the long timelines, so the rest of that wait has to go
	// there too.
	if (message.since_ns)
		thread->split = true;
	thread->walked_since_ns = thread->waits_scanned_ns;
	bpf_seq_write(ctx->meta->seq, &message, sizeof(message));
	return 0;
}
