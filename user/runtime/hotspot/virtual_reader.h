// Reads many of a JVM's virtual threads while they and the collector go on running. It has a handle
// of the JVM to itself, so any one thread may own it: `smolder threads` uses one on the main
// thread, and a capture on a thread of its own. runtime/virtual_threads.h describes most functions.
#pragma once

#include "runtime/virtual_threads.h"
#include "symbolizer/memory.h"

MUST_CHECK struct error *virtual_reader_open(pid_t pid, uint32_t max_depth,
					     struct virtual_reader **ret);
// Does the same for any memory that stands in for a process.
MUST_CHECK struct error *virtual_reader_open_memory(struct memory memory, uint64_t libjvm,
						    uint32_t max_depth,
						    struct virtual_reader **ret);
void virtual_reader_close(struct virtual_reader *reader);
DEFINE_CLEANUP(virtual_reader_close, struct virtual_reader *)

// By default a scan gives up when a collection has stopped the world. With this, the scans wait
// that long in all for such pauses to end, and from then on read what they can during them. They
// also list the threads twice if the collector moves objects while the program runs.
void virtual_reader_insist(struct virtual_reader *reader, uint64_t patience_ns);

// From now on, a scan reads only a random one in `one_in` of the threads in its range.
void virtual_reader_thin_out(struct virtual_reader *reader, uint32_t one_in);

struct virtual_thread_key virtual_reader_key_of(uint64_t id);
void virtual_reader_scan(struct virtual_reader *reader, struct hash_range range, size_t limit,
			 struct virtual_scan *scan);
void virtual_reader_find(struct virtual_reader *reader, const struct virtual_thread_keys *keys,
			 struct virtual_scan *scan);

// The keys of `owners` are ObjectMonitors that do not name their owner. If one of these unmounted
// threads holds such a monitor, the monitor gets that thread's id as its value.
void virtual_reader_find_owners(struct virtual_reader *reader,
				const struct virtual_thread_keys *holders, struct map *owners);
