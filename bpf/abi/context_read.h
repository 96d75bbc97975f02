// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Reads a Java thread's current span and logging context from its ThreadLocals. bpf/context.bpf.c
// compiles it for the moment of a sample, and user/runtime/hotspot/context.c for threads that go on
// waiting. Whatever goes wrong sets `failed`, so a missing context is never taken for an empty one.
//
// Before including it, define CONTEXT_ROUTINE as the linkage of a function that BPF's verifier
// checks on its own, CONTEXT_PARTS as a constant with the parts that can ever be asked for, and
// these two:
//
//	bool context_copy(CONTEXT_PARAMETERS, void *to, __u32 size, __u64 address);
//	__u64 context_load(CONTEXT_PARAMETERS, __u64 reference, __u32 size); // as heap_load
//
// Linux 6.1 allows 8 nested calls, and the allocation probe has used 3 when it calls context_read.
#pragma once

#include "bpf/abi/context.h"

#define CONTEXT_INLINE static inline __attribute__((always_inline))
#define CONTEXT_LOOP _Pragma("GCC unroll 1") for

// Past these limits a read fails.
#define CONTEXT_MAX_PROBES 64 // in a ThreadLocalMap, and along a HashMap's bucket
#define CONTEXT_MAX_PAIRS 64  // in a context, and in a map that is made of arrays

#define TRACE_ID_DIGITS 32U
#define SPAN_ID_DIGITS 16U

CONTEXT_INLINE __u64 context_fail(struct context_reader *reader)
{
	reader->result.failed = 1;
	return 0;
}

// Each routine starts with this check, because the verifier assumes that any pointer can be NULL.
CONTEXT_INLINE bool context_is_over(CONTEXT_PARAMETERS)
{
	return !config || !reader || reader->result.failed;
}

CONTEXT_ROUTINE __u64 context_integer(CONTEXT_PARAMETERS, __u64 address, __u32 size)
{
	if (context_is_over(config, reader))
		return 0;
	__u64 value = 0;
	bool was_read = size == 8   ? context_copy(config, reader, &value, 8, address)
			: size == 4 ? context_copy(config, reader, &value, 4, address)
				    : context_copy(config, reader, &value, 1, address);
	return was_read ? value : context_fail(reader);
}

// Returns the object behind the reference of `size` bytes at this address, or 0 for null.
CONTEXT_INLINE __u64 context_follow(CONTEXT_PARAMETERS, __u64 address, __u32 size)
{
	__u64 reference = context_integer(config, reader, address, size);
	// Generational ZGC gives even null a colour.
	if (!(config->heap.zgc.generational ? reference >> 16 : reference))
		return 0;
	return context_load(config, reader, reference, size) ?: context_fail(reader);
}

CONTEXT_ROUTINE __u64 context_reference(CONTEXT_PARAMETERS, __u64 address, __u32 size)
{
	return context_is_over(config, reader) ? 0 : context_follow(config, reader, address, size);
}

// Follows a reference field. If `object` is null, the read fails.
CONTEXT_INLINE __u64 context_field(CONTEXT_PARAMETERS, __u64 object, __u64 offset)
{
	return context_reference(config, reader, object + offset, config->heap.oop_size);
}

CONTEXT_INLINE __u64 context_element(CONTEXT_PARAMETERS, __u64 array, __u64 index)
{
	return context_field(config, reader, array,
			     config->references + index * config->heap.oop_size);
}

CONTEXT_INLINE __u32 context_length(CONTEXT_PARAMETERS, __u64 array)
{
	return context_integer(config, reader, array + config->array_length, 4);
}

// Returns the bits of a `union context_class`.
CONTEXT_ROUTINE __u64 context_class_bits(CONTEXT_PARAMETERS, __u64 object)
{
	if (context_is_over(config, reader) || !object)
		return 0;
	__u64 word = context_integer(config, reader, object + heap_klass_offset(&config->heap), 8);
	__u64 klass = heap_klass_in_word(&config->heap, word);
	CONTEXT_LOOP(int i = 0; i < MAX_CONTEXT_CLASSES; i++)
	{
		if (config->klasses[i] == klass)
			return config->classes[i].bits;
	}
	return 0;
}

CONTEXT_INLINE union context_class context_class_of(CONTEXT_PARAMETERS, __u64 object)
{
	return (union context_class){.bits = context_class_bits(config, reader, object)};
}

// Returns the object's class, and fails the read unless the class is of this kind.
CONTEXT_INLINE union context_class context_expect(CONTEXT_PARAMETERS, __u64 object,
						  enum context_kind kind)
{
	union context_class class = context_class_of(config, reader, object);
	if (class.kind != kind)
		context_fail(reader);
	return class;
}

// Reads a String into `reader->string`, all but `is_utf16`, and returns its digest.
CONTEXT_ROUTINE __u64 context_string(CONTEXT_PARAMETERS, __u64 string)
{
	if (context_is_over(config, reader))
		return 0;
	__u64 array = context_follow(config, reader, string + config->string_value,
				     config->heap.oop_size);
	struct context_string *to = &reader->string;
	__builtin_memset(to, 0, sizeof(*to));
	to->size = context_length(config, reader, array) << !config->string_coder;
	__u64 size = to->size;
	asm volatile("" : "+r"(size)); // or clang checks a copy, which tells the verifier nothing
	if (size > sizeof(to->words))
		size = sizeof(to->words);
	if (size && !context_copy(config, reader, to->words, size, array + config->characters))
		return context_fail(reader);
	__u64 digest = context_digest(to);
	reader->checksum = reader->checksum * 31 + digest;
	return digest;
}

// Reads a value that has to be a String into `to`.
CONTEXT_INLINE void context_keep(CONTEXT_PARAMETERS, __u64 string, struct context_string *to)
{
	context_expect(config, reader, string, CONTEXT_STRING);
	context_string(config, reader, string);
	*to = reader->string;
	to->is_utf16 = !config->string_coder ||
		       context_integer(config, reader, string + config->string_coder, 1);
}

// Does what ThreadLocal.get does, for a java.lang.Thread.
CONTEXT_ROUTINE __u64 context_thread_local(CONTEXT_PARAMETERS, __u64 thread, __u32 map_offset,
					   __u32 hash)
{
	if (context_is_over(config, reader))
		return 0;
	__u64 map = context_field(config, reader, thread, map_offset);
	if (!map)
		return 0;
	__u64 table = context_field(config, reader, map, config->table);
	__u32 mask = context_length(config, reader, table) - 1;
	CONTEXT_LOOP(__u32 probe = 0; probe < CONTEXT_MAX_PROBES; probe++)
	{
		__u64 entry = context_element(config, reader, table, (hash + probe) & mask);
		if (!entry)
			return 0;
		__u64 key = context_field(config, reader, entry, config->referent);
		if (key && context_integer(config, reader, key + config->local_hash, 4) == hash)
			return context_field(config, reader, entry, config->entry_value);
	}
	return context_fail(reader);
}

CONTEXT_INLINE void context_read_span(CONTEXT_PARAMETERS, __u64 span)
{
	struct hotspot_context *result = &reader->result;
	__u64 ids = context_field(config, reader, span,
				  context_expect(config, reader, span, CONTEXT_SPAN).fields[0]);
	union context_class class = context_expect(config, reader, ids, CONTEXT_SPAN_CONTEXT);
	context_string(config, reader, context_field(config, reader, ids, class.fields[0]));
	__builtin_memcpy(result->trace_id, reader->string.words, sizeof(result->trace_id));
	__u32 size = reader->string.size;
	context_string(config, reader, context_field(config, reader, ids, class.fields[1]));
	__builtin_memcpy(result->span_id, reader->string.words, sizeof(result->span_id));
	result->id_shift = size != TRACE_ID_DIGITS;
	result->has_span = 1;
	if (size != TRACE_ID_DIGITS << result->id_shift ||
	    reader->string.size != SPAN_ID_DIGITS << result->id_shift)
		context_fail(reader);
}

// A context can hold several spans, and only the name of its key tells which span is the current
// one.
CONTEXT_ROUTINE __u64 context_read_trace(CONTEXT_PARAMETERS, __u64 entries)
{
	if (context_is_over(config, reader))
		return 0;
	__u32 pairs = context_length(config, reader, entries) / 2;
	CONTEXT_LOOP(__u32 pair = 0; pair < CONTEXT_MAX_PAIRS; pair++)
	{
		if (pair >= pairs)
			return 0;
		__u64 key = context_element(config, reader, entries, 2ULL * pair);
		union context_class class = context_class_of(config, reader, key);
		__u64 name = class.kind == CONTEXT_KEY
				     ? context_field(config, reader, key, class.fields[0])
				     : 0;
		if (name && context_string(config, reader, name) == config->span_key) {
			__u64 span = context_element(config, reader, entries, 2ULL * pair + 1);
			if (span)
				context_read_span(config, reader, span);
			return 0;
		}
	}
	return context_fail(reader);
}

CONTEXT_ROUTINE __u64 context_read_route(CONTEXT_PARAMETERS, __u64 entries)
{
	if (context_is_over(config, reader))
		return 0;
	__u32 pairs = context_length(config, reader, entries) / 2;
	__u64 route = 0;
	CONTEXT_LOOP(__u32 pair = 0; pair < CONTEXT_MAX_PAIRS; pair++)
	{
		if (pair >= pairs)
			break;
		__u64 value = context_element(config, reader, entries, 2ULL * pair + 1);
		union context_class class = context_class_of(config, reader, value);
		if (class.kind == CONTEXT_ROUTE) {
			route = context_field(config, reader, value, class.fields[0]);
			break;
		}
	}
	if (route) {
		context_keep(config, reader, route, &reader->result.route);
		reader->result.has_route = 1;
	}
	return 0;
}

// Looks one of the wanted keys up in a HashMap's table.
CONTEXT_ROUTINE __u64 context_search_table(CONTEXT_PARAMETERS, __u64 table, __u64 key)
{
	if (context_is_over(config, reader) || key >= MAX_CONTEXT_KEYS)
		return 0;
	const struct context_name *wanted = &config->keys[key];
	__u32 mask = context_length(config, reader, table) - 1;
	__u64 node = context_element(config, reader, table, wanted->hash & mask);
	CONTEXT_LOOP(int probe = 0; probe < CONTEXT_MAX_PROBES; probe++)
	{
		if (!node)
			return 0;
		__u64 name = context_field(config, reader, node, config->node_key);
		if (name && context_string(config, reader, name) == wanted->digest)
			return context_field(config, reader, node, config->node_value);
		node = context_field(config, reader, node, config->node_next);
	}
	return context_fail(reader);
}

// Looks a key up in a map that is made of arrays. A sorted map has one array of keys and one of
// values.
CONTEXT_ROUTINE __u64 context_search_arrays(CONTEXT_PARAMETERS, __u64 map, __u64 class_bits,
					    __u64 key)
{
	if (context_is_over(config, reader) || key >= MAX_CONTEXT_KEYS)
		return 0;
	union context_class class = {.bits = class_bits};
	__u64 names = map, values = map, in_turn = class.kind == CONTEXT_ARRAY_MAP, count;
	if (in_turn) {
		count = (context_length(config, reader, map) - 1) / 2;
	} else {
		names = context_field(config, reader, map, class.fields[0]);
		values = context_field(config, reader, map, class.fields[1]);
		count = context_integer(config, reader, map + class.fields[2], 4);
	}
	__u64 wanted = config->keys[key].digest;
	CONTEXT_LOOP(__u64 pair = 0; pair < CONTEXT_MAX_PAIRS; pair++)
	{
		if (pair >= count)
			return 0;
		__u64 index = (pair << in_turn) + in_turn;
		__u64 name = context_element(config, reader, names, index);
		if (name && context_string(config, reader, name) == wanted)
			return context_element(config, reader, values, index + in_turn);
	}
	return context_fail(reader);
}

// Returns the value of one of the wanted keys in a logger's map, or 0.
CONTEXT_INLINE __u64 context_search_map(CONTEXT_PARAMETERS, __u64 map, union context_class class,
					__u64 key)
{
	if (class.kind == CONTEXT_SORTED_MAP || class.kind == CONTEXT_ARRAY_MAP)
		return context_search_arrays(config, reader, map, class.bits, key);
	if (class.kind != CONTEXT_HASH_MAP)
		return context_fail(reader);
	__u64 table = context_field(config, reader, map, class.fields[0]);
	return table ? context_search_table(config, reader, table, key) : 0;
}

CONTEXT_INLINE void context_read_keys(CONTEXT_PARAMETERS, __u64 map)
{
	union context_class class = context_class_of(config, reader, map);
	if (class.kind == CONTEXT_MAP_WRAPPER) {
		map = context_field(config, reader, map, class.fields[0]);
		class = context_class_of(config, reader, map);
	}
	struct hotspot_context *result = &reader->result;
	CONTEXT_LOOP(__u64 key = 0; key < MAX_CONTEXT_KEYS; key++)
	{
		if (key >= config->key_count)
			break;
		// Where several loggers have the key, the first one counts.
		__u64 value = result->has_values >> key & 1
				      ? 0
				      : context_search_map(config, reader, map, class, key);
		if (value) {
			context_keep(config, reader, value, &result->values[key]);
			result->has_values |= 1U << key;
		}
	}
}

CONTEXT_ROUTINE __u64 context_read_source(CONTEXT_PARAMETERS, __u64 thread, __u64 index,
					  __u32 parts)
{
	if (context_is_over(config, reader) || index >= MAX_CONTEXT_SOURCES)
		return 0;
	parts &= CONTEXT_PARTS;
	const struct context_source *source = &config->sources[index];
	bool wants_keys = parts & CONTEXT_WANTS_KEYS, is_logging = source->is_logging;
	if (is_logging ? !wants_keys : reader->result.has_span)
		return 0;
	__u32 map = source->is_inheritable ? config->thread_maps[1] : config->thread_maps[0];
	__u64 value = context_thread_local(config, reader, thread, map, source->hash);
	if (!value)
		return 0;
	if (is_logging) {
		context_read_keys(config, reader, value);
		return 0;
	}
	union context_class class = context_expect(config, reader, value, CONTEXT_ENTRIES);
	__u64 entries = context_field(config, reader, value, class.fields[0]);
	context_read_trace(config, reader, entries);
	return parts & CONTEXT_WANTS_ROUTE ? context_read_route(config, reader, entries) : 0;
}

// A thread that is in native code, or has just woken, runs on while a collection stops the world.
// References can then lead to any object, even to another thread's span. This returns the number of
// collections so far, and fails during one.
CONTEXT_INLINE __u64 context_collections(CONTEXT_PARAMETERS)
{
	if (config->heap.in_pause && context_integer(config, reader, config->heap.in_pause, 1))
		context_fail(reader);
	return context_integer(config, reader, config->collection_count, 4);
}

// Returns the object that a struct of the JVM refers to at this address.
CONTEXT_INLINE __u64 context_root(CONTEXT_PARAMETERS, __u64 address)
{
	address = config->heap.handles ? context_integer(config, reader, address, 8) : address;
	return address ? context_reference(config, reader, address, 8) : 0;
}

CONTEXT_INLINE void context_read_once(CONTEXT_PARAMETERS, __u64 thread, __u32 parts)
{
	struct hotspot_context *result = &reader->result;
	reader->checksum = result->has_values = result->has_route = result->has_span = 0;
	if (!(parts & CONTEXT_OF_OBJECT)) {
		__u64 carrier =
			parts & CONTEXT_OF_MOUNTED
				? context_root(config, reader, thread + config->heap.thread_object)
				: 0;
		thread = context_root(config, reader, thread + config->heap.current_thread);
		// While a virtual thread mounts or unmounts, the JVM gives the carrier as the
		// current thread.
		if (carrier && carrier == thread)
			context_fail(reader);
	}
	CONTEXT_LOOP(__u64 index = 0; index < MAX_CONTEXT_SOURCES; index++)
	{
		if (!thread || index >= config->source_count)
			break;
		context_read_source(config, reader, thread, index, parts);
	}
}

// Fills `reader->result` for the JavaThread at this address. `parts` is an enum context_part.
CONTEXT_ROUTINE __u64 context_read(CONTEXT_PARAMETERS, __u64 thread, __u32 parts)
{
	if (!config || !reader)
		return 0;
	reader->result.failed = 0;
	__u64 collections = context_collections(config, reader);
	context_read_once(config, reader, thread, parts);
	// ZGC and Shenandoah can move an object, and reuse its place, between two of our reads. A
	// second pass goes to the new copy, and must find the same.
	if (config->heap.zgc.bad_mask || config->heap.forwarded_size) {
		__u64 checksum = reader->checksum;
		context_read_once(config, reader, thread, parts);
		if (reader->checksum != checksum)
			context_fail(reader);
	}
	return context_collections(config, reader) == collections ? 0 : context_fail(reader);
}
