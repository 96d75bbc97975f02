// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Reads the trace id and the route of a request when its thread begins to write the reply, so that
// a request has them even if no sample falls into it.

#include "bpf/abi/requests.h"
#include "bpf/context.h"
#include "bpf/java_thread.h"
#include "bpf/processes.h"

// This lies in the scratch space, in place of a walk.
struct request_reader {
	struct message_header header;
	__u64 request;
	struct context_reader reader;
};

_Static_assert(sizeof(struct request_reader) <= SCRATCH_WALK_BYTES &&
		       __builtin_offsetof(struct request_reader, reader.result) ==
			       __builtin_offsetof(struct request_context, context),
	       "the start of the reader is sent as a struct request_context");

__noinline int context_send_for_request(__u64 request, __u32 parts)
{
	struct task_struct *task = current_task();
	const struct thread *thread = thread_of(task);
	if (!thread)
		return 0;
	struct message_header header;
	header_fill(&header, MESSAGE_REQUEST_CONTEXT, thread, task, 0);
	const struct hotspot_context_config *config = context_config_of(&header);
	const struct process_tables *tables =
		config ? bpf_map_lookup_elem(&processes, &header.pid) : 0;
	__u64 java_thread = tables ? thread_in_slot(&tables->runtime.hotspot, task) : 0;
	struct scratch *scratch = java_thread ? scratch_claim() : 0;
	if (!scratch)
		return 0;

	struct request_reader *message = (void *)scratch->walk;
	message->header = header;
	message->request = request;
	context_read(config, &message->reader, java_thread, parts);
	const struct hotspot_context *result = &message->reader.result;
	if (result->failed || result->has_span || result->has_route) {
		__u64 size = context_size(result, 0);
		barrier_var(size);
		if (size <= sizeof(*result))
			message_send(message,
				     __builtin_offsetof(struct request_context, context) + size,
				     false);
	}
	bool has_span = !result->failed && result->has_span;
	scratch_release(scratch);
	return has_span;
}
