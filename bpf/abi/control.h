// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The settings with which the loader steers the BPF programs, and the counters that they keep for
// it. Both sides share this memory, and the loader uses it on the capture thread.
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

// Fixed before the programs load.
struct settings {
	__u32 pid_namespace; // the loader's, by inode number
	__u32 cpus;	     // that are online
	__u32 max_depth;
	__u32 follow_all;
	__u32 time_all;	     // keep timelines for every followed thread
	__u32 running_event; // whose samples account for running time; MAX_EVENTS for none
	__u32 wakers;	     // enum waker_scope
	__u32 finds_pauses;
	__u32 context_parts;	// enum context_part
	__u32 walks_per_second; // of waits, in each process
	__u64 wait_interval_ns;
	__u32 awaited_pid;	   // is followed from its exec on
	__u32 uses_self_interrupt; // see user/capture/kernel/resume.h
	__u32 finds_requests;
	__u32 finds_leaks; // of native memory
	__u64 ring_bytes;
	__u32 lacks; // enum kernel_feature
};

// Each CPU has two, because one program can interrupt another. The neighbour's are the reserve.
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

struct event_losses {
	__u64 count;
	__u64 weight;
};

// Changes while the programs run.
struct control {
	// Time outside these two does not count.
	__u64 start_ns, stop_ns;
	// The iterators look at this moment, and `scan_open_waits` at waits that began before it.
	__u64 edge_ns;
	// Part of every stack id: changing it has every stack sent again.
	__u64 epoch;
	// The loader seldom looks by itself, so a new stack has to wake it.
	__u64 loader_polls_slowly;
	// After that, `awaited_pid` can be a stranger's.
	__u64 awaited_came;
	// Some process has had an entry in the map `contexts`.
	__u64 has_contexts;
	// For --max-cpu, waits and probes get this power of two fewer samples.
	__u64 slowdown;
	// Without bpf_task_pt_regs: where a kernel stack holds the user registers.
	__u64 registers_offset;

	struct event_losses losses[MAX_EVENTS + 1]; // by event, EVENT_WAIT included
	__u64 scratch_busy;			    // how many of those had no scratch space
	__u64 threads_missed;			    // for lack of memory
	struct held_counters held;

	// By the kernel's process id: set once any process in the slot has been timed. An agent
	// follows every task but times few, and this spares the others three cache misses at each
	// switch.
	__u8 may_be_timed[TIMED_SLOTS];
	// The kernel's id of the task in each of the `thread_slots`, or 0. Apart from the slots,
	// these stay in every CPU's cache.
	__u32 slot_owners[THREAD_SLOTS];

	__u64 requests_lost, requests_overlapping;
	// By a hash of the endpoint: the loader's estimate of how long a slow request takes.
	__u32 slow_request_us[SLOW_REQUEST_SLOTS];
};
