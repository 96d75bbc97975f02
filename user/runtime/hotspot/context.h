// Turns what bpf/abi/context_read.h has read from a Java thread into text, and runs that reader
// from user space for threads that cause no sample. Only the thread that owns the JVM's handle may
// read.
#pragma once

#include "runtime/hotspot/heap.h"
#include "runtime/runtime.h"

// `parts` is an enum context_part, and says whether `thread` is a JavaThread or a java.lang.Thread.
// Reads of the JVM's memory must not be cached meanwhile, or a collection would go unnoticed.
void context_read_thread(const struct heap *heap, const struct hotspot_context_config *config,
			 uint64_t thread, unsigned parts, struct hotspot_context *ret);

// Returns false if the read has failed, or has given ids that are not hexadecimal.
bool context_decode(const struct hotspot_context *raw, struct thread_context *ret);
