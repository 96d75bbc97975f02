// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Defines the registers from which a stack walk starts, and the raw frames that it yields. The
// unwinder uses these types both in BPF and in user space.
#pragma once

#include "bpf/abi/runtime.h"

#include <linux/types.h>

#if defined(__TARGET_ARCH_arm64) || defined(__aarch64__)
#define ARCH_ARM64 1
#else
#define ARCH_X86_64 1
#endif

struct walk_registers {
	__u64 pc, sp, fp;
#ifdef ARCH_ARM64
	__u64 link; // x30
	__u64 x12, x13, x19, x20, x22;
#else
	__u64 link; // rdi, where vfork keeps its return address
	__u64 rax, rbx, r13, r15;
#endif
};

// All that a walk needs to know about the moment of the sample, besides the stack's bytes.
struct walk_start {
	struct walk_registers registers;
	__u64 thread_pointer;
	__u64 first_sp;	 // the process's first sp; a frame near it has no caller
	__u32 inner_tid; // in the target's own pid namespace
	__u32 unused;
	union runtime_thread runtime;
};

// An address, with a tag that tells its code apart from other code that was or will be there.
struct raw_frame {
	__u64 address;
	__u64 tag; // its kind in the top bits; the rest is up to the kind
};

#define RAW_KIND_SHIFT 60
#define RAW_TAG(kind, value) ((__u64)(kind) << RAW_KIND_SHIFT | (value))
#define RAW_KIND(tag) ((tag) >> RAW_KIND_SHIFT)
#define RAW_VALUE(tag) ((tag) & ((1ULL << RAW_KIND_SHIFT) - 1))

// The address lies in the instruction itself, so a caller's is its return address minus one.
// The value is the id of the mapping, or 0. The other kinds are in hotspot.h and python.h.
#define RAW_NATIVE 0

enum walk_status {
	WALK_RUNNING,
	WALK_COMPLETE,
	WALK_TRUNCATED,
	// The rest are broken stacks.
	WALK_UNKNOWN_CODE, // in no mapping that the tables hold
	WALK_NO_UNWIND_INFO,
	WALK_UNREADABLE_STACK,
	WALK_FOREIGN_CODE, // a 32-bit process
	WALK_RUNTIME_STARTING,
	WALK_BAD_RUNTIME_FRAME,
	WALK_BAD_SIDE_FRAME,
	WALK_STATUS_COUNT
};

#define DEFAULT_DEPTH 2048
#define MAX_DEPTH 16384

// A walked stack. It is laid out as the message that announces a new stack.
struct raw_stack {
	__u32 type;
	__u32 pid;
	__u64 time_ns;
	__u64 image;
	__u64 id;
	__u32 status;
	__u32 depth;
	struct raw_frame frames[]; // leaf first
};
