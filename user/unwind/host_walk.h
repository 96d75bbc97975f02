// Runs the unwinder of bpf/unwind/ in user space: on a thread that is asleep, on a stack that BPF
// copied, or on a test's fixture. The capture and thread dumps call it, and each walker belongs to
// one thread.
#pragma once

#include "base/cleanup.h"
#include "bpf/abi/side_stack.h"
#include "bpf/abi/tables.h"

#include <stdbool.h>
#include <stdint.h>

struct host_source {
	const struct process_tables *tables; // see process_tables_reset
	bool (*read)(void *context, void *to, size_t size, uint64_t address);
	// Optional: for the stack, where that is a copy.
	bool (*read_stack)(void *context, void *to, size_t size, uint64_t address);
	// Optional: without it, native frames are walked by frame pointers.
	bool (*read_node)(void *context, uint32_t id, struct table_node *node);
	void *context;
	const struct side_stack *side; // of the same moment as the stack's copy, or NULL
};

// Removes all mappings and any runtime from the tables. The salt must differ from the salt of all
// other tables.
void process_tables_reset(struct process_tables *tables, uint64_t salt);

// Holds the frames of the last walk, and a cache of rules.
struct host_walker;

struct host_walker *host_walker_create(uint32_t max_depth);
void host_walker_destroy(struct host_walker *walker);
DEFINE_CLEANUP(host_walker_destroy, struct host_walker *)

// Fills `start->runtime.hotspot` from the thread as it is now.
void host_walker_read_thread(struct host_walker *walker, const struct host_source *source,
			     struct walk_start *start);

// The result is valid until the next walk.
const struct raw_stack *host_walker_walk(struct host_walker *walker,
					 const struct host_source *source,
					 const struct walk_start *start);

// Returns where the last walk stopped: after WALK_UNKNOWN_CODE, in the code that it did not know.
uint64_t host_walker_last_pc(const struct host_walker *walker);
