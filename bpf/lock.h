// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What a Java thread waits for. lock_wait_read in user/runtime/hotspot/locks.c does the same for
// open waits.
#pragma once

#include "bpf/object.h"

// Sets `java_wait` and `klass`, after the walk has found the JavaThread. The thread has not left
// the kernel since its wait, so the JVM's notes about that still stand.
INLINE void lock_describe_wait(struct sample_message *sample, const struct thread *thread)
{
	const struct heap_layout *heap = heap_of(thread);
	__u64 java_thread = sample->runtime.hotspot.address;
	if (!heap || !java_thread)
		return;
	__u64 object = 0, monitor = user_word(java_thread + heap->pending_monitor);
	if (monitor) {
		sample->runtime_wait = JAVA_WAIT_MONITOR;
		object = object_at_root(heap, monitor + heap->monitor_object);
	} else if ((__u32)user_word(java_thread + heap->thread_state) == JAVA_THREAD_BLOCKED) {
		__u64 self = object_at_root(heap, java_thread + heap->thread_object);
		object = heap_field_target(heap, user_word(self + heap->park_blocker));
		sample->runtime_wait = object ? JAVA_WAIT_BLOCKER : JAVA_WAIT_IN_VM;
	}
	if (object)
		sample->klass = object_klass(heap, object);
}
