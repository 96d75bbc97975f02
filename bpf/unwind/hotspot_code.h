// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Finds the raw frame and the unwind rule for a pc in HotSpot's code cache, and the bytecodes of a
// Method. The HotSpot step calls it. The rule cache keeps both results, as the frame's tag, a
// payload and an epoch.
#pragma once

#include "bpf/unwind/machine.h"
#include "bpf/unwind/rule_cache.h"

#ifdef ARCH_ARM64
#include "bpf/unwind/hotspot_arm64.h"
#else
#include "bpf/unwind/hotspot_x86.h"
#endif

#define FREE_SEGMENT 0xff
// A hop covers at most 254 segments. From JDK 14 on, a block that was merged from free ones also
// keeps a hop for each of them.
#define MAX_SEGMENT_HOPS 256

// A blob's kind shows in the first eight bytes of its name.
#define NAME8(a, b, c, d, e, f, g, h) \
	((__u64)(a) | (__u64)(b) << 8 | (__u64)(c) << 16 | (__u64)(d) << 24 | (__u64)(e) << 32 | \
	 (__u64)(f) << 40 | (__u64)(g) << 48 | (__u64)(h) << 56)
#define BLOB_NMETHOD NAME8('n', 'm', 'e', 't', 'h', 'o', 'd', 0)
#define BLOB_NATIVE_NMETHOD NAME8('n', 'a', 't', 'i', 'v', 'e', ' ', 'n')
#define BLOB_VTABLE NAME8('v', 't', 'a', 'b', 'l', 'e', ' ', 'c')
#define BLOB_INLINE_CACHE NAME8('I', 'n', 'l', 'i', 'n', 'e', 'C', 'a')
#define BLOB_ADAPTERS NAME8('I', '2', 'C', '/', 'C', '2', 'I', ' ')
#define BLOB_METHOD_HANDLES NAME8('M', 'e', 't', 'h', 'o', 'd', 'H', 'a')
#define BLOB_FLUSH_CACHE NAME8('f', 'l', 'u', 's', 'h', '_', 'i', 'c')
#define BLOB_JNI_GETTER NAME8('j', 'n', 'i', '_', 'f', 'a', 's', 't')
#define BLOB_UPCALL NAME8('u', 'p', 'c', 'a', 'l', 'l', '_', 's')

// What the cache holds for a pc or a Method.
enum {
	FOUND_TAG,
	FOUND_PAYLOAD,
	FOUND_EPOCH
};

WALK_INLINE bool in_range(const struct address_range *range, __u64 address)
{
	return address - range->start < range->size;
}

// Returns 0 if the address cannot be read.
WALK_INLINE __u64 read_integer(const struct walk_env *env, __u64 address, __u32 size)
{
	__u64 value = 0;
	walk_read(env, &value, size, address);
	return value;
}

// The JVM counts no changes of its code cache. But classes and code die only in a collection or, up
// to JDK 19, in a sweep, which shows in the free space of a CodeHeap. So a cached entry is valid
// until one of these changes. In case a change is undone exactly, it also expires with time.
WALK_ROUTINE(read_epoch, unused)
{
	const struct hotspot_config *config = &env->tables->runtime.hotspot;
	__u64 epoch = read_integer(env, config->collection_count, 4) << 32 |
		      (__u32)(env->walk->now_ns >> (config->epoch_shift & 63));
	__u64 *words = env->walk->java.header;
	for (int heap = 0; heap < MAX_SWEPT_HEAPS && config->free_space[heap]; heap++) {
		walk_read(env, words, 4 * sizeof(*words), config->free_space[heap]);
		for (int i = 0; i < 4; i++)
			epoch = walk_mix(epoch, words[i]);
	}
	return env->walk->java.epoch = epoch + !epoch;
}

// The segment map has a byte for each segment, which says how far to go back towards the block.
WALK_ROUTINE(find_block, pc)
{
	const struct hotspot_config *config = &env->tables->runtime.hotspot;
	__u64 start = 0, map = 0;
	for (int i = 0; i < MAX_CODE_HEAPS; i++) {
		if (in_range(&config->heaps[i].range, pc)) {
			start = config->heaps[i].range.start;
			map = config->heaps[i].segment_map;
			break;
		}
	}
	if (!map)
		return 0;
	__u64 segment = (pc - start) >> config->segment_shift;
	_Pragma("GCC unroll 1") for (int hop = 0; hop < MAX_SEGMENT_HOPS; hop++)
	{
		__u8 back = 0;
		if (!walk_read(env, &back, 1, map + segment) || back == FREE_SEGMENT)
			break;
		if (!back)
			return start + (segment << config->segment_shift);
		segment -= back;
	}
	return 0;
}

WALK_INLINE __u64 header_field(const struct walk_env *env, const struct blob_field *field)
{
	__u64 index = field->offset / 8;
	OPAQUE(index);
	__u64 word = env->walk->java.header[index & (BLOB_HEADER_WORDS - 1)];
	__u32 unused_bits = (64 - 8 * field->size) & 63;
	return word >> field->offset % 8 * 8 << unused_bits >> unused_bits;
}

WALK_INLINE __u64 header_place(const struct walk_env *env, const struct blob_field *field,
			       __u64 base)
{
	__u64 is_offset = ((__u64)field->size - 8) >> 63; // without a branch to verify
	OPAQUE(is_offset);
	return header_field(env, field) + base * is_offset;
}

WALK_INLINE bool read_header(const struct walk_env *env, __u64 block)
{
	const struct hotspot_config *config = &env->tables->runtime.hotspot;
	__u64 size = config->blob.header_size;
	OPAQUE(size);
	return block && size <= sizeof(env->walk->java.header) &&
	       walk_read(env, env->walk->java.header, size, block) &&
	       header_field(env, &config->blob.used);
}

WALK_INLINE __u64 nmethod_rule(const struct walk_env *env, __u64 blob, struct code_window code)
{
	const struct hotspot_config *config = &env->tables->runtime.hotspot;
	__u64 pc = env->walk->registers.pc;
	__u64 frame_bytes = 8 * header_field(env, &config->blob.frame_words);
	if (!env->walk->interrupted) {
		if (pc == header_place(env, &config->blob.deopt_handler, blob) ||
		    pc == header_place(env, &config->blob.deopt_mh_handler, blob))
			return JAVA_RULE(JAVA_DEOPTIMISED,
					 header_field(env, &config->blob.original_pc)) |
			       JAVA_AFTER_CALL;
		return JAVA_RULE(JAVA_SIZED, frame_bytes + bytes_pushed_for_call(code)) |
		       (machine_follows_call(env, pc) ? JAVA_AFTER_CALL : 0);
	}
	__u64 code_start = header_place(env, &config->blob.code_start, blob);
	if (pc >= header_place(env, &config->blob.stubs, blob))
		return RULE_NO_FRAME | JAVA_TRAMPOLINE;
	// Method handle intrinsics have no frame.
	if (frame_bytes <= 8 || pc <= header_place(env, &config->blob.verified_entry, code_start))
		return RULE_NO_FRAME;
	__s16 complete = header_field(env, &config->blob.frame_complete);
	return compiled_leaf_rule(code, pc < code_start + complete, frame_bytes);
}

WALK_INLINE __u64 stub_rule(const struct walk_env *env, __u64 name, struct code_window code)
{
	const struct hotspot_config *config = &env->tables->runtime.hotspot;
	__u64 pc = env->walk->registers.pc;
	bool is_leaf = env->walk->interrupted;
	if (in_range(&config->continuation_stubs, pc))
		return JAVA_CONTINUATION | JAVA_AFTER_CALL;
	if (pc == config->call_stub_return || in_range(&config->call_stub, pc) ||
	    name == BLOB_UPCALL) {
		__u64 rule = name == BLOB_UPCALL ? JAVA_UPCALL : JAVA_CALL_STUB;
		return (is_leaf ? stub_leaf_rule(code, rule) : rule) | JAVA_NATIVE_CALLER |
		       (machine_follows_call(env, pc) ? JAVA_AFTER_CALL : 0);
	}
	if (!is_leaf && name == BLOB_ADAPTERS)
		return adapter_call_rule(env, code);
	if (!is_leaf) {
		__s32 words = header_field(env, &config->blob.frame_words);
		return (words > 0 ? JAVA_RULE(JAVA_SIZED, 8 * words) : JAVA_STUB) |
		       (machine_follows_call(env, pc) ? JAVA_AFTER_CALL : 0);
	}
	if (name == BLOB_VTABLE || name == BLOB_INLINE_CACHE)
		return RULE_NO_FRAME;
	if (name == BLOB_FLUSH_CACHE || name == BLOB_JNI_GETTER)
		return RULE_NO_FRAME | JAVA_NATIVE_CALLER;
	if (name == BLOB_ADAPTERS || name == BLOB_METHOD_HANDLES)
		return adapter_leaf_rule(code, name == BLOB_ADAPTERS);
	return stub_leaf_rule(code, JAVA_STUB);
}

WALK_INLINE bool describe_code(const struct walk_env *env)
{
	const struct hotspot_config *config = &env->tables->runtime.hotspot;
	__u64 pc = env->walk->registers.pc, *found = env->walk->java.found;
	struct code_window code = code_around(env, pc);
	found[FOUND_TAG] = RAW_TAG(RAW_STUB, 0);
	if (in_range(&config->interpreter, pc)) {
		found[FOUND_PAYLOAD] = interpreter_leaf_rule(code);
		return true;
	}
	__u64 block = find_block(env, pc);
	if (!read_header(env, block))
		return false;
	__u64 blob = block + config->blob.block_size;
	if (pc < header_place(env, &config->blob.code_start, blob) ||
	    pc > header_place(env, &config->blob.code_end, blob))
		return false;
	__u64 name = read_integer(env, header_field(env, &config->blob.name), 8);
	if (name == BLOB_NMETHOD || name == BLOB_NATIVE_NMETHOD) {
		__u32 id = header_field(env, &config->blob.compile_id);
		found[FOUND_TAG] =
			RAW_TAG(RAW_COMPILED, RAW_JAVA_VALUE((pc - blob) & 0xfffffff, id));
		found[FOUND_PAYLOAD] = nmethod_rule(env, blob, code);
	} else {
		found[FOUND_PAYLOAD] = stub_rule(env, name, code);
	}
	return true;
}

// The header of a freed nmethod can outlive it in the padding of later blobs, so the segment map
// has to agree too.
WALK_INLINE bool is_same_nmethod(const struct walk_env *env, __u64 tag)
{
	const struct hotspot_config *config = &env->tables->runtime.hotspot;
	__u64 pc = env->walk->registers.pc;
	__u64 block = pc - RAW_JAVA_POSITION(tag) - config->blob.block_size;
	return RAW_KIND(tag) == RAW_COMPILED && find_block(env, pc) == block &&
	       read_header(env, block) &&
	       header_field(env, &config->blob.compile_id) == RAW_JAVA_IDENTITY(tag);
}

// One address has one rule as a leaf, and another as a return address.
WALK_INLINE __u64 code_key(const struct walk_env *env)
{
	return env->walk->registers.pc | (__u64)env->walk->interrupted << 63;
}

// Fills `java.found` for the present pc; the payload is its rule.
WALK_ROUTINE(lookup_code, unused)
{
	__u64 *found = env->walk->java.found, epoch = env->walk->java.epoch;
	bool cached = cache_find(env, key_slot(env, code_key(env)), code_key(env), found);
	if (!cached || found[FOUND_EPOCH] != epoch) {
		if (!(cached && is_same_nmethod(env, found[FOUND_TAG])) && !describe_code(env))
			return false;
		found[FOUND_EPOCH] = epoch;
		cache_store(env, key_slot(env, code_key(env)), code_key(env), found);
	}
	if (!env->walk->interrupted)
		cache_store(env, frame_slot(env), code_key(env), found);
	return true;
}

#define BYTECODES_START(payload) ((payload) >> 16)
#define BYTECODES_SIZE(payload) ((payload)&0xffff)

// Fills `java.found`. Returns false if the address holds no Method.
WALK_ROUTINE(lookup_method, method)
{
	const struct hotspot_config *config = &env->tables->runtime.hotspot;
	__u64 key = method | 1ULL << 62, epoch = env->walk->java.epoch,
	      *found = env->walk->java.found;
	if (cache_find(env, key_slot(env, key), key, found) && found[FOUND_EPOCH] == epoch)
		return true;
	__u64 body = method % 8 ? 0 : read_integer(env, method + config->method.const_method, 8);
	if (!body)
		return false;
	__u64 pool = read_integer(env, body + config->method.pool, 8);
	__u64 holder = read_integer(env, pool + config->method.holder, 8);
	__u64 class_name = read_integer(env, holder + config->method.class_name, 8);
	__u16 hash = 0;
	if (!walk_read(env, &hash, sizeof(hash), class_name + config->method.symbol_hash))
		return false;
	__u32 identity = (__u32)hash << 16 | read_integer(env, body + config->method.name, 2);
	found[FOUND_TAG] = RAW_TAG(RAW_INTERPRETED, identity);
	found[FOUND_PAYLOAD] = (body + config->method.bytecodes) << 16 |
			       read_integer(env, body + config->method.code_size, 2);
	found[FOUND_EPOCH] = epoch;
	cache_store(env, key_slot(env, key), key, found);
	return true;
}
