// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Reads the user registers that were saved when a task entered the kernel. Every stack walk starts
// from them.
#pragma once

#include "bpf/thread.h"

INLINE __u64 thread_pointer_of(const struct task_struct *task)
{
#ifdef ARCH_ARM64
	return TASK_READ(task->thread.uw.tp_value);
#else
	return TASK_READ(task->thread.fsbase);
#endif
}

// Returns false for a 32-bit task.
INLINE bool registers_read(struct walk_start *start, struct task_struct *task)
{
	struct walk_registers *to = &start->registers;
	start->thread_pointer = thread_pointer_of(task);
#ifdef ARCH_ARM64
	const struct user_pt_regs *from = saved_registers_of(task);
	*to = (struct walk_registers){
		.pc = REGISTER_READ(from->pc),
		.sp = REGISTER_READ(from->sp),
		.fp = REGISTER_READ(from->regs[29]),
		.link = REGISTER_READ(from->regs[30]),
		.x12 = REGISTER_READ(from->regs[12]),
		.x13 = REGISTER_READ(from->regs[13]),
		.x19 = REGISTER_READ(from->regs[19]),
		.x20 = REGISTER_READ(from->regs[20]),
		.x22 = REGISTER_READ(from->regs[22]),
	};
	return !(REGISTER_READ(from->pstate) & PSR_MODE32_BIT);
#else
	const struct pt_regs *from = saved_registers_of(task);
	*to = (struct walk_registers){
		.pc = REGISTER_READ(from->ip),
		.sp = REGISTER_READ(from->sp),
		.fp = REGISTER_READ(from->bp),
		.link = REGISTER_READ(from->di),
		.rax = REGISTER_READ(from->ax),
		.rbx = REGISTER_READ(from->bx),
		.r13 = REGISTER_READ(from->r13),
		.r15 = REGISTER_READ(from->r15),
	};
	// The member is 16 bits wide since Linux 6.9.
	return REGISTER_READ(*(const __u16 *)&from->cs) == USER_CODE_SEGMENT_64;
#endif
}

// An exec sets up the new program's memory first, and replaces the old program's registers last.
INLINE bool is_between_programs(const struct thread *thread, struct task_struct *task)
{
	return thread->exec_id != TASK_READ(task->self_exec_id) &&
	       BPF_CORE_READ_BITFIELD_PROBED(task, in_execve);
}

// Returns how a walk from here would begin: WALK_RUNNING, WALK_FOREIGN_CODE, or WALK_COMPLETE if
// there is no user stack, as in a kernel thread, or in the middle of an exec or an exit.
INLINE enum walk_status walk_start_fill(struct walk_start *start, const struct thread *thread,
					struct task_struct *task)
{
	struct mm_struct *mm = TASK_READ(task->mm);
	if (thread->newborn || TASK_READ(task->flags) & (PF_KTHREAD | PF_EXITING) ||
	    !TASK_READ(mm->start_code) || is_between_programs(thread, task))
		return WALK_COMPLETE;
	start->first_sp = TASK_READ(mm->start_stack);
	start->inner_tid = thread->inner_tid;
	bool native = registers_read(start, task);
	return !start->registers.pc ? WALK_COMPLETE : native ? WALK_RUNNING : WALK_FOREIGN_CODE;
}
