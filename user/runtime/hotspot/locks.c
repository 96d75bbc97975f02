#include "runtime/hotspot/locks.h"

#include "base/text.h"
#include "runtime/hotspot/threads.h"

#define MARK_BITS 3
#define MARK_MONITOR 2
#define ANONYMOUS_OWNER 1
#define FIRST_THREAD_ID 3 // below it are the JVM's markers
#define MAX_LOCK_STACK_BYTES 512

// The low bits of an object's first word say that it has a monitor, or where it has been copied to.
static bool has_monitor(const struct heap *heap, uint64_t object)
{
	const struct memory *memory = hotspot_memory(heap_jvm(heap));
	uint64_t mark = memory_word(memory, object);
	if ((mark & MARK_BITS) == MARK_BITS)
		mark = memory_word(memory, mark - MARK_BITS);
	return (mark & MARK_BITS) == MARK_MONITOR;
}

// A compacting collection changes all references first, and moves the objects afterwards. Until
// then the monitor leads to whichever object is at the new place.
uint64_t lock_monitor_object(const struct heap *heap, uint64_t monitor)
{
	uint64_t object =
		monitor ? heap_root(heap, monitor + heap_layout(heap)->monitor_object) : 0;
	return object && heap_epoch(heap).in_pause && !has_monitor(heap, object) ? 0 : object;
}

struct lock_wait lock_wait_read(struct heap *heap, uint64_t thread)
{
	const struct heap_layout *layout = heap_layout(heap);
	const struct memory *memory = hotspot_memory(heap_jvm(heap));
	uint64_t monitor = memory_word(memory, thread + layout->pending_monitor);
	if (monitor)
		return (struct lock_wait){JAVA_WAIT_MONITOR, monitor,
					  lock_monitor_object(heap, monitor)};
	if (memory_integer(memory, thread + layout->thread_state, 4) != JAVA_THREAD_BLOCKED)
		return (struct lock_wait){JAVA_WAIT_UNKNOWN};
	uint64_t blocker = heap_reference(heap, heap_root(heap, thread + layout->current_thread),
					  "java/lang/Thread.parkBlocker");
	return (struct lock_wait){blocker ? JAVA_WAIT_BLOCKER : JAVA_WAIT_IN_VM, 0, blocker};
}

uint64_t lock_awaited_monitor(const struct heap *heap, uint64_t thread)
{
	return hotspot_read(heap_jvm(heap), thread, heap_fields(heap)->thread.waiting_monitor);
}

bool lock_is_lock_class(const char *class_name)
{
	return (text_starts_with(class_name, "java.util.concurrent.locks.") &&
		!text_ends_with(class_name, "$ConditionObject")) ||
	       text_starts_with(class_name, "java.util.concurrent.Semaphore$");
}

// Lightweight locking (21 and later): a thread lists the objects that it has locked.
static bool is_on_lock_stack(const struct heap *heap, uint64_t thread, uint64_t object)
{
	const struct hotspot *jvm = heap_jvm(heap);
	const struct object_fields *fields = heap_fields(heap);
	if (!fields->thread.lock_stack.exists || !fields->thread.lock_stack_base.exists)
		return false;
	uint64_t stack = fields->thread.lock_stack.offset;
	uint64_t base = stack + fields->thread.lock_stack_base.offset;
	uint64_t top = hotspot_read(jvm, thread + stack, fields->thread.lock_stack_top);
	for (uint64_t at = base; at < MIN(top, base + MAX_LOCK_STACK_BYTES); at += 8)
		if (heap_thread_refers_to(heap, memory_word(hotspot_memory(jvm), thread + at),
					  object))
			return true;
	return false;
}

static bool is_on_stack(const struct heap *heap, uint64_t thread, uint64_t address)
{
	const struct object_fields *fields = heap_fields(heap);
	uint64_t base = hotspot_read(heap_jvm(heap), thread, fields->thread.stack_base);
	return address < base &&
	       base - address <= hotspot_read(heap_jvm(heap), thread, fields->thread.stack_size);
}

// A monitor that another thread has inflated does not name its owner. The owner is then the thread
// that has noted the lock on its stack or on its lock stack. From JDK 24 on, an owner that is named
// is a thread's id.
static struct lock_owner find_monitor_owner(const struct heap *heap, const struct lock_wait *wait,
					    const struct u64_vec *threads)
{
	const struct memory *memory = hotspot_memory(heap_jvm(heap));
	struct vm_field owner_field = heap_fields(heap)->monitor.owner;
	struct vm_field id_field = heap_fields(heap)->thread.owner_id;
	uint64_t owner =
		owner_field.exists ? memory_word(memory, wait->monitor + owner_field.offset) : 0;
	bool by_id = id_field.exists && owner >= FIRST_THREAD_ID;
	uint64_t slot = id_field.exists ? vm_field_read(memory, wait->monitor,
							heap_fields(heap)->monitor.stack_locker)
					: owner;
	if (!owner)
		return (struct lock_owner){0};
	VEC_FOREACH(thread, threads) {
		bool owns = by_id ? vm_field_read(memory, *thread, id_field) == owner
				  : *thread == owner || is_on_stack(heap, *thread, slot) ||
					    (owner == ANONYMOUS_OWNER &&
					     is_on_lock_stack(heap, *thread, wait->object));
		if (owns)
			return (struct lock_owner){.thread = *thread};
	}
	return (struct lock_owner){.java_id = by_id ? owner : 0};
}

uint64_t lock_exclusive_owner(struct heap *heap, uint64_t blocker)
{
	return heap_reference(
		heap, blocker,
		"java/util/concurrent/locks/AbstractOwnableSynchronizer.exclusiveOwnerThread");
}

struct lock_owner lock_find_owner(struct heap *heap, const struct lock_wait *wait,
				  const struct u64_vec *threads)
{
	if (wait->monitor)
		return find_monitor_owner(heap, wait, threads);
	uint64_t owner = lock_exclusive_owner(heap, wait->object);
	uint64_t thread = heap_integer(heap, owner, "java/lang/Thread.eetop", 8);
	if (thread)
		return (struct lock_owner){.thread = thread};
	return (struct lock_owner){.object = owner,
				   .java_id = heap_integer(heap, owner, "java/lang/Thread.tid", 8)};
}
