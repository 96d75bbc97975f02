// Declares what the capture asks a runtime about its virtual threads: threads that the runtime
// itself schedules onto the kernel's threads, which are then called their carriers. Each operation
// says on which thread it runs.
#pragma once

#include "base/error.h"
#include "bpf/abi/stack.h"
#include "profile/model/state.h"

#include <sys/types.h>

// The name of a virtual thread that has none.
#define UNNAMED_VIRTUAL_THREAD "virtual"

// Each thread has a hash that never changes, and a range holds those whose hash ends in its bits.
// Ranges with one mask have about the same size. The hashes may count up, so one range alone is no
// fair sample of threads that were started in a repeating pattern, but successive ranges are.
struct hash_range {
	uint32_t bits;
	uint32_t mask; // one less than a power of two
};

struct virtual_thread_key {
	uint64_t id;
	uint32_t hash;
};

DEFINE_VEC(virtual_thread_keys, struct virtual_thread_key)

struct virtual_thread {
	struct virtual_thread_key key;
	uint32_t name, frames; // ids in the scan's sets
	// STATE_RUNNING stands for any thread that is mounted, and then only the key and the name
	// are set.
	enum thread_state state;
	enum walk_status status;
	uint64_t runtime_wait, klass; // for `classify_wait`
	// Two readings with the same epoch and different stamps are of different waits.
	uint32_t epoch, stamp;

	// These are for thread dumps.
	uint64_t object;   // that it waits for
	uint64_t monitor;  // the runtime's record of that object's monitor
	uint64_t owner_id; // of the thread that holds the object, if that is no monitor
	bool holds_monitors;
};

// Zero-initialise it.
struct virtual_scan {
	VEC(struct virtual_thread) threads;
	struct intern names;
	struct intern frames; // arrays of struct raw_frame, leaf first
	uint64_t total;	      // about how many threads the process has
	uint64_t work;	      // what the scan has cost, counted in threads
	bool incomplete;      // a thread that is missing may still be there
	const char *warning;  // about threads that can never be found, or NULL; it is static
};

void virtual_scan_clear(struct virtual_scan *scan);
#define cleanup_virtual_scan_clear virtual_scan_clear

// A virtual thread at a moment when it was mounted. The last two are ids in a profile.
struct mounted_thread {
	uint64_t id; // 0 if none was mounted
	uint32_t name;
	uint32_t older_frames; // a stack of those that were not on the carrier's, or 0
};

struct runtime;
struct virtual_reader;

struct virtual_thread_operations {
	// The first group runs on the capture thread.

	// Whether the process has ever made a virtual thread. It takes a few reads.
	bool (*are_in_use)(struct runtime *runtime);
	// Decodes the `data` of a struct virtual_thread_message. It leaves the id 0.
	struct mounted_thread (*decode_mounted)(struct runtime *runtime, const void *data,
						size_t size, struct profile *names);
	// Gets the same facts by reading a carrier that is off the CPU.
	struct mounted_thread (*read_mounted)(struct runtime *runtime,
					      const union runtime_thread *carrier,
					      struct profile *names);
	// The part of a carrier's stack that belongs to the mounted thread, from that thread's own
	// root on. It is 0 if the carrier is only just mounting or unmounting the thread.
	uint32_t (*own_stack)(struct profile *names, uint32_t stack, uint32_t older_frames);

	// A reader shares nothing with the runtime, so any one thread may own it.

	struct virtual_thread_key (*key_of)(uint64_t id);
	struct error *(*open)(pid_t pid, uint32_t max_depth, struct virtual_reader **ret);
	void (*close)(struct virtual_reader *reader);
	// Reads the threads in the range. If they are more than `limit`, the scan is incomplete.
	void (*scan)(struct virtual_reader *reader, struct hash_range range, size_t limit,
		     struct virtual_scan *scan);
	// Reads just these threads.
	void (*find)(struct virtual_reader *reader, const struct virtual_thread_keys *keys,
		     struct virtual_scan *scan);
};
