// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Defines the settings that control the BPF programs, and the counters that the programs keep.
// Throughout bpf/, "the loader" is Smolder's user-space side, in user/capture/. The loader shares
// this memory with BPF, and uses it on the capture thread.
#pragma once

#include "bpf/abi/features.h"
#include "bpf/abi/held.h"
#include "bpf/abi/messages.h"

// Which waits get the stack of the thread that ended them. Each value includes those before it.
enum waker_scope {
	WAKERS_NONE,
	// A lock's holder is in the same process, so these two leave out all other wakers.
	WAKERS_IN_REQUESTS,
	WAKERS_IN_PROCESS,
	WAKERS_ALL,
};

// The loader sets these before the programs load, and they never change.
struct settings {
	__u32 pid_namespace; // the loader's, by inode number
	__u32 cpus;	     // the number of online CPUs
	__u32 max_depth;
	__u32 follow_all;
	__u32 time_all;	     // keep timelines for every followed thread
	__u32 running_event; // the event that samples running time, or MAX_EVENTS
	__u32 wakers;	     // enum waker_scope
	__u32 finds_pauses;
	__u32 context_parts;	 // enum context_part
	__u32 spares_idle_waits; // see bpf/idle.h
	__u64 wait_interval_ns;
	__u32 awaited_pid;	   // a process to follow from its exec on
	__u32 uses_self_interrupt; // see user/capture/kernel/resume.h
	__u32 finds_requests;
	__u32 finds_leaks; // of native memory
	__u64 ring_bytes;
	__u32 lacks; // enum kernel_feature
};

// Each CPU has two scratch spaces, because one program can interrupt another. If both are busy, a
// program uses those of the next CPU.
#define SCRATCH_PER_CPU 2

// What the `adopt` iterator does to a process: the values of the map `target_changes`.
enum target_change {
	TARGET_FOLLOW = 1,
	TARGET_TIME = 2, // keep timelines for its threads
	TARGET_RELEASE = 4,
};

#define MAX_TARGET_CHANGES 1024
#define TIMED_SLOTS 4096
#define THREAD_SLOTS 4096
#define KNOWN_STACK_BITS 16
#define SLOW_REQUEST_SLOTS 1024
#define IDLE_STACK_SLOTS 1024
#define IDLE_STACK_SLOT(id) ((id) >> 2 & (IDLE_STACK_SLOTS - 1))

struct event_losses {
	__u64 count;
	__u64 weight;
};

// These members change while the programs run.
struct control {
	// Time outside these two does not count.
	__u64 start_ns, stop_ns;
	// The task iterators report the threads as of this time, and `scan_open_waits` lists the
	// waits that began before it.
	__u64 edge_ns;
	// This is part of every stack id, so changing it makes BPF send every stack again.
	__u64 epoch;
	// While this is set, the loader seldom reads the ring buffer, so BPF wakes it for each new
	// stack.
	__u64 loader_polls_slowly;
	// The process `awaited_pid` has called exec. After that, an unrelated process can reuse the
	// pid.
	__u64 awaited_came;
	// Some process has had an entry in the map `contexts`.
	__u64 has_contexts;
	// For --max-cpu, the samples of waits and probes are fewer by a factor of 1 << slowdown.
	__u64 slowdown;
	// Each process's budget for walks of waits.
	__u64 walks_per_second;
	// On a kernel without bpf_task_pt_regs, this is the offset of the user registers in a
	// kernel stack.
	__u64 registers_offset;

	struct event_losses losses[MAX_EVENTS + 1]; // by event, EVENT_WAIT included
	__u64 scratch_busy;   // how many of the lost samples found no scratch space
	__u64 threads_missed; // for lack of memory
	struct held_counters held;

	// The index is the kernel's process id, modulo the size. An entry is set once any process
	// with that index has been timed, which means that its waits are recorded. An agent follows
	// every task but times few, and this saves the other tasks three cache misses at each
	// context switch.
	__u8 may_be_timed[TIMED_SLOTS];
	// The kernel's id of the task in each of the `thread_slots`, or 0. The ids are kept
	// separate from the slots so that they stay in every CPU's cache.
	__u32 slot_owners[THREAD_SLOTS];

	__u64 requests_lost, requests_overlapping;
	// The loader's estimate of the duration from which a request is slow. The index is a hash
	// of the endpoint.
	__u32 slow_request_us[SLOW_REQUEST_SLOTS];
	// The ids of user stacks that the loader has found to be idle waits.
	__u64 idle_stacks[IDLE_STACK_SLOTS];
};
