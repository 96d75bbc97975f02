// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Adds the current thread's trace ids and logging context to a sample. The programs that take
// samples call it in the context of the sampled thread, after the walk has found its JavaThread. It
// costs one load until some process has loaded a tracing or logging library that Smolder knows.
#pragma once

#include "bpf/abi/tables.h"
#include "bpf/sample.h"

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 1024);
	__type(key, __u32); // pid
	__type(value, struct process_contexts);
} contexts __weak SEC(".maps");

// See bpf/abi/context_read.h.
__u64 context_read(CONTEXT_PARAMETERS, __u64 thread, __u32 parts);

// Sends a MESSAGE_REQUEST_CONTEXT with the current thread's context, if it has one. Returns whether
// it has found a span.
int context_send_for_request(__u64 request, __u32 parts);

_Static_assert(__builtin_offsetof(struct scratch, context.result) ==
		       __builtin_offsetof(struct scratch, sample) + sizeof(struct sample_message),
	       "the context is sent as the end of the sample");

// Returns NULL if the threads of the message's process have no contexts.
INLINE const struct hotspot_context_config *context_config_of(const struct message_header *header)
{
	// The verifier gives up on the functions of context_read.h if they are static.
	if (LACKS(FEATURE_POINTER_ARGUMENTS) || !control.has_contexts)
		return 0;
	const struct process_contexts *process = bpf_map_lookup_elem(&contexts, &header->pid);
	return process && process->image == header->image ? &process->config.hotspot : 0;
}

// Adds the context and calls sample_finish. It is for a sample of what the current thread is doing
// or has just done.
INLINE void sample_finish_in_context(struct scratch *scratch, bool has_stacks)
{
	struct sample_message *sample = &scratch->sample;
	const struct hotspot_context_config *config =
		sample->runtime.hotspot.address ? context_config_of(&sample->header) : 0;
	if (config) {
		context_read(config, &scratch->context, sample->runtime.hotspot.address,
			     context_parts_of(&sample->runtime.hotspot));
		sample->context_size = context_size(&scratch->context.result, config->key_count);
	}
	sample_finish(scratch, has_stacks);
}
