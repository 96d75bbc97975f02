// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Holds the x86-64 part of the HotSpot step. Above all, it finds out how much of a frame has been
// built when a sample interrupts it. The JVM has no table for that, so this looks at the
// instructions around the pc.
#pragma once

#include "bpf/unwind/machine.h"

// Slots of an interpreted frame, from its frame pointer.
#define INTERPRETER_SENDER_SP (-8)
#define INTERPRETER_METHOD (-24)
// How far below an interpreted frame its caller's sp can be.
#define SENDER_SP_SLACK 0

// The interpreter's registers.
#define METHOD_REGISTER(registers) ((registers)->rbx)
#define BCP_REGISTER(registers) ((registers)->r13)

#define RULE_NO_FRAME JAVA_RULE(JAVA_SIZED_NO_FP, 8)
#define RULE_ONLY_FP_PUSHED JAVA_RULE(JAVA_SIZED, 16)

#define PUSH_RBP 0x55
#define POP_RBP 0x5d
#define LEAVE 0xc9
#define RET 0xc3

// The bytes around a pc. Patterns are little-endian, so they read from right to left.
struct code_window {
	__u64 before, at;
};

WALK_INLINE struct code_window code_around(const struct walk_env *env, __u64 pc)
{
	struct code_window code = {0};
	walk_read(env, &code, sizeof(code), pc - 8);
	return code;
}

WALK_INLINE bool code_is(struct code_window code, int length, __u64 pattern)
{
	return (code.at & ~0ULL >> (64 - 8 * length)) == pattern;
}

WALK_INLINE __u8 byte_before(struct code_window code)
{
	return code.before >> 56;
}

WALK_INLINE __u8 byte_at(struct code_window code, int index)
{
	return code.at >> 8 * index;
}

// A poll for safepoints or exceptions comes between the removal of the frame and the return.
WALK_INLINE bool is_returning(struct code_window code)
{
	if (byte_at(code, 0) == RET || code_is(code, 4, 0xc3028541)) // test [r10], eax; ret
		return true;
	if (byte_at(code, 6) == RET) // after test [rip+n], eax or a conditional jump
		return code_is(code, 2, 0x0585) || (code.at & 0xf0ff) == 0x800f;
	if (byte_before(code) == LEAVE)
		return (code.at & 0xfffdff) == 0x7f8149;		      // cmp [r15+n], 0
	return byte_before(code) == POP_RBP && (code_is(code, 2, 0x3b49) ||   // cmp rsp, [r15+n]
						code_is(code, 3, 0x978b4d) || // mov r10, [r15+n]
						code_is(code, 2, 0xba49) ||   // mov r10, n
						byte_at(code, 0) == 0xe9);    // jmp, to throw on
}

// A prologue is an optional stack bang, and then `push rbp; sub rsp, n` or `sub rsp, n; mov
// [rsp+n], rbp`.
WALK_INLINE __u64 prologue_rule(struct code_window code, __u64 frame_bytes)
{
	if (code_is(code, 3, 0x248489) || byte_at(code, 0) == PUSH_RBP)
		return RULE_NO_FRAME;
	if (byte_before(code) == PUSH_RBP || (code.at & 0xfffdff) == 0xec8148)
		return RULE_ONLY_FP_PUSHED;
	if (code_is(code, 4, 0x246c8948) || code_is(code, 4, 0x24ac8948))
		return JAVA_RULE(JAVA_SIZED_NO_FP, frame_bytes);
	return JAVA_RULE(JAVA_SIZED, frame_bytes);
}

// The pc must be past the verified entry.
WALK_INLINE __u64 compiled_leaf_rule(struct code_window code, bool in_prologue, __u64 frame_bytes)
{
	if (in_prologue)
		return prologue_rule(code, frame_bytes);
	if (is_returning(code))
		return RULE_NO_FRAME;
	return byte_at(code, 0) == POP_RBP ? RULE_ONLY_FP_PUSHED
					   : JAVA_RULE(JAVA_SIZED, frame_bytes);
}

// C1 passes two arguments to its subtype check on the stack, and pops them after the call.
WALK_INLINE __u64 bytes_pushed_for_call(struct code_window code)
{
	__u64 second = code.at >> (byte_at(code, 0) == 0x41 ? 16 : 8);
	bool first_pops = (code.at & 0xf8) == 0x58 || (code.at & 0xf8ff) == 0x5841;
	return first_pops && ((second & 0xf8) == 0x58 || (second & 0xf8ff) == 0x5841) ? 16 : 0;
}

// An adapter calls the JVM to patch its caller. Before that, it aligns the stack and pushes the
// flags, the registers and the FPU's state. The `fxrstor [rsp]; add rsp, n` after the call gives
// the size of that state.
WALK_INLINE __u64 adapter_call_rule(const struct walk_env *env, struct code_window code)
{
	const __u64 vzeroupper = 0x77f8c5, pushed_bytes = 160;
	__u64 restore = env->walk->registers.pc + (code_is(code, 3, vzeroupper) ? 3 : 0);
	struct code_window next = code_around(env, restore + 8);
	if (next.before != 0xc48148240cae0f48)
		return JAVA_STUB;
	return JAVA_RULE(JAVA_SIZED_NO_FP, (__u32)next.at + pushed_bytes);
}

// `otherwise` is the rule for the stub's body.
WALK_INLINE __u64 stub_leaf_rule(struct code_window code, __u64 otherwise)
{
	if (byte_at(code, 0) == RET || code_is(code, 4, 0xec8b4855)) // push rbp; mov rbp, rsp
		return RULE_NO_FRAME;
	if (code_is(code, 3, 0xec8b48) && byte_before(code) == PUSH_RBP)
		return RULE_ONLY_FP_PUSHED;
	return code_is(code, 2, RET << 8 | POP_RBP) ? RULE_ONLY_FP_PUSHED : otherwise;
}

WALK_INLINE __u64 adapter_leaf_rule(__attribute__((unused)) struct code_window code, bool is_c2i)
{
	return is_c2i ? JAVA_ADAPTER : JAVA_ENTERING;
}

// The interpreter returns by `leave; pop r13; mov rsp, rbx; jmp r13` or `...; push r13; ret`.
// A leaving rule's `bytes` is 8 while the return address is on the stack.
WALK_INLINE __u64 interpreter_leaf_rule(struct code_window code)
{
	if (code_is(code, 5, 0xe38b485d41))
		return JAVA_RULE(JAVA_LEAVING, 8);
	if (code_is(code, 3, 0xe38b48) && code.before >> 48 == 0x5d41)
		return JAVA_RULE(JAVA_LEAVING, 0);
	return JAVA_RULE(JAVA_INTERPRETED, 0);
}

// Returns the caller's sp while a method is being entered.
WALK_INLINE __u64 sender_sp_register(const struct walk_env *env)
{
	return env->walk->registers.r13;
}

// On x86-64, search_step finds the return address of a stub without a frame.
WALK_INLINE bool stub_is_frameless(__attribute__((unused)) const struct walk_env *env)
{
	return false;
}

// The registers show whether an interpreted method is in the last part of its return. That part is
// long from JDK 21 on.
WALK_INLINE bool has_left_frame(const struct walk_env *env)
{
	const struct walk_registers *registers = &env->walk->registers;
	return registers->rbx - registers->sp <= 8 && is_generated(env, registers->r13);
}

WALK_INLINE void leaving_step(const struct walk_env *env, __u64 rule)
{
	const struct walk_registers *registers = &env->walk->registers;
	__u64 pc = registers->r13;
	if (JAVA_BYTES(rule))
		walk_stack_word(env, registers->sp, &pc);
	walk_return_to(env, pc, registers->rbx, registers->fp);
}

// While arguments and locals are put in place, the return address moves between the top of the
// stack and rax. The last thing to happen is `push rbp; mov rbp, rsp; push r13; push 0`.
WALK_INLINE void entering_step(const struct walk_env *env, __u64 caller_sp)
{
	const struct walk_registers *registers = &env->walk->registers;
	__u64 sp = registers->sp, fp = registers->fp, top = 0, pc = 0;
	// Around the call of adapter_call_rule, r13 points to the return address.
	if (registers->r13 % 16 == 8 && registers->r13 - sp < STACK_PAGE &&
	    walk_stack_word(env, registers->r13, &pc) && is_generated(env, pc)) {
		walk_return_to(env, pc, registers->r13 + 8, fp);
		return;
	}
	pc = 0;
	bool has_record = fp - sp <= 16;
	walk_stack_word(env, has_record ? fp : sp, &top);
	if (has_record || top == fp)
		walk_stack_word(env, (has_record ? fp : sp) + 8, &pc);
	if (is_generated(env, pc))
		fp = top;
	else
		pc = is_generated(env, top) ? top : registers->rax;
	walk_return_to(env, pc, caller_sp, fp);
}
