// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Finds out what a Java thread has waited for. The scheduler's program calls it when it samples a
// wait, in the context of that thread. lock_wait_read in user/runtime/hotspot/locks.c does the same
// for open waits.
#pragma once

#include "bpf/object.h"

// A thread's last wait whose lock object was read outside a pause.
struct known_wait {
	__u64 place; // the id of its stack, and its monitor
	__u64 klass;
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct known_wait);
} known_waits SEC(".maps");

// A compacting collection changes all references first, and moves the objects afterwards. So in a
// pause, the class from the thread's previous wait at the same place is more reliable than the
// heap.
INLINE __u64 lock_klass(const struct heap_layout *heap, __u64 object, __u64 place)
{
	__u64 klass = object_klass(heap, object);
	struct known_wait *known =
		heap->in_pause ? task_value_add(&known_waits, current_task()) : 0;
	if (!known)
		return klass;
	if (!(__u8)user_word(heap->in_pause))
		*known = (struct known_wait){place, klass};
	return known->place == place ? known->klass : klass;
}

// Sets `runtime_wait` and `klass`, after the walk has found the JavaThread. The thread has not left
// the kernel since its wait, so the JVM's record of the wait is still valid.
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
		__u64 self = object_at_root(heap, java_thread + heap->current_thread);
		object = object_load(heap, object_word(heap, self + heap->park_blocker),
				     heap->oop_size);
		sample->runtime_wait = object ? JAVA_WAIT_BLOCKER : JAVA_WAIT_IN_VM;
	}
	if (object)
		sample->klass = lock_klass(heap, object, sample->stacks.user + monitor);
}
