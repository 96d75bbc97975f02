// Compiles BPF's recognition of protocols for user space, where a payload is plain memory. The unit
// tests and the fuzz target of requests include it.
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <string.h>

#define INLINE static inline
#define ROUTINE static inline
#define OPAQUE(variable) ((void)(variable))

struct payload {
	size_t size;
	const void *bytes;
};

INLINE bool payload_read(const struct payload *payload, __u64 offset, void *to, __u32 size)
{
	if (offset + size > payload->size)
		return false;
	memcpy(to, (const char *)payload->bytes + offset, size);
	return true;
}

#include "bpf/protocols.h"

// What BPF does with a read. It returns how many requests begin there.
INLINE __u32 conversation_read(struct conversation *conversation, struct payload payload,
			       struct request_line *line)
{
	__u32 found = 0;
	*line = (struct request_line){0};
	if (!has_frames(conversation) && !conversation->awaits_reply)
		found = recognise_protocol(conversation, &payload, line);
	if (has_frames(conversation))
		found = count_request_frames(conversation, &payload);
	conversation->awaits_reply |= found != 0;
	return found;
}
