// Links each thread of a dump to the thread that holds what it waits for, and finds the cycles
// among them. Only dump.c calls it, on the thread that takes the dump.
#pragma once

#include "runtime/hotspot/dump.h"

struct dump_source {
	struct heap *heap;
	struct u64_vec addresses;      // of all JavaThreads
	struct virtual_reader *reader; // NULL if the JVM has no virtual threads
};

// Fills in what the thread at `thread->address` waits for now, and the lock's owner as the JVM has
// recorded it.
void dump_read_lock(const struct dump_source *source, struct dumped_thread *thread);

// Sets `owner`, `absent_owner`, `waiters` and `deadlock`. No thread may be added after this.
void dump_link_owners(const struct dump_source *source, struct thread_dump *dump);
