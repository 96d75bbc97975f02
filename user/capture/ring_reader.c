#include "capture/parts.h"

#include "base/clock.h"
#include "capture/objects.h"

#include <sys/epoll.h>

static void apply_changes(struct capture *capture, uint64_t until_ns)
{
	for (const struct change *change; (change = sideband_next(capture->sideband, until_ns));) {
		processes_apply(&capture->processes, change);
		capture->must_search |= change->type == CHANGE_EXEC && capture->targets.has_name &&
					!capture->options.continuous;
	}
}

static void add_counted_sample(struct capture *capture, struct process *process,
			       const struct thread *thread, const struct sample_message *message,
			       uint32_t stack)
{
	struct profile *profile = capture->names.profile;
	if (!stack)
		stack = stacks_push(&capture->stacks, 0, profile_add_marker(profile, MARKER_LOST));
	else if (message->klass)
		stack = java_stack_with_class(
			&capture->stacks, stack,
			names_class_frame(&capture->names, process, message->klass),
			capture->triggers.items[message->event].source->in_constructor);
	profile_add_sample(profile, (struct sample){
					    .time_ns = message->header.time_ns +
						       capture->accounting.to_unix_ns,
					    .count = 1,
					    .weight = message->weight,
					    .event = message->event,
					    .stack = stack,
					    .labels = thread->labels,
				    });
}

static void handle_sample(struct capture *capture, struct process *process,
			  const struct sample_message *message)
{
	capture->samples++;
	struct thread *thread =
		threads_get(&capture->threads, process, &message->thread,
			    message->runtime.hotspot.address, message->header.time_ns);
	uint32_t stack = 0;
	if (!stacks_of_sample(&capture->stacks, process, message, &stack))
		profile_add_loss(capture->names.profile, "stack forgotten", 1);
	if (message->event == EVENT_WAIT) {
		accounting_add_wait(&capture->accounting, process, thread, message, stack);
		return;
	}
	accounting_add_running(&capture->accounting, thread, message, stack);
	if (!capture->triggers.items[message->event].source->covers)
		add_counted_sample(capture, process, thread, message, stack);
}

static void handle_thread_end(struct capture *capture, struct process *process,
			      const struct thread_report *report)
{
	struct thread *thread = threads_get(&capture->threads, process, &report->thread, 0, 0);
	accounting_flush(&capture->accounting, thread, report);
	if (capture->ended_tids)
		map_insert(capture->ended_tids, report->thread.tid);
	threads_remove(&capture->threads, (pid_t)report->thread.tid);
}

static int handle_message(void *context, void *data, size_t size)
{
	struct capture *capture = context;
	const struct message_header *header = data;
	if (header->type == MESSAGE_CGROUP_MOVE) {
		capture->must_search = true;
		return 0;
	}
	if (header->type == MESSAGE_KERNEL_STACK) {
		stacks_learn_kernel(&capture->stacks, data, size);
		return 0;
	}

	if (header->type == MESSAGE_USER_STACK || header->type == MESSAGE_STACK_COPY)
		capture->new_stack_ns = header->time_ns;
	apply_changes(capture, header->time_ns);
	struct process *process =
		processes_get(&capture->processes, (pid_t)header->pid, header->image);
	if (header->type == MESSAGE_SAMPLE)
		handle_sample(capture, process, data);
	else if (header->type == MESSAGE_USER_STACK)
		stacks_learn_user(&capture->stacks, process, data);
	else if (header->type == MESSAGE_STACK_COPY)
		stacks_learn_copy(&capture->stacks, process, data, size);
	else if (header->type == MESSAGE_THREAD_END)
		handle_thread_end(capture, process, data);
	else if (header->type == MESSAGE_PROCESS_END)
		process_mark_ended(process);
	capture->unswept_ends += header->type == MESSAGE_PROCESS_END;

	// libbpf goes on as long as messages come, which under a flood is for ever.
	return header->time_ns > capture->draining_until_ns ? -EINTR : 0;
}

struct error *ring_reader_open(struct capture *capture)
{
	int map_fd = bpf_map__fd(capture->programs->maps.messages);
	capture->ring = ring_buffer__new(map_fd, handle_message, capture, NULL);
	// By edge: BPF decides when to wake us, and unread messages alone must not.
	if (!capture->ring || epoll_ctl(capture->epoll_fd, EPOLL_CTL_ADD, map_fd,
					&(struct epoll_event){EPOLLIN | EPOLLET}) != 0)
		return error_errno(errno, "cannot open the ring buffer");
	return NULL;
}

void ring_reader_drain(struct capture *capture)
{
	// Messages are stamped before they are sent, so they can be a little out of order.
	uint64_t now_ns = clock_monotonic_ns();
	capture->draining_until_ns = now_ns + NS_PER_MS;
	ring_buffer__consume(capture->ring);
	apply_changes(capture, now_ns);
	follow_changes(capture);
}
