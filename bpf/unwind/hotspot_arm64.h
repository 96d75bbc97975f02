// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Holds the arm64 part of the HotSpot step, as hotspot_x86.h does for x86-64. A call leaves its
// return address in the link register, and code saves that together with the frame pointer or not
// at all.
#pragma once

#include "bpf/unwind/machine.h"

// Slots of an interpreted frame, from its frame pointer.
#define INTERPRETER_SENDER_SP (-8)
#define INTERPRETER_METHOD (-24)
// An interpreted caller keeps sp below its whole operand stack, and the callee's frame takes what
// is unused of that. So the caller's sp can be this far below the frame.
#define SENDER_SP_SLACK (32 << 10)

// The interpreter's registers.
#define METHOD_REGISTER(registers) ((registers)->x12)
#define BCP_REGISTER(registers) ((registers)->x22)

#define RULE_NO_FRAME JAVA_RULE(JAVA_SIZED_NO_FP, 0)
#define RULE_ONLY_FP_PUSHED JAVA_RULE(JAVA_SIZED, 16)

#define PUSH_RECORD 0xa9bf7bfd // stp x29, x30, [sp, -16]!
#define POP_RECORD 0xa8c17bfd  // ldp x29, x30, [sp], 16
#define MOV_FP_SP 0x910003fd
#define RET 0xd65f03c0
// These have an operand, which the mask leaves out.
#define IS_STORE_RECORD(word) (((word)&0xffc07fff) == 0xa9007bfd) // stp x29, x30, [sp, n]
#define IS_LOAD_RECORD(word) (((word)&0xffc07fff) == 0xa9407bfd)  // ldp x29, x30, [sp, n]
#define IS_SUB_SP(word) (((word)&0xff8003ff) == 0xd10003ff || ((word)&0xffe0ffff) == 0xcb2063ff)
#define IS_ADD_SP(word) (((word)&0xff8003ff) == 0x910003ff)
#define IS_JUMP(word) ((word) >> 26 == 5 || ((word)&0xffbffc1f) == 0xd61f0000) // b, br, ret

#define INSTRUCTIONS_BEFORE 15
// Stubs call their own parts within this distance.
#define NEARBY_STUB_BYTES (64 << 10)

// The instructions up to a pc.
struct code_window {
	const __u32 *words;
};

WALK_INLINE struct code_window code_around(const struct walk_env *env, __u64 pc)
{
	__u32 *words = env->walk->java.instructions;
	_Static_assert(sizeof(env->walk->java.instructions) == 4 * (INSTRUCTIONS_BEFORE + 1), "");
	// The interpreter and each blob have a header, so only the JVM's very first code is cut
	// off.
	if (!walk_read(env, words, 4 * (INSTRUCTIONS_BEFORE + 1), pc - 4 * INSTRUCTIONS_BEFORE))
		__builtin_memset(words, 0, 4 * (INSTRUCTIONS_BEFORE + 1));
	return (struct code_window){words};
}

// Returns the instruction that lies `back` places before the pc. The instruction at the pc has not
// run yet.
WALK_INLINE __u32 instruction(struct code_window code, int back)
{
	return code.words[INSTRUCTIONS_BEFORE - back];
}

// After a stack bang comes `sub sp, sp, frame; stp x29, x30, [sp, n]`. Large frames and native
// wrappers push the record first.
WALK_INLINE __u64 prologue_rule(struct code_window code, __u64 frame_bytes)
{
	if (IS_STORE_RECORD(instruction(code, 0)))
		return JAVA_RULE(JAVA_SIZED_NO_FP, frame_bytes);
	for (int back = 1; back <= INSTRUCTIONS_BEFORE; back++) {
		if (IS_SUB_SP(instruction(code, back)))
			return JAVA_RULE(JAVA_SIZED, frame_bytes);
		if (instruction(code, back) == PUSH_RECORD)
			return RULE_ONLY_FP_PUSHED;
	}
	return RULE_NO_FRAME;
}

// A poll for safepoints or exceptions comes between the removal of the frame and the return.
WALK_INLINE bool is_returning(struct code_window code)
{
	for (int back = 1; back <= 5 && !IS_JUMP(instruction(code, back)); back++)
		if (instruction(code, back) == POP_RECORD ||
		    (IS_ADD_SP(instruction(code, back)) &&
		     IS_LOAD_RECORD(instruction(code, back + 1))))
			return true;
	return instruction(code, 0) == RET;
}

// Calls of the runtime, and C1's calls of its subtype check, push a pair of words and pop it at
// once.
WALK_INLINE __u64 bytes_pushed_for_call(struct code_window code)
{
	__u32 next = instruction(code, 0);
	return next == 0x910043ff /* add sp, sp, 16 */ ||
			       (next & 0xffff83e0) == 0xa8c103e0 /* ldp x, y, [sp], 16 */
		       ? 16
		       : 0;
}

// The pc must be past the verified entry.
WALK_INLINE __u64 compiled_leaf_rule(struct code_window code, bool in_prologue, __u64 frame_bytes)
{
	if (in_prologue)
		return prologue_rule(code, frame_bytes);
	if (is_returning(code))
		return RULE_NO_FRAME;
	if (instruction(code, 0) == POP_RECORD)
		return RULE_ONLY_FP_PUSHED;
	bool after_call = is_call(instruction(code, 1));
	return JAVA_RULE(JAVA_SIZED, frame_bytes + (after_call ? bytes_pushed_for_call(code) : 0));
}

// `otherwise` is the rule for the stub's body.
WALK_INLINE __u64 stub_leaf_rule(struct code_window code, __u64 otherwise)
{
	__u32 next = instruction(code, 0);
	if (next == PUSH_RECORD || is_returning(code))
		return RULE_NO_FRAME;
	return next == MOV_FP_SP || next == POP_RECORD ? RULE_ONLY_FP_PUSHED : otherwise;
}

// An adapter hands on the caller's sp in a register before it makes room for the arguments.
WALK_INLINE __u64 adapter_leaf_rule(struct code_window code, __attribute__((unused)) bool is_c2i)
{
	for (int back = 1; back <= INSTRUCTIONS_BEFORE && !IS_JUMP(instruction(code, back)); back++)
		if (IS_SUB_SP(instruction(code, back)))
			return JAVA_ENTERING;
	return RULE_NO_FRAME;
}

// An adapter makes a frame record before it calls the JVM.
WALK_INLINE __u64 adapter_call_rule(__attribute__((unused)) const struct walk_env *env,
				    __attribute__((unused)) struct code_window code)
{
	return JAVA_STUB | JAVA_AFTER_CALL;
}

// The interpreter returns by popping its record, setting sp from x20, and `ret`.
WALK_INLINE __u64 interpreter_leaf_rule(struct code_window code)
{
	__u32 next = instruction(code, 0);
	if (next == 0x927cee9f /* and sp, x20, -16 */ || next == 0x9100029f /* mov sp, x20 */)
		return instruction(code, 1) == POP_RECORD ? JAVA_LEAVING : JAVA_INTERPRETED;
	return next == RET && instruction(code, 2) == POP_RECORD ? RULE_NO_FRAME : JAVA_INTERPRETED;
}

// Returns the caller's sp while a method is being entered. JDKs with virtual threads use another
// register for it.
WALK_INLINE __u64 sender_sp_register(const struct walk_env *env)
{
	const struct walk_registers *registers = &env->walk->registers;
	return env->tables->runtime.hotspot.continuation_entry_size ? registers->x19
								    : registers->x13;
}

// Many stubs make no frame. A stub with a frame has saved the link register there, or has since
// overwritten the register with an address in its own code.
WALK_INLINE bool stub_is_frameless(const struct walk_env *env)
{
	const struct walk_registers *registers = &env->walk->registers;
	const struct address_range *interpreter = &env->tables->runtime.hotspot.interpreter;
	__u64 link = registers->link, saved = 0;
	if (!env->walk->interrupted || !is_generated(env, link) || registers->fp == registers->sp)
		return false;
	if (link - interpreter->start >= interpreter->size &&
	    link - registers->pc + NEARBY_STUB_BYTES < 2 * NEARBY_STUB_BYTES)
		return false;
	return registers->fp - registers->sp >= STACK_PAGE ||
	       !walk_stack_word(env, registers->fp + 8, &saved) || saved != link;
}

// interpreter_leaf_rule covers all of a return.
WALK_INLINE bool has_left_frame(__attribute__((unused)) const struct walk_env *env)
{
	return false;
}

WALK_INLINE void leaving_step(const struct walk_env *env, __attribute__((unused)) __u64 rule)
{
	const struct walk_registers *registers = &env->walk->registers;
	walk_return_to(env, registers->link, registers->x20 & ~15ULL, registers->fp);
}

// The frame pointer is the caller's until the new frame is all but whole.
WALK_INLINE void entering_step(const struct walk_env *env, __u64 caller_sp)
{
	const struct walk_registers *registers = &env->walk->registers;
	__u64 fp = registers->fp, pc = registers->link, sender_sp = 0, method = 0;
	if (fp - registers->sp < SENDER_SP_SLACK &&
	    walk_stack_word(env, fp + INTERPRETER_METHOD, &method) &&
	    walk_stack_word(env, fp + INTERPRETER_SENDER_SP, &sender_sp) &&
	    sender_sp == caller_sp && method == METHOD_REGISTER(registers)) {
		walk_stack_word(env, fp + 8, &pc);
		walk_stack_word(env, fp, &fp);
	}
	walk_return_to(env, pc, caller_sp, fp);
}
