// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Steps over the frames of HotSpot's generated code, and recovers when a walk through a JVM fails.
// bpf/unwind/walk.h calls it, in BPF and in user space.
#pragma once

#include "bpf/unwind/hotspot_frames.h"
#include "bpf/unwind/native.h"

// The search for a return address goes this far up the stack. A collector's barrier can save all
// vector registers.
#define SEARCH_BYTES 3072
// A guessed caller counts as right once this many frames have followed from it.
#define FRAMES_TO_CONFIRM 16

WALK_INLINE __u64 find_java_thread(const struct walk_env *env)
{
	const struct hotspot_config *config = &env->tables->runtime.hotspot;
	__u64 base = env->walk->start.thread_pointer;
	if (config->thread.table)
		base = read_integer(env, base + config->thread.table, 8);
	return read_integer(env, base + config->thread.slot, 8);
}

// Fills `start.runtime.hotspot`. It runs at the moment of the sample, even if the walk itself comes
// later. A start whose pc is 0 brings its own `runtime.hotspot.address`, and yields only the Java
// frames.
WALK_INLINE void hotspot_read_thread(const struct walk_env *env)
{
	const struct hotspot_config *config = &env->tables->runtime.hotspot;
	struct walk_start *start = &env->walk->start;
	__u64 thread = start->runtime.hotspot.address, pc = start->registers.pc;
	start->runtime.hotspot = (struct hotspot_thread){0};
	if (!config->code_end)
		return;
	if (pc)
		thread = find_java_thread(env);
	if (!thread)
		return;
	// Generated code runs in a JavaThread and needs no anchor, which saves most samples 6
	// reads.
	if (!is_generated(env, pc)) {
		__u64 os_thread = read_integer(env, thread + config->thread.os_thread, 8);
		if (pc && read_integer(env, os_thread + config->thread.tid, 4) != start->inner_tid)
			return;
		// The JVM's own threads have a Thread, which is smaller than a JavaThread, so these
		// offsets would read whatever malloc put after it.
		if (config->thread.marker && read_integer(env, thread + config->thread.marker, 4) !=
						     config->thread.marker_value)
			return;
		__u64 anchor = thread + config->thread.anchor;
		__u64 sp = read_integer(env, anchor + config->anchor.sp, 8);
		if (sp && (!pc || sp - start->registers.sp < MAX_FRAME_BYTES))
			start->runtime.hotspot.anchor = (struct java_anchor){
				sp, read_integer(env, anchor + config->anchor.pc, 8),
				read_integer(env, anchor + config->anchor.fp, 8)};
	}
	start->runtime.hotspot.address = thread;
	if (config->thread.continuation)
		start->runtime.hotspot.continuation =
			read_integer(env, thread + config->thread.continuation, 8);
}

WALK_INLINE void hotspot_begin(const struct walk_env *env)
{
	struct walk *walk = env->walk;
	__builtin_memset(&walk->java, 0, __builtin_offsetof(struct hotspot_walk, found));
	walk->java.anchor = walk->start.runtime.hotspot.anchor;
	walk->java.continuation = walk->start.runtime.hotspot.continuation;
	walk->java.java_only = !walk->start.registers.pc;
}

WALK_INLINE bool hotspot_takes_step(const struct walk_env *env)
{
	const struct hotspot_walk *java = &env->walk->java;
	return java->in_java || java->java_only || is_generated(env, env->walk->registers.pc);
}

// Call it after pushing the topmost frame. `fp` is the caller's, or 0 if the frame saved it.
WALK_INLINE void guess_begin(const struct walk_env *env, __u64 slot, __u64 fp)
{
	struct walk *walk = env->walk;
	walk->java.guess = (struct java_guess){
		.slot = slot,
		.last_slot = slot + SEARCH_BYTES,
		.fp = fp,
		.hash = walk->hash,
		.depth = walk->stack.depth,
	};
}

WALK_INLINE bool search_step(const struct walk_env *env)
{
	struct walk *walk = env->walk;
	struct java_guess *guess = &walk->java.guess;
	__u64 slot = guess->slot;
	guess->slot += 8;
	walk->registers.fp = guess->fp;
	// A stub that saved the frame pointer has it pointing at that very word.
	if (slot >= guess->last_slot ||
	    !sized_step(env, slot + 8, !CALL_BYTES || !guess->fp || guess->fp == slot - 8)) {
		guess_confirm(env);
		return false;
	}
	guess->searching = !is_generated(env, walk->registers.pc);
	guess->unchecked = true;
	return true;
}

WALK_ROUTINE(step_to_native, rule)
{
	struct walk *walk = env->walk;
	__u64 how = JAVA_HOW(rule), caller_sp = walk->registers.sp + JAVA_BYTES(rule);
	if (how == JAVA_CALL_STUB || how == JAVA_UPCALL) {
		// An interrupted call stub may not have stored its wrapper yet.
		if (!fp_is_within(env, MAX_JAVA_FRAME_BYTES) ||
		    (how == JAVA_CALL_STUB && !walk->interrupted && !read_wrapper_anchor(env)))
			return false;
		caller_sp = walk->registers.fp + 16;
	}
	leave_java(env);
	return sized_step(env, caller_sp, how != JAVA_SIZED_NO_FP);
}

// Steps to the caller of a frame that has been pushed already.
WALK_ROUTINE(step_by_rule, rule)
{
	bool is_top = rule & JAVA_TOP;
	const struct walk_registers *registers = &env->walk->registers;
	__u64 how = JAVA_HOW(rule), sp = registers->sp, caller_sp = sp + JAVA_BYTES(rule);
	bool saved_fp = how == JAVA_SIZED;
	// Compiled frames are aligned to 16 bytes, so sp shows whether an odd number of words was
	// pushed.
	if (is_top && saved_fp && JAVA_BYTES(rule) % 16 == 0)
		caller_sp += sp & 8;
	__u64 first_slot = JAVA_BYTES(rule) ? caller_sp - 8 : sp;
	if (is_top || how == JAVA_STUB)
		guess_begin(env, first_slot, saved_fp ? 0 : registers->fp ?: 1);

	if (how == JAVA_ENTERING || how == JAVA_ADAPTER) {
		bool is_set =
			how == JAVA_ADAPTER ? adapter_set_sender_sp(env) : sender_sp_is_set(env);
		entering_step(env, is_set ? sender_sp_register(env) : (sp + CALL_BYTES) & ~15ULL);
		return true;
	}
	if (how == JAVA_LEAVING) {
		leaving_step(env, rule);
		return true;
	}
	if (how == JAVA_STUB && !stub_is_frameless(env))
		return stub_step(env);
	return caller_sp >= sp + (saved_fp ? 16 : CALL_BYTES) &&
	       sized_step(env, caller_sp, saved_fp);
}

WALK_INLINE bool frame_step(const struct walk_env *env, bool is_top)
{
	struct walk *walk = env->walk;
	__u64 pc = walk->registers.pc;
	__u64 tag = RAW_TAG(RAW_STUB, 0), rule = JAVA_INTERPRETED | JAVA_AFTER_CALL;
	if (walk->interrupted || !in_range(&env->tables->runtime.hotspot.interpreter, pc)) {
		if (!is_generated(env, pc) || !lookup_code(env, 0))
			return false;
		tag = walk->java.found[FOUND_TAG];
		rule = walk->java.found[FOUND_PAYLOAD];
	}
	if (walk->java.guess.unchecked && !(rule & JAVA_AFTER_CALL))
		return false;

	if (JAVA_HOW(rule) == JAVA_INTERPRETED && walk->interrupted && has_left_frame(env))
		rule = JAVA_LEAVING;
	bool pushed = false;
	if (JAVA_HOW(rule) == JAVA_INTERPRETED) {
		bool entering = walk->interrupted && is_entering_method(env);
		pushed = interpreted_step(env, entering);
		if (!entering && (pushed || !is_top)) {
			walk->java.guess.unchecked = false;
			return pushed;
		}
		rule = JAVA_ENTERING;
	}
	walk->java.guess.unchecked = false;
	if (JAVA_HOW(rule) == JAVA_DEOPTIMISED)
		return walk_stack_word(env, walk->registers.sp + JAVA_BYTES(rule),
				       &walk->registers.pc);
	if (JAVA_HOW(rule) == JAVA_CONTINUATION)
		return (!is_top || walk_push(env, pc, tag)) && continuation_step(env);
	if (!pushed && !(rule & JAVA_TRAMPOLINE) && !walk_push(env, pc, tag))
		return true;
	if (rule & JAVA_NATIVE_CALLER)
		return step_to_native(env, rule);
	bool is_leaf = walk->interrupted;
	bool stepped = step_by_rule(env, rule | (is_top ? JAVA_TOP : 0));
	walk->java.guess.unchecked = is_leaf && walk->java.in_java;
	return stepped;
}

WALK_INLINE void general_step(const struct walk_env *env)
{
	struct walk *walk = env->walk;
	struct hotspot_walk *java = &walk->java;
	bool is_top = !java->in_java;
	if (is_top) {
		if (java->anchor.sp) {
			jump_to_anchor(env);
		} else if (java->java_only) {
			walk_end(env, WALK_COMPLETE);
			return;
		}
		if (!java->epoch)
			read_epoch(env, 0);
		java->in_java = true;
		java->past_first = false;
	}
	bool stepped = java->guess.searching ? search_step(env) : frame_step(env, is_top);
	if (!stepped && walk->stack.status == WALK_RUNNING)
		walk_end(env, WALK_BAD_RUNTIME_FRAME);
}

// Steps over a compiled caller, if an earlier walk has met it at the same place on the stack and
// its words are in the chunk.
WALK_INLINE bool compiled_step(const struct walk_env *env)
{
	struct walk *walk = env->walk;
	__u64 pc = walk->registers.pc, found[3];
	if (!cache_find(env, frame_slot(env), pc, found) ||
	    found[FOUND_EPOCH] != walk->java.epoch ||
	    (__u16)found[FOUND_PAYLOAD] != (JAVA_SIZED | JAVA_AFTER_CALL) || !found[FOUND_TAG])
		return false;
	__u64 caller_sp = walk->registers.sp + JAVA_BYTES(found[FOUND_PAYLOAD]);
	__u64 slot = (caller_sp - 16 - walk->chunk_address) / 8;
	if (slot + 1 >= walk->chunk_words || !walk_push(env, pc, found[FOUND_TAG]))
		return false;
	walk->java.guess.unchecked = false;
	OPAQUE(slot);
	walk_return_to(env, walk->chunk[(slot + 1) & (STACK_PAGE / 8 - 1)], caller_sp,
		       walk->chunk[slot & (STACK_PAGE / 8 - 1)]);
	return true;
}

// Nearly every step is of this kind, and a call for each would cost more than the step.
WALK_ROUTINE(compiled_steps, unused)
{
	_Pragma("GCC unroll 1") for (int i = 0; i < 8; i++) if (!compiled_step(env)) return false;
	return true;
}

WALK_INLINE void hotspot_step(const struct walk_env *env)
{
	const struct walk *walk = env->walk;
	bool is_in_caller = walk->java.in_java && !walk->java.guess.searching && !walk->interrupted;
	if (!(is_in_caller && compiled_steps(env, 0)) && walk->stack.status == WALK_RUNNING)
		general_step(env);
}

WALK_INLINE void rescue_java(const struct walk_env *env)
{
	struct walk *walk = env->walk;
	struct java_guess *guess = &walk->java.guess;
	if (guess->slot && walk->stack.depth - guess->depth < FRAMES_TO_CONFIRM) {
		walk->stack.depth = guess->depth;
		walk->hash = guess->hash;
		walk->java.continuation = walk->start.runtime.hotspot.continuation;
		guess->searching = true;
		walk_end(env, WALK_RUNNING);
	} else if (env->tables->runtime.hotspot.starting) {
		walk_end(env, WALK_RUNTIME_STARTING);
	}
}

// Runs whenever a step has ended the walk, and may set it running again.
WALK_INLINE void hotspot_rescue(const struct walk_env *env)
{
	struct walk *walk = env->walk;
	enum walk_status status = walk->stack.status;
	// The loader can load the tables for unknown code, unless the pc was only a guess.
	if (status == WALK_TRUNCATED || (status == WALK_UNKNOWN_CODE && !walk->by_frame_pointer))
		return;
	if (walk->java.in_java) {
		rescue_java(env);
	} else if (walk->java.anchor.sp) {
		walk_end(env, WALK_RUNNING);
		walk_push(env, 0, RAW_TAG(RAW_GAP, GAP_NATIVE));
		// Any pc in generated code makes the next step start from the anchor.
		walk->registers.pc = env->tables->runtime.hotspot.code_start;
	} else if (walk->java.past_first && status != WALK_UNKNOWN_CODE) {
		// The Java stack is whole. musl starts its threads in code without unwind data.
		walk_end(env, WALK_COMPLETE);
	}
}
