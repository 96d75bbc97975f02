// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The kernel's types, with only the members that our programs use. libbpf finds each member's real
// offset in the running kernel's BTF, so order and gaps mean nothing here.
#pragma once

#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>

#ifdef __TARGET_ARCH_arm64
#include "vmlinux/arm64.h"
#else
#include "vmlinux/x86.h"
#endif

#define PF_EXITING 0x4
#define PF_KTHREAD 0x200000
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_NOLOAD 0x400
#define MAX_PID_NS_LEVEL 32

// The context of a perf program, whose layout is fixed.
struct bpf_perf_event_data {
	struct interrupt_registers regs;
	__u64 sample_period;
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct mm_struct {
	unsigned long start_code;
	unsigned long start_stack;
};

typedef struct {
	int counter;
} atomic_t;

struct signal_struct {
	atomic_t live;
};

struct hrtimer {
	__s64 _softexpires;
};

// Only a kernel with CONFIG_CFS_BANDWIDTH has the members of the next three.
struct cfs_bandwidth {
	__s64 period;
	__u64 quota;
	struct hrtimer period_timer;
};

struct task_group {
	struct task_group *parent;
	struct cfs_bandwidth cfs_bandwidth;
};

struct cfs_rq {
	int throttle_count;
};

struct sched_entity {
	__u64 sum_exec_runtime;
	struct cfs_rq *cfs_rq;
};

struct task_struct {
	unsigned int __state;
	void *stack;
	unsigned int flags;
	struct sched_entity se;
	struct task_group *sched_task_group;
	bool throttled; // only on kernels that throttle each task by itself
	struct mm_struct *mm;
	int pid;
	int tgid;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	__u64 start_time;
	__u64 self_exec_id;
	unsigned int in_execve : 1;
	char comm[16];
	struct signal_struct *signal;
	struct files_struct *files;
	struct fs_struct *fs;
	struct thread_struct thread;
	struct bpf_local_storage *bpf_storage;
};

struct seq_file;

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

struct task_struct___before_5_14 {
	long state;
};

// Only kernels for several CPUs have this.
struct task_struct___smp {
	int on_cpu;
};

#pragma clang attribute pop
