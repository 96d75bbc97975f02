// Reads which monitor or lock a Java thread waits for, and which thread holds it. Thread dumps and
// the classification of open waits call it, on the thread that owns the JVM's handle.
#pragma once

#include "base/vec.h"
#include "runtime/hotspot/heap.h"

struct lock_wait {
	enum java_wait kind;
	uint64_t monitor; // the ObjectMonitor, for JAVA_WAIT_MONITOR
	uint64_t object;  // the monitor's, or the park blocker; 0 if there is none
};

// bpf/lock.h does the same in the kernel.
struct lock_wait lock_wait_read(struct heap *heap, uint64_t thread);

// Returns the ObjectMonitor of a thread that is in Object.wait, or 0.
uint64_t lock_awaited_monitor(const struct heap *heap, uint64_t thread);
uint64_t lock_monitor_object(const struct heap *heap, uint64_t monitor);

// Returns whether a park blocker of this class, spelled with dots, is a lock, and not a condition,
// a future or a queue.
bool lock_is_lock_class(const char *class_name);

// Returns the java.lang.Thread that holds a park blocker, or 0.
uint64_t lock_exclusive_owner(struct heap *heap, uint64_t blocker);

struct lock_owner {
	uint64_t thread;  // the JavaThread, or 0
	uint64_t object;  // else the java.lang.Thread of one that is virtual or has ended, or 0
	uint64_t java_id; // and the id of such a thread, or 0
};

// `threads` are all the JVM's threads. The result is all zero if the lock is free, shared, or
// cannot be read.
struct lock_owner lock_find_owner(struct heap *heap, const struct lock_wait *wait,
				  const struct u64_vec *threads);
