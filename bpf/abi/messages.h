// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Defines the messages that the BPF programs send to the loader, through the ring buffer and the
// task iterators. Both sides include this file, and the loader reads the messages on the capture
// thread.
#pragma once

#include "bpf/abi/pause.h"
#include "bpf/abi/stack.h"

enum message_type {
	MESSAGE_USER_STACK, // struct raw_stack
	MESSAGE_STACK_COPY,
	MESSAGE_SIDE_STACK, // in bpf/abi/side_stack.h
	MESSAGE_KERNEL_STACK,
	MESSAGE_SAMPLE,
	MESSAGE_THREAD_END,  // struct thread_report
	MESSAGE_IMAGE,	     // only a header: a process was adopted, or called exec
	MESSAGE_PROCESS_END, // only a header
	MESSAGE_CGROUP_MOVE, // only a header
	MESSAGE_PAUSE,
	MESSAGE_OPEN_WAIT,
	MESSAGE_THREAD_REPORT,
	MESSAGE_UNMAP,
	MESSAGE_PEER, // in bpf/abi/peer.h
	MESSAGE_VIRTUAL_THREAD,
	MESSAGE_REQUEST_START, // bpf/abi/requests.h has this and the next two
	MESSAGE_REPLY,
	MESSAGE_REQUEST_CONTEXT,
	MESSAGE_REQUEST_END,
};

// Pids and tids are those of the loader's pid namespace, and times are monotonic.
struct message_header {
	__u32 type;
	__u32 pid;
	__u64 time_ns;
	__u64 image; // differs between processes with one pid, and changes at an exec
};

// A user stack's id leaves out the leaf, which changes far more often than its callers, unless the
// id has this bit. No id is 0.
#define STACK_ID_WHOLE 1

#define STACK_COPY_PAGES 8

// A copy of a user stack's bytes. BPF sends it when it lacks the tables to walk the stack, and the
// loader then does the walk.
struct stack_copy {
	struct message_header header;
	__u64 id;
	struct walk_start start;
	__u64 address;
	__u64 was_cut; // the stack is longer than the copy
	__u8 bytes[];
};

#define MAX_KERNEL_DEPTH 127

struct kernel_stack {
	struct message_header header;
	__u64 id;
	__u64 addresses[MAX_KERNEL_DEPTH]; // leaf first; the message ends after the last
};

// Each id is 0 if there is no such stack.
struct stack_ids {
	__u64 user;
	__u64 kernel;
};

// Each moment of a timed thread's life extends exactly one of its timelines, and each sample
// accounts for one interval of a timeline. So the loader can tell which time is attributed, which
// was lost and which has no sample yet, in whatever order the messages reach it.
enum timeline {
	TIMELINE_RUNNING,
	// Waits shorter than the interval, which are sampled in proportion to their length.
	TIMELINE_SHORT_BLOCKED,
	TIMELINE_SHORT_RUNNABLE,
	// Waits at the place where the thread is known to wait for work, which are seldom sampled.
	TIMELINE_IDLE,
	// Waits that get a sample each.
	TIMELINE_LONG_BLOCKED,
	TIMELINE_LONG_RUNNABLE,
	TIMELINE_COUNT
};

struct time_interval {
	__u64 end_ns; // on the timeline
	__u64 length_ns;
	__u64 timeline;
};

// The part of a wait for a CPU in which the quota of the thread's cgroup held it back.
struct throttling {
	__u64 from_ns, until_ns; // both are 0 if there is none
	__u64 quota_millicpus;
};

struct thread_identity {
	__u32 tid;
	__u32 inner_tid;
	char comm[16];
	__u64 timed_since_ns; // when its timelines began, or 0 if it has none
	__u64 request;	      // the id of the request that it serves, or 0
};

#define MAX_EVENTS 16
// A sample from the scheduler has this in place of an event's index.
#define EVENT_WAIT MAX_EVENTS

struct sample_message {
	struct message_header header;
	struct thread_identity thread;
	__u32 event;
	__u16 has_waker;
	__u16 delays_pauses; // the runtime would have to wait for the thread in order to pause
	__u64 weight;
	__u64 klass;  // of the object that the stack ends in, or 0
	__u64 ticket; // of memory that counts only if it is still held at the end, or 0
	struct stack_ids stacks;
	struct raw_frame leaf;
	union runtime_thread runtime;
	// The message ends with this many bytes of a `union runtime_context`, if that was read.
	__u64 context_size;
	__u64 virtual_thread; // the id of the mounted virtual thread, or 0
	// A wait has its blocked and its runnable part here, and a CPU sample its running time.
	struct time_interval intervals[2];
	__u64 runtime_ns; // the kernel's CPU time over the whole running timeline
	// Only the sample of a wait has the remaining members. The thread was blocked until
	// `woken_ns`, and runnable from then on.
	__u64 since_ns, woken_ns;
	struct throttling throttling;
	struct stack_ids waker;
	__u32 waker_tid;     // 0 if the waker is no target
	__u16 switch_missed; // no hook saw the wait end, so it has no stack
	__u16 timed_out;     // it was a futex wait, and its deadline ended it
	__u64 runtime_wait;  // why the runtime says it waits; for HotSpot an enum java_wait
};

// BPF sends this ahead of a sample that accounts for the time of a mounted virtual thread. Both
// messages have the same time.
struct virtual_thread_message {
	struct message_header header;
	__u64 id;
	__u64 data[]; // for the runtime: the thread's name, and the frames that no walk reaches
};

enum phase {
	PHASE_RUNNING,
	PHASE_BLOCKED,
	PHASE_RUNNABLE,
};

struct timeline_position {
	__u64 total_ns;
	__u64 sampled_ns; // the end of the last interval that was sent, or lost on the way
};

// A thread's timelines at `header.time_ns`.
struct thread_report {
	struct message_header header;
	struct thread_identity thread;
	__u64 since_ns; // when its open wait began, or 0
	__u64 open_blocked_ns, open_runnable_ns;
	struct throttling throttling;			    // of the open wait
	struct timeline_position timelines[TIMELINE_COUNT]; // without the open wait
	__u64 runtime_ns;	// the kernel's CPU time over the whole running timeline
	__u64 runtime_is_exact; // the thread is on no CPU, so `runtime_ns` is current
};

// A wait that is still open, for the loader to walk.
struct open_wait {
	struct message_header header;
	struct thread_identity thread;
	__u64 since_ns;
	struct walk_start start; // its pc is 0 if there is no user stack
	__u64 pollfd_address;	 // of the only descriptor that it polls, or 0
	__u64 kernel_depth;
	__u64 addresses[MAX_KERNEL_DEPTH]; // the message ends after the last
};

struct pause_message {
	struct message_header header;
	struct pause_reading reading;
};

// A process has unmapped a range, or mapped something else over it.
struct unmap_message {
	struct message_header header;
	__u64 address, size;
};
