// SPDX-License-Identifier: MIT OR GPL-2.0-only
// A task's user registers, as the kernel saved them when the task entered it.
#pragma once

#include "bpf/thread.h"

INLINE __u64 thread_pointer_of(const struct task_struct *task)
{
#ifdef ARCH_ARM64
	return task->thread.uw.tp_value;
#else
	return task->thread.fsbase;
#endif
}

// False for a 32-bit task.
INLINE bool registers_read(struct walk_start *start, struct task_struct *task)
{
	struct walk_registers *to = &start->registers;
	start->thread_pointer = thread_pointer_of(task);
#ifdef ARCH_ARM64
	const struct user_pt_regs *from = (void *)bpf_task_pt_regs(task);
	*to = (struct walk_registers){
		.pc = from->pc,
		.sp = from->sp,
		.fp = from->regs[29],
		.link = from->regs[30],
		.x12 = from->regs[12],
		.x13 = from->regs[13],
		.x19 = from->regs[19],
		.x20 = from->regs[20],
		.x22 = from->regs[22],
	};
	return !(from->pstate & PSR_MODE32_BIT);
#else
	const struct pt_regs *from = (void *)bpf_task_pt_regs(task);
	*to = (struct walk_registers){
		.pc = from->ip,
		.sp = from->sp,
		.fp = from->bp,
		.link = from->di,
		.rax = from->ax,
		.rbx = from->bx,
		.r13 = from->r13,
		.r15 = from->r15,
	};
	// The member is 16 bits wide since Linux 6.9.
	return *(const __u16 *)&from->cs == USER_CODE_SEGMENT_64;
#endif
}

// Returns how a walk from here would begin: WALK_RUNNING, WALK_FOREIGN_CODE, or WALK_COMPLETE if
// there is no user stack, as in a kernel thread, or in the middle of an exec or an exit.
INLINE enum walk_status walk_start_fill(struct walk_start *start, const struct thread *thread,
					struct task_struct *task)
{
	struct mm_struct *mm = task->mm;
	if (thread->newborn || task->flags & (PF_KTHREAD | PF_EXITING) || !mm->start_code)
		return WALK_COMPLETE;
	start->first_sp = mm->start_stack;
	start->inner_tid = thread->inner_tid;
	bool native = registers_read(start, task);
	return !start->registers.pc ? WALK_COMPLETE : native ? WALK_RUNNING : WALK_FOREIGN_CODE;
}
