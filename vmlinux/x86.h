// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The kernel's x86-64 types. See vmlinux/kernel.h.
#pragma once

#include <linux/types.h>

// The layout is part of the kernel's user interface.
struct pt_regs {
	unsigned long r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di, orig_ax;
	unsigned long ip, cs, flags, sp, ss;
};

struct interrupt_registers {
	__u64 general[16];
	__u64 pc;
	__u64 rest[4];
};

#define USER_CODE_SEGMENT_64 0x33

struct thread_struct {
	unsigned long fsbase;
} __attribute__((preserve_access_index));
