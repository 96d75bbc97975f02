// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Tells what the system call that a thread has blocked in is waiting for, from the registers that
// the kernel saved when the thread entered it. It works on any task that is still in that call.
#pragma once

#include "bpf/program.h"

#define NO_DESCRIPTOR ((__u32)-1)

struct blocking_call {
	__u32 fd;
	__u64 pollfd_address;	// of the only descriptor that it polls, or 0
	__u64 deadline_address; // of the monotonic time at which its futex wait ends, or 0
};

INLINE bool takes_descriptor(__u32 number)
{
#ifdef ARCH_ARM64
	enum {
		FTRUNCATE = 46,
		FALLOCATE,
		GETDENTS64 = 61,
		READ = 63,
		SENDFILE = 71
	};
	enum {
		FSYNC = 82,
		SYNC_FILE_RANGE = 84,
		CONNECT = 203
	};
	enum {
		SENDTO = 206,
		RECVfrom,
		SENDMSG = 211,
		RECVMSG
	};
	return (number >= READ && number <= SENDFILE) ||
	       (number >= FSYNC && number <= SYNC_FILE_RANGE) || number == SENDTO ||
	       number == RECVfrom || number == SENDMSG || number == RECVMSG || number == CONNECT ||
	       number == FTRUNCATE || number == FALLOCATE || number == GETDENTS64;
#else
	enum {
		WRITE = 1,
		PREAD = 17,
		WRITEV = 20,
		SENDFILE = 40,
		CONNECT = 42
	};
	enum {
		SENDTO = 44,
		RECVMSG = 47,
		FSYNC = 74,
		FDATASYNC,
		FTRUNCATE = 77,
		GETDENTS64 = 217
	};
	enum {
		SYNC_FILE_RANGE = 277,
		FALLOCATE = 285,
		PREADV = 295,
		PWRITEV
	};
	return number <= WRITE || (number >= PREAD && number <= WRITEV) ||
	       (number >= SENDTO && number <= RECVMSG) || number == SENDFILE || number == CONNECT ||
	       number == FSYNC || number == FDATASYNC || number == SYNC_FILE_RANGE ||
	       number == PREADV || number == PWRITEV || number == FTRUNCATE ||
	       number == FALLOCATE || number == GETDENTS64;
#endif
}

// After an interrupt or a page fault, the saved number is -1.
INLINE struct blocking_call blocking_call_read(struct task_struct *task)
{
	enum {
		FUTEX_WAIT_BITSET = 9,
		FUTEX_PRIVATE_FLAG = 128
	};
#ifdef ARCH_ARM64
	enum {
		PPOLL = 73,
		POLL = PPOLL,
		FUTEX = 98
	};
	const struct syscall_registers *saved = saved_registers_of(task);
	__u32 number = REGISTER_READ(saved->user.pstate) & PSR_MODE32_BIT
			       ? -1
			       : REGISTER_READ(saved->syscallno);
	__u64 first = REGISTER_READ(saved->orig_x0), fourth = REGISTER_READ(saved->user.regs[3]);
	__u32 second = REGISTER_READ(saved->user.regs[1]);
#else
	enum {
		POLL = 7,
		FUTEX = 202,
		PPOLL = 271
	};
	const struct pt_regs *saved = saved_registers_of(task);
	__u32 number = REGISTER_READ(*(const __u16 *)&saved->cs) == USER_CODE_SEGMENT_64
			       ? REGISTER_READ(saved->orig_ax)
			       : -1;
	__u64 first = REGISTER_READ(saved->di), fourth = REGISTER_READ(saved->r10);
	__u32 second = REGISTER_READ(saved->si);
#endif
	struct blocking_call call = {.fd = NO_DESCRIPTOR};
	// A kernel thread's registers are zeros, which would look like a read.
	if (TASK_READ(task->flags) & (PF_KTHREAD | PF_EXITING))
		return call;
	if (number == FUTEX)
		call.deadline_address =
			(second & ~FUTEX_PRIVATE_FLAG) == FUTEX_WAIT_BITSET ? fourth : 0;
	else if (number == POLL || number == PPOLL)
		call.pollfd_address = second == 1 ? first : 0;
	else if (takes_descriptor(number))
		call.fd = first;
	return call;
}

// Tells a thread's waits apart without a walk, by the depth of its stack and by the call's first
// argument, which is a futex or a descriptor. One condition variable has two futexes side by side.
INLINE __u64 blocking_call_place(struct task_struct *task)
{
#ifdef ARCH_ARM64
	const struct syscall_registers *saved = saved_registers_of(task);
	__u64 sp = REGISTER_READ(saved->user.sp), first = REGISTER_READ(saved->orig_x0);
#else
	const struct pt_regs *saved = saved_registers_of(task);
	__u64 sp = REGISTER_READ(saved->sp), first = REGISTER_READ(saved->di);
#endif
	return (sp ^ first >> 3 << 32) | 1;
}
