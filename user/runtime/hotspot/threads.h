// Lists the Java threads of a JVM, each known by the address of its JavaThread. The JVM's list is
// read without its lock, so a thread that starts or ends meanwhile may be missed. Thread dumps and
// the HotSpot runtime call it, on the thread that owns the JVM's handle.
#pragma once

#include "base/vec.h"
#include "runtime/hotspot/heap.h"

struct java_threads;

// The heap must outlive it.
struct java_threads *java_threads_create(struct heap *heap);
void java_threads_destroy(struct java_threads *threads);
DEFINE_CLEANUP(java_threads_destroy, struct java_threads *)

// Appends all Java threads, oldest first.
void java_threads_list(const struct java_threads *threads, struct u64_vec *addresses);
// Returns 0 for a thread that is not a Java thread. It reads only what has joined the list since
// the last call.
uint64_t java_threads_find(struct java_threads *threads, pid_t inner_tid);

// Returns the thread's tid in the JVM's own pid namespace.
pid_t java_thread_tid(const struct heap *heap, uint64_t thread);
// Returns the thread's java.lang.Thread.
uint64_t java_thread_object(const struct heap *heap, uint64_t thread);
// Returns the whole name of a java.lang.Thread, which the caller frees, or NULL.
char *java_thread_object_name(struct heap *heap, uint64_t object);
