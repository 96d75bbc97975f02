// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Tells the loader which socket or file a wait is on. The scheduler's program calls it in a thread
// whose wait has just ended, and the task iterators for waits that are still open.
#pragma once

#include "bpf/blocking_call.h"
#include "bpf/sample.h"

// Sends the peer of the current thread's sample, whose kernel stack must have been sent already.
// It also sets the sample's `timed_out`.
int peer_describe_sample(__u32 slot);

// Sends the peer of the descriptor, if it has one. The caller has already put the wait's identity
// into the scratch's `peer`. `files` and `fs` are the addresses of the task's members of those
// names.
int peer_send(__u32 slot, __u64 files, __u64 fs, __u32 fd);

INLINE void peer_send_of_task(struct scratch *scratch, struct task_struct *task, __u32 fd)
{
	peer_send(scratch->slot, (__u64)BPF_CORE_READ(task, files), (__u64)BPF_CORE_READ(task, fs),
		  fd);
}
