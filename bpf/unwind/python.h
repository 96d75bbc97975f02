// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Reads the frames of a CPython thread into a side stack. Fill the reader's `config`, call
// python_begin, and then python_step until it returns false or PYTHON_MAX_STEPS is reached.
//
// This compiles for BPF and for user space. Before including it, define `struct python_env`, with
// the members `reader` and `side`, and a function that fills with zeros what it cannot read:
//   bool python_read(const struct python_env *, void *to, __u32 size, __u64 address)
#pragma once

#include "bpf/abi/side_stack.h"

#include <stdbool.h>

#define PYTHON_INLINE static inline __attribute__((always_inline))

// Past a full side stack, the reading goes on to find the last group's anchor.
#define PYTHON_MAX_STEPS 4096

// FRAME_OWNED_BY_CSTACK, or in 3.14 FRAME_OWNED_BY_INTERPRETER.
#define PYTHON_FIRST_ENTRY_OWNER 3
// From 3.14 on, the low bits of a reference say how it is counted.
#define PYTHON_REFERENCE_TAGS 3ULL

PYTHON_INLINE __u64 python_word(const struct python_env *env, __u64 address)
{
	__u64 word = 0;
	python_read(env, &word, sizeof(word), address);
	return word;
}

// Returns whether the thread has any frames.
PYTHON_INLINE bool python_begin(const struct python_env *env, __u64 thread_pointer)
{
	struct python_reader *reader = env->reader;
	const struct python_config *config = &reader->config;
	env->side->count = 0;
	env->side->status = WALK_COMPLETE;
	reader->has_open_group = false;
	__u64 keys =
		config->table ? python_word(env, thread_pointer + config->table) : thread_pointer;
	__u64 thread = python_word(env, keys + config->slot);
	if (!thread)
		return false;
	reader->cframe = python_word(env, thread + config->thread.cframe);
	__u64 holder = config->thread.frame_in_cframe ? reader->cframe : thread;
	reader->frame = python_word(env, holder + config->thread.frame);
	if (reader->frame)
		env->side->status = WALK_TRUNCATED; // until a step reaches the root
	return reader->frame;
}

PYTHON_INLINE void python_push(struct side_stack *side, __u64 address, __u64 tag)
{
	side->entries[side->count++ % SIDE_STACK_ENTRIES] = (struct raw_frame){address, tag};
}

// Before 3.12, the anchor of a group is known at its start.
PYTHON_INLINE void python_open_group(const struct python_env *env)
{
	struct python_reader *reader = env->reader;
	__u64 anchor = 0;
	if (reader->config.scheme != PYTHON_ENTRY_FRAMES) {
		__u64 outer =
			python_word(env, reader->cframe + reader->config.thread.cframe_previous);
		// The outermost CFrame is part of the PyThreadState, and not on the stack.
		anchor = outer ? reader->cframe : 0;
		reader->cframe = outer;
	}
	reader->anchor = env->side->count;
	reader->has_open_group = true;
	python_push(env->side, anchor, RAW_TAG(RAW_ANCHOR, 0));
}

// Adds the frame that is in `object`, and then overwrites `object`. Returns false if the frame has
// no code object.
PYTHON_INLINE bool python_add_frame(const struct python_env *env)
{
	struct python_reader *reader = env->reader;
	const struct python_config *config = &reader->config;
	struct python_object *object = &reader->object;
	__u64 code = python_field(object, config->frame.code) & ~PYTHON_REFERENCE_TAGS;
	__u64 position = python_field(object, config->frame.position);
	position = config->scheme == PYTHON_CFRAME_EACH ? (__u32)(position + 1) : position - code;
	position = (position & MAX_PYTHON_POSITION) * config->reads_positions;

	python_read(env, object, config->code.size, code);
	if (python_field(object, config->code.type) != config->code_type)
		return false;
	// The name of a frozen function can lie in a page that the process has never touched.
	__u64 hash =
		python_word(env, python_field(object, config->code.name) + config->string_hash);
	__u32 identity = python_code_identity(config, object, hash ?: PYTHON_NO_HASH);
	python_push(env->side, code, RAW_TAG(RAW_PYTHON, RAW_PYTHON_VALUE(position, identity)));
	return true;
}

PYTHON_INLINE bool python_stop(const struct python_env *env, enum walk_status status)
{
	env->side->status = status;
	return false;
}

PYTHON_INLINE bool python_step(const struct python_env *env)
{
	struct python_reader *reader = env->reader;
	const struct python_config *config = &reader->config;
	struct side_stack *side = env->side;
	__u64 frame = reader->frame;
	if (!python_read(env, &reader->object, config->frame.size, frame))
		return python_stop(env, WALK_BAD_SIDE_FRAME);
	reader->frame = python_field(&reader->object, config->frame.previous);
	__u8 entry = reader->object.bytes[config->frame.entry];

	if (config->scheme == PYTHON_ENTRY_FRAMES && entry >= PYTHON_FIRST_ENTRY_OWNER) {
		if (reader->has_open_group)
			side->entries[reader->anchor % SIDE_STACK_ENTRIES].address = frame;
		reader->has_open_group = false;
	} else if (side->count < SIDE_STACK_ENTRIES - 1) {
		if (!reader->has_open_group)
			python_open_group(env);
		if (config->scheme == PYTHON_CFRAME_EACH ||
		    (config->scheme == PYTHON_CFRAME_PER_ENTRY && entry))
			reader->has_open_group = false;
		if (!python_add_frame(env))
			return python_stop(env, WALK_BAD_SIDE_FRAME);
	}
	if (side->count >= SIDE_STACK_ENTRIES - 1)
		return reader->frame && reader->has_open_group &&
		       config->scheme == PYTHON_ENTRY_FRAMES;
	return reader->frame || python_stop(env, WALK_COMPLETE);
}
