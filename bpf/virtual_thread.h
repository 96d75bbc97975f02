// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Tells a BPF program which virtual thread is mounted on the current thread, whatever its runtime.
// The programs that take samples and those that follow requests call it, in the context of that
// thread. A process without virtual threads costs it a map lookup and at most three reads.
#pragma once

#include "bpf/abi/virtual_thread.h"
#include "bpf/program.h"

// Returns the id of the mounted virtual thread, which is never reused in its process; 0 if there is
// none. Samples have the same id in `virtual_thread`.
__u64 virtual_thread_id(void);

// The kernel does not see a virtual thread park. So a program that opens a request on one calls
// this, and the loader then reads that thread every few milliseconds, however many others there
// are. It returns the thread's id, or 0 if none is mounted. It sets `is_no_carrier` in a thread
// for which further calls would be in vain.
__u64 virtual_thread_watch(void);
// Ends the watch. The loader also ends it for a thread that has ended.
int virtual_thread_unwatch(__u32 pid, __u64 id);

// Sets `virtual_thread` in the sample, whose user stack has been sent and has a mounted thread.
// If the sample accounts for time, it also sends a MESSAGE_VIRTUAL_THREAD.
int virtual_thread_describe(__u32 slot);
