#include "runtime/hotspot/virtual_object.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "runtime/hotspot/locks.h"
#include "runtime/hotspot/threads.h"
#include "runtime/hotspot/virtual_layout.h"

#include <string.h>

#define MAX_CHUNKS 4096
#define MAX_CHUNK_WORDS (1 << 18)
#define MAX_LOCK_STACK 8

// No JDK exports ObjectWaiter. These are its `_vthread` and `_monitor` in JDK 24 and 25.
#define WAITER_THREAD 24
#define WAITER_MONITOR 32

// The values of these constants differ even between updates of JDK 21, so they are read from the
// class. In every other state, a thread is on its carrier.
static const struct {
	const char *constant;
	enum thread_state state;
} unmounted_states[] = {
	{"NEW", STATE_COUNT},	       {"TERMINATED", STATE_COUNT},  {"STARTED", STATE_RUNNABLE},
	{"RUNNABLE", STATE_RUNNABLE},  {"UNPARKED", STATE_RUNNABLE}, {"YIELDED", STATE_RUNNABLE},
	{"UNBLOCKED", STATE_RUNNABLE}, {"PARKED", STATE_PARK},	     {"TIMED_PARKED", STATE_PARK},
	{"BLOCKED", STATE_MONITOR},    {"WAIT", STATE_WAIT},	     {"TIMED_WAIT", STATE_WAIT},
};

static const struct memory *memory_of(const struct virtual_objects *objects)
{
	return hotspot_memory(heap_jvm(objects->heap));
}

struct virtual_objects *virtual_objects_create(struct heap *heap, const struct code_cache *cache)
{
	struct virtual_layout layout = virtual_layout_read(heap);
	uint64_t klass = layout.klass;
	struct virtual_objects objects = {
		.heap = heap,
		.layout = layout,
		.state = heap_field_offset(heap, klass, "java/lang/VirtualThread.state"),
		.park_blocker = heap_layout(heap)->park_blocker,
		.scopes = heap_field_offset(heap, klass, "java/lang/Thread.headStackableScopes"),
		.object_waiter =
			heap_field_offset(heap, klass, "java/lang/VirtualThread.objectWaiter"),
		.lock_stack_size = heap_field_offset(heap, layout.chunk_klass,
						     "jdk/internal/vm/StackChunk.lockStackSize"),
		.walker.cache = cache,
	};
	if (!objects.state)
		return NULL;
	memset(objects.states, STATE_RUNNING, sizeof(objects.states));
	for (size_t i = 0; i < ARRAY_SIZE(unmounted_states); i++) {
		struct static_field field =
			heap_find_static(heap, klass, unmounted_states[i].constant);
		if (field.offset)
			objects.states[heap_static_integer(heap, field, 4) % VIRTUAL_STATE_VALUES] =
				unmounted_states[i].state;
	}
	return xmemdup(&objects, sizeof(objects));
}

void virtual_objects_destroy(struct virtual_objects *objects)
{
	if (!objects)
		return;
	chunk_walker_clear(&objects->walker);
	VEC_FREE(&objects->words);
	free(objects);
}

bool virtual_object_is_thread(const struct virtual_objects *objects, uint64_t object)
{
	return heap_klass(objects->heap, object) == objects->layout.klass;
}

uint64_t virtual_object_id(const struct virtual_objects *objects, uint64_t thread)
{
	return memory_word(memory_of(objects), thread + objects->layout.id);
}

char *virtual_object_name(const struct virtual_objects *objects, uint64_t thread)
{
	CLEANUP(free) char *name = java_thread_object_name(objects->heap, thread);
	return name && *name ? TAKE(name) : xstrdup(UNNAMED_VIRTUAL_THREAD);
}

uint64_t virtual_object_mounted_on(const struct virtual_objects *objects, uint64_t carrier)
{
	uint64_t thread =
		heap_root(objects->heap, carrier + heap_layout(objects->heap)->current_thread);
	return virtual_object_is_thread(objects, thread) ? thread : 0;
}

struct virtual_position virtual_object_position(const struct virtual_objects *objects,
						uint64_t thread)
{
	const struct virtual_layout *layout = &objects->layout;
	const struct memory *memory = memory_of(objects);
	struct virtual_position position = {memory_integer(memory, thread + objects->state, 4)};
	uint64_t continuation = heap_reference_at(objects->heap, thread + layout->continuation);
	if (continuation)
		position.chunk = heap_reference_at(objects->heap, continuation + layout->tail);
	if (position.chunk)
		position.sp = memory_integer(memory, position.chunk + layout->sp, 4);
	return position;
}

// A debugger that suspends the thread sets a higher bit.
enum thread_state virtual_position_state(const struct virtual_objects *objects,
					 struct virtual_position position)
{
	return objects->states[position.state % VIRTUAL_STATE_VALUES];
}

// Leaves the chunk's frames in `objects->words`, or as many of them as fit.
static enum walk_status copy_chunk(struct virtual_objects *objects, uint64_t chunk)
{
	const struct virtual_layout *layout = &objects->layout;
	const struct memory *memory = memory_of(objects);
	objects->words.count = 0;
	uint64_t sp = memory_integer(memory, chunk + layout->sp, 4);
	uint64_t bottom = memory_integer(memory, chunk + layout->bottom, 4);
	if (heap_klass(objects->heap, chunk) != layout->chunk_klass || sp < CHUNK_WORDS_BELOW_SP)
		return WALK_UNREADABLE_STACK;
	if (sp >= bottom)
		return WALK_COMPLETE;
	uint64_t first = sp - CHUNK_WORDS_BELOW_SP, count = MIN(bottom - first, MAX_CHUNK_WORDS);
	VEC_RESERVE(&objects->words, count);
	if (!memory_read(memory, objects->words.items, 8 * count,
			 chunk + layout->words + 8 * first))
		return WALK_UNREADABLE_STACK;
	objects->words.count = count;
	return count < bottom - first ? WALK_TRUNCATED : WALK_COMPLETE;
}

enum walk_status virtual_object_walk(struct virtual_objects *objects,
				     struct virtual_position position, uint32_t max_depth,
				     struct raw_frames *frames, uint32_t *ret_stamp)
{
	struct u64_vec *words = &objects->words;
	uint64_t chunk = position.chunk;
	*ret_stamp = 0;
	for (int chunks = 0; chunk; chunks++) {
		enum walk_status status =
			chunks < MAX_CHUNKS ? copy_chunk(objects, chunk) : WALK_TRUNCATED;
		if (words->count && !*ret_stamp)
			*ret_stamp = hash_bytes(words->items, 8 * words->count);
		if (chunks < MAX_CHUNKS &&
		    !chunk_walk(&objects->walker, words->items, words->count, frames) &&
		    status == WALK_COMPLETE)
			status = WALK_UNREADABLE_STACK;
		if (frames->count > max_depth) {
			frames->count = max_depth;
			return WALK_TRUNCATED;
		}
		if (status != WALK_COMPLETE)
			return status;
		chunk = heap_reference_at(objects->heap, chunk + objects->layout.parent);
	}
	return WALK_COMPLETE;
}

// From JDK 24 on, a thread that unmounts for a monitor leaves an ObjectWaiter in its queue.
static uint64_t find_monitor(const struct virtual_objects *objects, uint64_t thread)
{
	const struct memory *memory = memory_of(objects);
	uint64_t waiter =
		objects->object_waiter ? memory_word(memory, thread + objects->object_waiter) : 0;
	if (!waiter || heap_root(objects->heap, waiter + WAITER_THREAD) != thread)
		return 0;
	return memory_word(memory, waiter + WAITER_MONITOR);
}

static size_t count_locked(const struct virtual_objects *objects, uint64_t chunk)
{
	if (!chunk || !objects->lock_stack_size)
		return 0;
	return MIN(memory_integer(memory_of(objects), chunk + objects->lock_stack_size, 1),
		   MAX_LOCK_STACK);
}

void virtual_object_read_wait(const struct virtual_objects *objects, uint64_t thread,
			      struct virtual_position position, struct virtual_thread *ret)
{
	struct heap *heap = objects->heap;
	ret->holds_monitors = count_locked(objects, position.chunk);
	if (ret->state == STATE_PARK && objects->park_blocker) {
		ret->object = heap_reference_at(heap, thread + objects->park_blocker);
		ret->runtime_wait = ret->object ? JAVA_WAIT_BLOCKER : JAVA_WAIT_UNKNOWN;
		ret->owner_id = heap_integer(heap, lock_exclusive_owner(heap, ret->object),
					     "java/lang/Thread.tid", 8);
	} else if (ret->state == STATE_MONITOR || ret->state == STATE_WAIT) {
		ret->monitor = find_monitor(objects, thread);
		ret->object = lock_monitor_object(heap, ret->monitor);
		if (ret->state == STATE_MONITOR)
			ret->runtime_wait = JAVA_WAIT_MONITOR;
	}
	ret->klass = heap_klass(heap, ret->object);
}

// A thread that unmounts moves its lock stack to the first words of its newest chunk. A collector
// that has visited the chunk has compressed or coloured those references.
void virtual_object_list_locked(const struct virtual_objects *objects, uint64_t thread,
				struct u64_vec *addresses)
{
	const struct heap *heap = objects->heap;
	uint64_t chunk = virtual_object_position(objects, thread).chunk;
	for (size_t i = 0, count = count_locked(objects, chunk); i < count; i++) {
		uint64_t slot = chunk + objects->layout.words + 8 * i;
		uint64_t candidates[MAX_REFERENCE_CANDIDATES];
		VEC_APPEND(addresses, candidates,
			   heap_thread_reference(heap, memory_word(memory_of(objects), slot),
						 candidates));
		VEC_PUSH(addresses, heap_reference_at(heap, slot));
	}
}
