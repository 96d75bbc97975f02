// Finds the sets in which the JDK keeps its virtual threads, the same that `jcmd
// Thread.dump_to_file` goes through: one for those that were started directly, one for each
// executor, and one for each structured task scope. Only the thread that owns the JVM's handle may
// call this.
#pragma once

#include "runtime/hotspot/classes.h"
#include "runtime/hotspot/concurrent_map.h"

// Zero-initialise it, and set the first member.
struct thread_containers {
	struct heap *heap;

	struct class_search containers_class, flock_class;
	struct static_field root, registry, root_threads;
	bool root_is_untracked; // -Djdk.trackAllThreads=false
};

// Appends the ConcurrentHashMaps whose keys are the threads, which may be platform threads too. It
// leaves out the scopes that virtual threads have opened. It returns how many containers and
// threads it has looked at.
size_t thread_containers_list(struct thread_containers *containers, struct u64_vec *maps);
// Does the same for the scopes that one thread has opened, from its `headStackableScopes`.
void thread_containers_list_scopes(struct heap *heap, uint64_t innermost, struct u64_vec *maps);
