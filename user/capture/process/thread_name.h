// Keeps a thread's name current. The kernel knows only the first 15 bytes, and misses a renaming
// by another thread, so the name comes from the process's runtime where it has one. The thread
// table calls this for each sample, on the capture thread.
#pragma once

#include "bpf/abi/messages.h"
#include "capture/process/recheck.h"
#include "runtime/runtime.h"

// Zero-initialise it, and free `text` in the end.
struct thread_name {
	char *text;
	char comm[16];
	bool from_runtime;
	struct recheck recheck;
	struct thread_name_stamp stamp;
};

// Returns whether the text has changed. `runtime` and `thread` may be NULL. `time_ns` is the
// monotonic time of the sample, or 0 to trust the name unless the kernel's name has changed.
bool thread_name_update(struct thread_name *name, const struct capture_policy *policy,
			struct runtime *runtime, const struct thread_identity *identity,
			const union runtime_thread *thread, uint64_t time_ns);
