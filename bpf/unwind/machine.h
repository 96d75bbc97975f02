// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Holds the parts of the native step that differ between x86-64 and arm64.
#pragma once

#include "bpf/unwind/state.h"

#ifdef ARCH_ARM64

// Where the kernel saves the registers for a signal handler, from the trampoline's sp.
#define SIGNAL_GENERAL(number) (312 + 8 * (number))
#define SIGNAL_FP SIGNAL_GENERAL(29)
#define SIGNAL_LINK SIGNAL_GENERAL(30)
#define SIGNAL_SP SIGNAL_GENERAL(31)
#define SIGNAL_PC SIGNAL_GENERAL(32)

#define RULE_SLOT(rule) ((rule) >> 5 & RULE_MAX_SLOT)
#define RULE_RBX_SLOT(rule) 0

// The number of bytes that a call pushes.
#define CALL_BYTES 0
// The rule at a function's first instruction.
#define RULE_AT_ENTRY RULE_PACK(RULE_SP, RETURN_IN_REGISTER, 0, 0)

// Returns false once the function has made a frame record.
WALK_INLINE bool machine_return_at_entry(const struct walk_env *env, __u64 *address)
{
	const struct walk_registers *registers = &env->walk->registers;
	__u64 saved = 0;
	*address = registers->link & ((1ULL << 48) - 1);
	return registers->fp - registers->sp >= STACK_PAGE ||
	       !walk_stack_word(env, registers->fp + 8, &saved) || saved != registers->link;
}

// The vDSO has no unwind data, not even for the return from a signal handler.
WALK_INLINE bool machine_is_signal_return(const struct walk_env *env)
{
	__u64 code = 0;
	return walk_read(env, &code, sizeof(code), env->walk->registers.pc) &&
	       code == 0xd4000001d2801168; // mov x8, __NR_rt_sigreturn; svc 0
}

WALK_INLINE bool is_call(__u32 instruction)
{
	return instruction >> 26 == 0x25 /* bl */ || instruction >> 10 == 0x358fc0 /* blr */;
}

WALK_INLINE bool machine_follows_call(const struct walk_env *env, __u64 address)
{
	__u32 instruction = 0;
	return walk_read(env, &instruction, sizeof(instruction), address - 4) &&
	       is_call(instruction);
}

#else

#define SIGNAL_GENERAL(number) (40 + 8 * (number))
#define SIGNAL_LINK SIGNAL_GENERAL(8)
#define SIGNAL_FP SIGNAL_GENERAL(10)
#define SIGNAL_SP SIGNAL_GENERAL(15)
#define SIGNAL_PC SIGNAL_GENERAL(16)

#define RULE_SLOT(rule) ((rule) >> 5 & RULE_MAX_X86_SLOT)
#define RULE_RBX_SLOT(rule) ((rule) >> 12 & RULE_MAX_RBX_SLOT)

#define CALL_BYTES 8
#define RULE_AT_ENTRY RULE_PACK(RULE_SP, RETURN_BELOW_CFA, 0, 1)

WALK_INLINE bool machine_return_at_entry(const struct walk_env *env, __u64 *address)
{
	return walk_stack_word(env, env->walk->registers.sp, address);
}

// On x86-64, libc describes the return from a signal handler in its unwind data.
WALK_INLINE bool machine_is_signal_return(__attribute__((unused)) const struct walk_env *env)
{
	return false;
}

// Returns whether the `length` bytes at the top of `code` can be `call r/m64`.
WALK_INLINE bool is_indirect_call(__u64 code, int length)
{
	return (code >> 8 * (8 - length) & 0x38ff) == 0x10ff;
}

WALK_INLINE bool machine_follows_call(const struct walk_env *env, __u64 address)
{
	__u64 code = 0;
	return walk_read(env, &code, sizeof(code), address - 8) &&
	       ((code >> 24 & 0xff) == 0xe8 || is_indirect_call(code, 2) ||
		is_indirect_call(code, 3) || is_indirect_call(code, 4) ||
		is_indirect_call(code, 6) || is_indirect_call(code, 7));
}

#endif
