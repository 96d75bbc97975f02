#include "capture/dispatch.h"

#include "base/clock.h"
#include "runtime/class_stack.h"

static void apply_changes(struct dispatcher *dispatcher, uint64_t until_ns)
{
	for (const struct change *change;
	     (change = sideband_next(dispatcher->sideband, until_ns));) {
		processes_apply(dispatcher->processes, change);
		struct follower *follower = dispatcher->follower;
		follower->must_search |= change->type == CHANGE_EXEC && follower->targets->name &&
					 follower->policy->searches_on_exec;
	}
}

static const struct trigger *trigger_of(const struct dispatcher *dispatcher,
					const struct sample_message *message)
{
	return &dispatcher->follower->triggers->items[message->event];
}

static void add_counted_sample(struct dispatcher *dispatcher, struct process *process,
			       const struct thread *thread, const struct sample_message *message,
			       uint32_t stack)
{
	struct profile *profile = dispatcher->stacks->names->profile;
	if (!stack)
		stack = stacks_push(dispatcher->stacks, 0,
				    profile_add_marker(profile, MARKER_LOST));
	else if (message->klass)
		stack = stack_end_in_class(
			profile, stack,
			runtime_name_class(process->runtime, message->klass, profile),
			trigger_of(dispatcher, message)->descriptor->traits & TRAIT_IN_CONSTRUCTOR);
	struct sample sample = {
		.time_ns = message->header.time_ns + dispatcher->accounting->to_unix_ns,
		.count = 1,
		.weight = message->weight,
		.event = message->event,
		.stack = stack,
		.labels = thread->labels,
		.context = contexts_use(dispatcher->contexts, thread->context, 1),
	};
	if (message->ticket)
		held_add(dispatcher->held, message, &sample);
	else if (!requests_take_sample(dispatcher->requests, thread->request, &sample))
		profile_add_sample(profile, sample);
}

static void handle_sample(struct dispatcher *dispatcher, struct process *process,
			  const struct sample_message *message)
{
	dispatcher->samples++;
	struct thread *thread = threads_get(dispatcher->threads, process, &message->thread,
					    &message->runtime, message->header.time_ns);
	thread->context =
		contexts_of_sample(dispatcher->contexts, process, message, thread->labels);
	if (message->virtual_thread)
		thread->request = requests_of_virtual_thread(
			dispatcher->requests, message->header.pid, message->virtual_thread);
	uint32_t stack = 0;
	if (!stacks_of_sample(dispatcher->stacks, process, message, &stack))
		profile_add_loss(dispatcher->stacks->names->profile, "stack forgotten", 1);
	if (message->delays_pauses)
		pauses_add_sample(dispatcher->follower->pauses, thread, message, stack);
	if (message->event == EVENT_WAIT) {
		accounting_add_wait(dispatcher->accounting, process, thread, message, stack);
		return;
	}
	accounting_add_running(dispatcher->accounting, process, thread, message, stack);
	if (!trigger_is_timed(trigger_of(dispatcher, message)))
		add_counted_sample(dispatcher, process, thread, message, stack);
}

static void handle_thread_end(struct dispatcher *dispatcher, struct process *process,
			      const struct thread_report *report)
{
	struct thread *thread = threads_get(dispatcher->threads, process, &report->thread, NULL, 0);
	accounting_flush(dispatcher->accounting, thread, report);
	if (dispatcher->ended_tids)
		map_insert(dispatcher->ended_tids, report->thread.tid);
	threads_remove(dispatcher->threads, (pid_t)report->thread.tid);
}

static void handle_request_start(struct dispatcher *dispatcher, struct process *process,
				 const struct request_start *start)
{
	const struct thread *thread =
		threads_get(dispatcher->threads, process, &start->thread, NULL, 0);
	// A virtual thread's name comes with the request's first sample.
	uint32_t labels = start->step.virtual_thread
				  ? profile_set_label(dispatcher->stacks->names->profile,
						      thread->process_labels, LABEL_VIRTUAL, "true")
				  : thread->labels;
	requests_start(dispatcher->requests, start, thread->process_labels, labels);
}

static void handle_request_context(struct dispatcher *dispatcher, struct process *process,
				   const struct request_context *message)
{
	struct runtime *runtime = process->runtime;
	struct thread_context context;
	bool was_read = RUNTIME_HAS(runtime, decode_context) &&
			runtime->type->decode_context(runtime, &message->context, &context);
	requests_add_context(dispatcher->requests, message->request, was_read ? &context : NULL);
}

static void handle_message(void *context, const void *data, size_t size)
{
	struct dispatcher *dispatcher = context;
	const struct message_header *header = data;
	if (header->type == MESSAGE_CGROUP_MOVE) {
		dispatcher->follower->must_search = true;
		return;
	}
	if (header->type == MESSAGE_PEER) {
		peers_add(&dispatcher->accounting->peers, dispatcher->stacks->names->profile, data,
			  size);
		return;
	}
	if (header->type == MESSAGE_KERNEL_STACK) {
		stacks_learn_kernel(dispatcher->stacks, data, size);
		return;
	}
	if (header->type == MESSAGE_SIDE_STACK) {
		stacks_learn_side(dispatcher->stacks, data, size);
		return;
	}
	unmounted_catch_up(dispatcher->unmounted, header->time_ns);
	if (header->type == MESSAGE_REPLY || header->type == MESSAGE_REQUEST_START)
		unmounted_see_request_step(dispatcher->unmounted, data);
	if (header->type == MESSAGE_UNMAP) {
		held_unmap(dispatcher->held, data);
		return;
	}
	if (header->type == MESSAGE_REPLY) {
		requests_add_write(dispatcher->requests, data);
		return;
	}
	if (header->type == MESSAGE_REQUEST_END) {
		requests_end(dispatcher->requests, data);
		return;
	}

	apply_changes(dispatcher, header->time_ns);
	struct process *process =
		processes_get(dispatcher->processes, (pid_t)header->pid, header->image);
	// A perf map can give an address to other code without BPF noticing.
	if (header->type == MESSAGE_USER_STACK || header->type == MESSAGE_STACK_COPY ||
	    process->fallback)
		dispatcher->new_code_ns = header->time_ns;
	if (header->type == MESSAGE_SAMPLE)
		handle_sample(dispatcher, process, data);
	else if (header->type == MESSAGE_USER_STACK)
		stacks_learn_user(dispatcher->stacks, process, data);
	else if (header->type == MESSAGE_STACK_COPY)
		stacks_learn_copy(dispatcher->stacks, process, data, size);
	else if (header->type == MESSAGE_REQUEST_START)
		handle_request_start(dispatcher, process, data);
	else if (header->type == MESSAGE_REQUEST_CONTEXT)
		handle_request_context(dispatcher, process, data);
	else if (header->type == MESSAGE_PAUSE)
		pauses_add_reading(dispatcher->follower->pauses, process, data);
	else if (header->type == MESSAGE_VIRTUAL_THREAD)
		mounted_learn(&dispatcher->accounting->mounted, process, data, size,
			      dispatcher->stacks->names->profile);
	else if (header->type == MESSAGE_THREAD_END)
		handle_thread_end(dispatcher, process, data);
	else if (header->type == MESSAGE_PROCESS_END)
		process_mark_ended(process);
	dispatcher->unswept_ends += header->type == MESSAGE_PROCESS_END;
}

void dispatch_all(struct dispatcher *dispatcher)
{
	loader_collect(dispatcher->processes->binaries.loader);
	uint64_t now_ns = clock_monotonic_ns();
	message_queue_drain(dispatcher->messages, handle_message, dispatcher);
	apply_changes(dispatcher, now_ns);
	if (!message_queue_has_backlog(dispatcher->messages))
		unmounted_catch_up(dispatcher->unmounted, now_ns);
	follow_changes(dispatcher->follower);
}
