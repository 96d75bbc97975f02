// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Holds the programs that only a kernel without task storage or bpf_task_pt_regs needs.
// user/capture/kernel/compat.c loads them on such a kernel.

#include "bpf/thread.h"

// This is when the kernel would free a task's storage. No other task can have its address yet.
SEC("tp_btf/sched_process_free")
int BPF_PROG(on_task_free, struct task_struct *task)
{
	task_value_remove(&threads, task);
	return 0;
}

// Every task has its user registers at the same place in its kernel stack, and that place depends
// on how the kernel was built. The loader attaches this for the length of one system call.
SEC("raw_tp/sys_enter")
int find_registers(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	control.registers_offset = ctx->args[0] - (__u64)PROBED(task->stack);
	return 0;
}
