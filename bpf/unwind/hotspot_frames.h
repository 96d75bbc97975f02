// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Holds the steps over each kind of HotSpot frame, for bpf/unwind/hotspot.h. Each step returns
// false if its frame makes no sense.
#pragma once

#include "bpf/unwind/hotspot_code.h"
#include "bpf/unwind/lookup.h"

// Bounds on what can belong to one frame. A method may have 65,535 locals, a stub only a few.
#define MAX_JAVA_FRAME_BYTES (1 << 20)
#define MAX_STUB_FRAME_BYTES (16 << 10)
#define MAX_ARGUMENT_BYTES 4096
#define MAX_PUSHED_BYTES 80 // less than the frame of the call stub

WALK_INLINE void guess_confirm(const struct walk_env *env)
{
	env->walk->java.guess.slot = env->walk->java.guess.last_slot = 0;
}

// The next frame is a native one.
WALK_INLINE void leave_java(const struct walk_env *env)
{
	guess_confirm(env);
	env->walk->java.in_java = false;
}

WALK_INLINE bool sized_step(const struct walk_env *env, __u64 caller_sp, bool saved_fp)
{
	__u64 pc = env->walk->registers.link, fp = env->walk->registers.fp;
	if ((saved_fp && !walk_stack_word(env, caller_sp - 16, &fp)) ||
	    ((saved_fp || CALL_BYTES) && !walk_stack_word(env, caller_sp - 8, &pc)))
		return false;
	walk_return_to(env, pc, caller_sp, fp);
	return true;
}

WALK_INLINE bool fp_is_within(const struct walk_env *env, __u64 bytes)
{
	const struct walk_registers *registers = &env->walk->registers;
	return registers->fp % 8 == 0 && registers->fp - registers->sp < bytes;
}

// Compiled code often leaves the frame pointer alone. So in a stub without a frame record it can
// still point to an interpreted frame far up, and following it would skip the frames in between.
WALK_INLINE bool stub_has_frame_record(const struct walk_env *env)
{
	__u64 fp = env->walk->registers.fp, sender_sp = 0;
	return fp_is_within(env, MAX_STUB_FRAME_BYTES) &&
	       (fp == env->walk->registers.sp ||
		(walk_stack_word(env, fp + INTERPRETER_SENDER_SP, &sender_sp) &&
		 sender_sp + SENDER_SP_SLACK - (fp + 16) > MAX_ARGUMENT_BYTES + SENDER_SP_SLACK));
}

WALK_INLINE bool stub_step(const struct walk_env *env)
{
	const struct walk_registers *registers = &env->walk->registers;
	bool is_own_record = fp_is_within(env, MAX_PUSHED_BYTES);
	if (!stub_has_frame_record(env) || !sized_step(env, registers->fp + 16, true))
		return false;
	// The stub of a method's entry barrier pushes a -1 before its frame record.
	if (registers->pc == ~0ULL)
		return sized_step(env, registers->sp + 8, false);
	// The JVM's C++ uses the array copies too.
	if (is_own_record && !is_generated(env, registers->pc) &&
	    lookup_mapping(env, registers->pc))
		leave_java(env);
	return true;
}

WALK_INLINE bool sender_sp_is_set(const struct walk_env *env)
{
	const struct walk_registers *registers = &env->walk->registers;
	return sender_sp_register(env) + SENDER_SP_SLACK - registers->sp <
	       MAX_STUB_FRAME_BYTES + SENDER_SP_SLACK;
}

// Until an adapter sets the register, it can hold the stack pointer of some earlier call. The true
// value is at most the size of the arguments away from sp.
WALK_INLINE bool adapter_set_sender_sp(const struct walk_env *env)
{
	const struct hotspot_config *config = &env->tables->runtime.hotspot;
	const struct walk_registers *registers = &env->walk->registers;
	__u64 body = read_integer(env, METHOD_REGISTER(registers) + config->method.const_method, 8);
	__u64 words = read_integer(env, body + config->method.arguments, 2);
	return sender_sp_register(env) - registers->sp <= 8 * words + 16;
}

// Returns whether the interpreter was interrupted before it gave the new method a whole frame.
WALK_INLINE bool is_entering_method(const struct walk_env *env)
{
	return in_range(&env->tables->runtime.hotspot.method_entries, env->walk->registers.pc) &&
	       sender_sp_is_set(env);
}

// Pushes the frame. With `entering` it only does that, and takes the method from its register.
WALK_ROUTINE(interpreted_step, entering)
{
	struct walk *walk = env->walk;
	const struct walk_registers *registers = &walk->registers;
	__u64 fp = registers->fp, method = METHOD_REGISTER(registers), bcp = 0, sender_sp = 0;
	if (!entering) {
		if (!fp_is_within(env, MAX_JAVA_FRAME_BYTES) ||
		    !walk_stack_word(env, fp + env->tables->runtime.hotspot.bcp_slot, &bcp) ||
		    !walk_stack_word(env, fp + INTERPRETER_SENDER_SP, &sender_sp))
			return false;
		if (fp + INTERPRETER_METHOD >= registers->sp)
			walk_stack_word(env, fp + INTERPRETER_METHOD, &method);
	}
	const __u64 *found = walk->java.found;
	if (!lookup_method(env, method))
		return false;

	// The interpreter saves the bytecode pointer in the frame only before a call. Native
	// methods have no bytecodes.
	__u64 start = BYTECODES_START(found[FOUND_PAYLOAD]);
	__u64 size = BYTECODES_SIZE(found[FOUND_PAYLOAD]);
	if (walk->interrupted && BCP_REGISTER(registers) - start < size)
		bcp = BCP_REGISTER(registers);
	__u64 index = bcp - start;
	if (index >= size) {
		if (size && walk->java.guess.unchecked)
			return false;
		index = 0;
	}
	if (!walk_push(env, method, found[FOUND_TAG] | RAW_JAVA_VALUE(index, 0)) || entering)
		return true;
	// An adapter or the callee's locals may have moved the stack pointer that the caller had.
	if (sender_sp + SENDER_SP_SLACK <= fp || !sized_step(env, fp + 16, true))
		return false;
	walk->registers.sp = sender_sp;
	return true;
}

WALK_INLINE void jump_to_anchor(const struct walk_env *env)
{
	struct walk *walk = env->walk;
	struct java_anchor *anchor = &walk->java.anchor;
	__u64 pc = anchor->pc;
	// Until someone needs it, the JVM leaves the pc where the call put it.
	if (!pc)
		walk_stack_word(env, anchor->sp - 8, &pc);
	walk_return_to(env, pc, anchor->sp, anchor->fp ?: walk->registers.fp);
	anchor->sp = 0;
}

// The call stub's frame points to the anchor of the Java frames before it, if there are any.
WALK_INLINE bool read_wrapper_anchor(const struct walk_env *env)
{
	const struct hotspot_config *config = &env->tables->runtime.hotspot;
	struct hotspot_walk *java = &env->walk->java;
	__u64 fp = env->walk->registers.fp, wrapper = 0;
	if (!walk_stack_word(env, fp + config->call_wrapper_slot, &wrapper) ||
	    wrapper - fp > MAX_STUB_FRAME_BYTES)
		return false;
	__u64 anchor = wrapper + config->anchor.in_call_wrapper;
	if (!walk_stack_word(env, anchor + config->anchor.sp, &java->anchor.sp))
		return false;
	walk_stack_word(env, anchor + config->anchor.pc, &java->anchor.pc);
	walk_stack_word(env, anchor + config->anchor.fp, &java->anchor.fp);
	java->past_first = !java->anchor.sp;
	if (java->anchor.sp > fp || java->past_first)
		return true;
	java->anchor.sp = 0;
	return false;
}

// A virtual thread gets its frames back a few at a time. Below the frames that are on the stack, a
// stub stands for the rest, and then comes the carrier's ContinuationEntry, in the frame of
// enterSpecial.
WALK_INLINE bool continuation_step(const struct walk_env *env)
{
	struct hotspot_walk *java = &env->walk->java;
	__u64 entry = java->continuation;
	java->continuation = 0;
	if (!entry)
		return false;
	return !walk_push(env, 0, RAW_TAG(RAW_GAP, GAP_HEAP)) ||
	       sized_step(env, entry + env->tables->runtime.hotspot.continuation_entry_size + 16,
			  true);
}
