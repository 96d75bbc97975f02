// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Defines the state of one stack walk, and the functions on it that every kind of step uses.
//
// bpf/unwind/ compiles for BPF and for user space. Before including any of it, define
// `struct walk_env`, with the members `walk` and `tables` and whatever else you need, and:
//   bool walk_read(const struct walk_env *, void *to, __u32 size, __u64 address)
//   bool walk_read_stack(the same), which never crosses a page
//   struct cached_rule *walk_cache_slot(const struct walk_env *, __u32 index), or NULL
//   const struct table_node *walk_table_node(const struct walk_env *, __u32 id), or NULL
//   __u32 walk_max_depth(const struct walk_env *), the room in `stack.frames`
//   const struct side_stack *walk_side_stack(const struct walk_env *), if the process has those
#pragma once

#include "bpf/abi/side_stack.h"
#include "bpf/abi/tables.h"
#include "bpf/unwind/hotspot_state.h"

#include <stdbool.h>

#define WALK_INLINE static inline __attribute__((always_inline))

// Keeps the compiler from reasoning about a value, so that the verifier sees the code as written.
#define OPAQUE(variable) __asm__ volatile("" : "+r"(variable))

// Defines `__u64 name(env, __u64 argument)`; the body follows the macro. The verifier checks
// inlined code again for each path that leads to it, which soon takes seconds, but a routine only
// once: in BPF it is a global function. A call costs a few nanoseconds, and Linux 6.1 lets them
// nest only three deep here, with 512 bytes of stack for the whole chain.
#ifndef WALK_ROUTINE
#define WALK_ROUTINE(name, argument) \
	static __u64 name(const struct walk_env *env, __attribute__((unused)) __u64 argument)
#endif

#define STACK_PAGE 4096

// Where a walk is in its side stack.
struct side_walk {
	__u16 count, next; // of the entries
	bool lost_native;  // the native walk has ended before the side stack
	__u64 last_sp;	   // before the last native step
};

struct walk {
	struct walk_start start;
	struct walk_registers registers; // of the frame that the next step handles
	bool interrupted;      // its pc is no return address, and all its registers are valid
	bool by_frame_pointer; // it was found through a frame record
	__u64 saved_rbx;       // where its rbx is on the stack; 0 if still in the register
	__u64 now_ns;
	__u64 hash; // of the frames after the leaf
	struct side_walk side;
	struct hotspot_walk java;
	__u64 chunk_address;
	__u64 chunk_words;
	__u64 chunk[STACK_PAGE / 8];
	struct raw_stack stack;
};

WALK_INLINE __u64 walk_mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 29;
}

WALK_INLINE void walk_end(const struct walk_env *env, enum walk_status status)
{
	env->walk->stack.status = status;
}

// Ends the walk and returns false if the stack is full.
WALK_INLINE bool walk_push(const struct walk_env *env, __u64 address, __u64 tag)
{
	struct walk *walk = env->walk;
	__u64 depth = walk->stack.depth;
	OPAQUE(depth);
	if (depth >= walk_max_depth(env)) {
		walk_end(env, WALK_TRUNCATED);
		return false;
	}
	walk->stack.frames[depth] = (struct raw_frame){address, tag};
	walk->stack.depth = depth + 1;
	if (depth)
		walk->hash = walk_mix(walk_mix(walk->hash, address), tag);
	return true;
}

// Returns whether the pc is in a JVM's code cache.
WALK_INLINE bool is_generated(const struct walk_env *env, __u64 pc)
{
	return pc >= env->tables->runtime.hotspot.code_start &&
	       pc < env->tables->runtime.hotspot.code_end;
}

// Moves on to a caller.
WALK_INLINE void walk_return_to(const struct walk_env *env, __u64 pc, __u64 sp, __u64 fp)
{
	struct walk *walk = env->walk;
#ifdef ARCH_ARM64
	pc &= (1ULL << 48) - 1; // without its pointer authentication code
#endif
	walk->registers.pc = pc;
	walk->registers.sp = sp;
	walk->registers.fp = fp;
	walk->interrupted = false;
	walk->by_frame_pointer = false;
}

// A read from the target costs as much as several steps, so this copies the rest of the page, and
// a little before the address.
WALK_ROUTINE(walk_read_chunk, address)
{
	struct walk *walk = env->walk;
	__u64 skipped = address & (STACK_PAGE - 256);
	OPAQUE(skipped);
	walk->chunk_address = address & ~255ULL;
	walk->chunk_words = 0;
	if (!walk_read_stack(env, walk->chunk, STACK_PAGE - skipped, walk->chunk_address))
		return false;
	walk->chunk_words = (STACK_PAGE - skipped) / 8;
	return true;
}

// Reads one aligned word of the stack.
WALK_INLINE bool walk_stack_word(const struct walk_env *env, __u64 address, __u64 *word)
{
	struct walk *walk = env->walk;
	if ((address - walk->chunk_address) / 8 >= walk->chunk_words &&
	    !walk_read_chunk(env, address))
		return false;
	__u64 index = (address - walk->chunk_address) / 8;
	OPAQUE(index);
	*word = walk->chunk[index & (STACK_PAGE / 8 - 1)];
	return true;
}
