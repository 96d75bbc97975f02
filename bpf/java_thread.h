// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Finds the JVM's record of the current thread without walking its stack. The programs that follow
// requests use it, in the context of that thread.
#pragma once

#include "bpf/object.h"
#include "bpf/registers.h"

// The result is a JavaThread, unless the thread is one of the JVM's own. It is 0 for a thread that
// the JVM does not know.
INLINE __u64 thread_in_slot(const struct hotspot_config *config, struct task_struct *task)
{
	__u64 base = thread_pointer_of(task);
	if (config->thread.table)
		base = user_word(base + config->thread.table);
	return user_word(base + config->thread.slot);
}
