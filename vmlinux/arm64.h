// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The kernel's arm64 types. See vmlinux/kernel.h.
#pragma once

#include <linux/types.h>

// The layout is part of the kernel's user interface. The kernel's `struct pt_regs` starts with it.
struct user_pt_regs {
	__u64 regs[31];
	__u64 sp, pc, pstate;
};

// The start of the kernel's `struct pt_regs`.
struct syscall_registers {
	struct user_pt_regs user;
	__u64 orig_x0;
	__s32 syscallno;
};

struct interrupt_registers {
	__u64 general[32];
	__u64 pc;
	__u64 pstate;
};

#define PSR_MODE32_BIT 0x10

struct thread_struct {
	struct {
		unsigned long tp_value;
	} __attribute__((preserve_access_index)) uw;
} __attribute__((preserve_access_index));
