// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Says where a JVM's threads keep their OpenTelemetry context and their logging context (MDC), and
// holds what was read there. user/runtime/hotspot/context_config.c fills in the description on the
// capture thread, and bpf/abi/context_read.h reads by it, in BPF and in user space.
#pragma once

#include "bpf/abi/hotspot.h"

#define MAX_CONTEXT_KEYS 8
#define MAX_CONTEXT_SOURCES 8
#define MAX_CONTEXT_CLASSES 48
#define CONTEXT_STRING_WORDS 32

// Each comment names the fields whose offsets a class of this kind has.
enum context_kind {
	CONTEXT_UNKNOWN,
	CONTEXT_STRING,
	CONTEXT_ENTRIES,      // OpenTelemetry's Context: entries
	CONTEXT_KEY,	      // name
	CONTEXT_SPAN,	      // its span context
	CONTEXT_SPAN_CONTEXT, // traceId, spanId
	CONTEXT_ROUTE,	      // route
	CONTEXT_MAP_WRAPPER,  // the map inside
	CONTEXT_HASH_MAP,     // table
	CONTEXT_SORTED_MAP,   // keys, values, size
	CONTEXT_ARRAY_MAP,    // an Object[] that holds a count, and then keys and values in turn
};

union context_class {
	struct {
		__u16 kind; // enum context_kind
		__u16 fields[3];
	};
	__u64 bits;
};

// A ThreadLocal is known by its hash code, which stays the same when the object moves.
struct context_source {
	__u32 hash;
	__u16 is_inheritable;
	__u16 is_logging;
};

struct context_name {
	__u64 digest; // see context_digest
	__u64 hash;   // as a HashMap spreads the String's hash code
};

// Plain numbers are offsets of fields.
struct hotspot_context_config {
	struct heap_layout heap;
	__u64 collection_count; // its address
	__u64 span_key;		// the digest of the name of the current span's context key
	struct context_name keys[MAX_CONTEXT_KEYS];
	struct context_source sources[MAX_CONTEXT_SOURCES];
	__u64 klasses[MAX_CONTEXT_CLASSES];
	union context_class classes[MAX_CONTEXT_CLASSES]; // one for each of `klasses`
	__u16 key_count, source_count, class_count;
	__u16 thread_maps[2]; // in a java.lang.Thread: threadLocals and inheritableThreadLocals
	__u16 table, referent, entry_value, local_hash; // from a ThreadLocalMap onwards
	__u16 node_key, node_value, node_next;		// in a HashMap.Node
	__u16 string_value, string_coder;		// JDK 8 has no coder, but an array of chars
	__u16 array_length, references, characters;	// in arrays
	__u16 unused[3];
};

struct context_string {
	__u32 size; // in bytes, of which `words` may hold only the first
	__u32 is_utf16;
	__u64 words[CONTEXT_STRING_WORDS];
};

// The parts of a context to read besides the span, and the kind of thread address that the reader
// gets.
enum context_part {
	CONTEXT_WANTS_ROUTE = 1,
	CONTEXT_WANTS_KEYS = 2,
	CONTEXT_OF_OBJECT = 4,	// the address is that of a java.lang.Thread, not of a JavaThread
	CONTEXT_OF_MOUNTED = 8, // the JavaThread has a virtual thread's frames on its stack
};

// A message holds only the first context_size bytes of this.
struct hotspot_context {
	__u8 failed;	// if set, nothing else here is valid
	__u8 has_route; // if set, `route` is valid
	__u8 id_shift;	// each digit of an id takes 1 << id_shift bytes
	__u8 has_span;
	__u32 has_values; // a bit for each key
	__u64 trace_id[8], span_id[4];
	struct context_string route;
	struct context_string values[MAX_CONTEXT_KEYS];
};

struct context_reader {
	struct hotspot_context result;
	struct context_string string; // the last one read
	__u64 checksum;		      // of all strings read
};

#define CONTEXT_PARAMETERS \
	const struct hotspot_context_config *config, struct context_reader *reader

// Returns the parts of the context that are read for a sample of this thread.
static inline __attribute__((always_inline)) __u32
context_parts_of(const struct hotspot_thread *thread)
{
	return CONTEXT_WANTS_KEYS | (thread->continuation ? CONTEXT_OF_MOUNTED : 0);
}

// Returns a hash by which strings are compared. The words past its size must be zero.
static inline __attribute__((always_inline)) __u64
context_digest(const struct context_string *string)
{
	__u64 digest = string->size + 1;
	for (int i = 0; i < CONTEXT_STRING_WORDS; i++) {
		digest = (digest ^ string->words[i]) * 0x9e3779b97f4a7c15;
		digest ^= digest >> 29;
	}
	return digest;
}

// Returns how many bytes at the start of a context are in use.
static inline __attribute__((always_inline)) __u64
context_size(const struct hotspot_context *context, __u64 key_count)
{
	if (context->has_values)
		return __builtin_offsetof(struct hotspot_context, values) +
		       key_count * sizeof(struct context_string);
	return context->has_route ? __builtin_offsetof(struct hotspot_context, values)
				  : __builtin_offsetof(struct hotspot_context, route);
}
