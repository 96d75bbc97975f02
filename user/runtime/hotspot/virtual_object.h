// Reads one java.lang.VirtualThread: its state, its frames in the heap, and what it waits for. The
// thread can run again at any moment, so the caller must check that it has not. Only the thread
// that owns the JVM's handle may call this.
#pragma once

#include "runtime/hotspot/heap.h"
#include "runtime/hotspot/stack_chunk.h"
#include "runtime/virtual_threads.h"

#define VIRTUAL_STATE_VALUES 128

struct virtual_objects {
	struct heap *heap;
	struct virtual_layout layout;
	uint32_t state, park_blocker, scopes, object_waiter; // offsets in a VirtualThread
	uint32_t lock_stack_size;			     // in a StackChunk
	// By the value of VirtualThread.state: an enum thread_state, or STATE_COUNT for a thread
	// that has not started or has ended.
	uint8_t states[VIRTUAL_STATE_VALUES];
	struct chunk_walker walker;
	struct u64_vec words;
};

// Returns NULL if the JVM has no virtual threads that can be read. The arguments must outlive the
// result.
struct virtual_objects *virtual_objects_create(struct heap *heap, const struct code_cache *cache);
void virtual_objects_destroy(struct virtual_objects *objects);

// All other virtual_object functions take an object for which this function has returned true.
bool virtual_object_is_thread(const struct virtual_objects *objects, uint64_t object);
uint64_t virtual_object_id(const struct virtual_objects *objects, uint64_t thread);
// Returns the thread's name, which the caller frees. It is never NULL or empty.
char *virtual_object_name(const struct virtual_objects *objects, uint64_t thread);
// Returns the VirtualThread that is mounted on a JavaThread, or 0.
uint64_t virtual_object_mounted_on(const struct virtual_objects *objects, uint64_t carrier);

// A thread whose position is the same before and after something was read has almost certainly not
// run in between.
struct virtual_position {
	uint64_t state; // as the JDK numbers it
	uint64_t chunk, sp;
};

struct virtual_position virtual_object_position(const struct virtual_objects *objects,
						uint64_t thread);
// Returns STATE_RUNNING if the thread is mounted, and STATE_COUNT if it has not started or has
// ended.
enum thread_state virtual_position_state(const struct virtual_objects *objects,
					 struct virtual_position position);

// Appends the frames in the heap, leaf first, until there are `max_depth`. It sets `*ret_stamp` to
// a hash of the newest of them, with their variables.
enum walk_status virtual_object_walk(struct virtual_objects *objects,
				     struct virtual_position position, uint32_t max_depth,
				     struct raw_frames *frames, uint32_t *ret_stamp);
// Fills in the members that say what an unmounted thread, whose `state` is set, waits for.
void virtual_object_read_wait(const struct virtual_objects *objects, uint64_t thread,
			      struct virtual_position position, struct virtual_thread *ret);
// Appends the objects whose monitors an unmounted thread holds although the monitors do not name it
// as their owner. A collector may have moved them, so it appends each address that an object can
// have now.
void virtual_object_list_locked(const struct virtual_objects *objects, uint64_t thread,
				struct u64_vec *addresses);
