#include "runtime/hotspot/dump_owners.h"

#include "base/alloc.h"
#include "runtime/hotspot/dump_virtual.h"
#include "runtime/hotspot/threads.h"
#include "runtime/hotspot/virtual_reader.h"

#include <inttypes.h>
#include <unistd.h>

#define STATUS_BLOCKED_ON_MONITOR 0x400 // a bit of Thread.threadStatus
// Threads that are read one after the other can seem to wait for each other. A cycle counts as a
// deadlock only if it is still there after this long.
#define DEADLOCK_CHECK_US 20000

struct linker {
	const struct dump_source *source;
	struct map by_address, by_id; // the dumped threads
	bool has_paused;
};

static bool is_blocked_on_monitor(struct heap *heap, uint64_t address)
{
	uint64_t self = java_thread_object(heap, address);
	uint64_t holder = heap_reference(heap, self, "java/lang/Thread.holder"); // JDK 19 and later
	uint64_t status =
		holder ? heap_integer(heap, holder, "java/lang/Thread$FieldHolder.threadStatus", 4)
		       : heap_integer(heap, self, "java/lang/Thread.threadStatus", 4);
	return status & STATUS_BLOCKED_ON_MONITOR;
}

static struct lock_wait read_wait(struct heap *heap, uint64_t address, enum dumped_wait *ret_kind)
{
	struct lock_wait wait = lock_wait_read(heap, address);
	uint64_t awaited = wait.monitor ? 0 : lock_awaited_monitor(heap, address);
	if (awaited)
		wait = (struct lock_wait){JAVA_WAIT_MONITOR, awaited,
					  lock_monitor_object(heap, awaited)};
	if (awaited && !is_blocked_on_monitor(heap, address))
		*ret_kind = DUMPED_NOTIFICATION;
	else
		*ret_kind = wait.monitor  ? DUMPED_MONITOR
			    : wait.object ? DUMPED_BLOCKER
					  : DUMPED_NO_OBJECT;
	return wait;
}

void dump_read_lock(const struct dump_source *source, struct dumped_thread *thread)
{
	struct heap *heap = source->heap;
	struct lock_wait wait = read_wait(heap, thread->address, &thread->wait);
	thread->object = wait.object;
	thread->klass = heap_klass(heap, wait.object);
	thread->monitor = thread->wait == DUMPED_MONITOR ? wait.monitor : 0;
	thread->lock_owner = (struct lock_owner){0};
	if (thread->wait == DUMPED_MONITOR || thread->wait == DUMPED_BLOCKER)
		thread->lock_owner = lock_find_owner(heap, &wait, &source->addresses);
}

static struct lock_owner find_monitor_owner(const struct dump_source *source, uint64_t monitor)
{
	struct lock_wait wait = {JAVA_WAIT_MONITOR, monitor,
				 lock_monitor_object(source->heap, monitor)};
	return lock_find_owner(source->heap, &wait, &source->addresses);
}

// A carrier holds no monitor of its own while a virtual thread is mounted on it.
static struct dumped_thread *look_up(const struct linker *linker, struct lock_owner owner,
				     uint64_t monitor)
{
	if (!owner.thread)
		return owner.java_id ? map_get(&linker->by_id, owner.java_id) : NULL;
	struct dumped_thread *thread = map_get(&linker->by_address, owner.thread);
	return thread && monitor && thread->mounted ? thread->mounted : thread;
}

// Many unmounted threads can wait for one monitor, so each monitor is read only once.
static void read_owners_for_unmounted(const struct linker *linker, struct thread_dump *dump)
{
	CLEANUP(map_clear) struct map first_waiters = {0};
	VEC_FOREACH(thread, &dump->threads) {
		if (!thread->unmounted || !thread->monitor)
			continue;
		const struct dumped_thread *first = map_get(&first_waiters, thread->monitor);
		thread->lock_owner = first ? first->lock_owner
					   : find_monitor_owner(linker->source, thread->monitor);
		map_insert(&first_waiters, thread->monitor)->pointer = thread;
	}
}

static bool has_no_owner(const struct dumped_thread *thread)
{
	return thread->monitor && !thread->lock_owner.thread && !thread->lock_owner.java_id;
}

static void find_unmounted_owners(const struct linker *linker, struct thread_dump *dump)
{
	CLEANUP(map_clear) struct map owners = {0};
	CLEANUP(vec_free) struct virtual_thread_keys holders = {0};
	VEC_FOREACH(thread, &dump->threads) {
		if (has_no_owner(thread))
			map_insert(&owners, thread->monitor);
		if (thread->unmounted && thread->unmounted->holds_monitors)
			VEC_PUSH(&holders, thread->unmounted->key);
	}
	if (!owners.count || !holders.count)
		return;
	virtual_reader_find_owners(linker->source->reader, &holders, &owners);
	VEC_FOREACH(thread, &dump->threads)
		if (has_no_owner(thread))
			thread->lock_owner.java_id = map_find(&owners, thread->monitor)->number;
}

static bool still_waits(const struct linker *linker, const struct dumped_thread *thread)
{
	const struct dump_source *source = linker->source;
	struct dumped_thread now = {.address = thread->address, .unmounted = thread->unmounted};
	if (!thread->unmounted)
		dump_read_lock(source, &now);
	else if (dump_virtual_read_wait(source->reader, &now) && now.monitor)
		now.lock_owner = find_monitor_owner(source, now.monitor);
	if (has_no_owner(&now) && thread->owner->unmounted) {
		CLEANUP(map_clear) struct map owners = {0};
		struct virtual_thread_key key = thread->owner->unmounted->key;
		map_insert(&owners, now.monitor);
		virtual_reader_find_owners(source->reader, &(struct virtual_thread_keys){&key, 1},
					   &owners);
		now.lock_owner.java_id = map_find(&owners, now.monitor)->number;
	}
	return now.wait == thread->wait &&
	       look_up(linker, now.lock_owner, now.monitor) == thread->owner;
}

static bool cycle_lasts(struct linker *linker, const struct dumped_thread *first)
{
	if (!linker->has_paused)
		usleep(DEADLOCK_CHECK_US);
	linker->has_paused = true;
	const struct dumped_thread *thread = first;
	do {
		if (!still_waits(linker, thread))
			return false;
		thread = thread->owner;
	} while (thread != first);
	return true;
}

// A thread waits for one owner at most, so each trail of owners ends or runs into one cycle.
static void find_deadlocks(struct linker *linker, struct thread_dump *dump)
{
	CLEANUP(map_clear) struct map trails = {0};
	VEC_FOREACH(first, &dump->threads) {
		struct dumped_thread *thread = first->owner ? first : NULL;
		for (; thread && !map_find(&trails, (uintptr_t)thread); thread = thread->owner)
			map_insert(&trails, (uintptr_t)thread)->pointer = first;
		if (!thread || map_get(&trails, (uintptr_t)thread) != first ||
		    !cycle_lasts(linker, thread))
			continue;
		for (dump->deadlocks++; !thread->deadlock; thread = thread->owner)
			thread->deadlock = dump->deadlocks;
	}
}

static void link_owner(const struct linker *linker, struct dumped_thread *thread)
{
	struct lock_owner owner = thread->lock_owner;
	thread->owner = look_up(linker, owner, thread->monitor);
	// A thread that gets the lock while it is being read can seem to wait for itself.
	if (thread->owner == thread && thread->unmounted && thread->monitor)
		thread->owner = NULL;
	if (thread->owner) {
		thread->owner->waiters++;
		free(TAKE(thread->absent_owner));
	} else if (owner.java_id && (!thread->absent_owner || !*thread->absent_owner)) {
		free(thread->absent_owner);
		thread->absent_owner = xasprintf("#%" PRIu64, owner.java_id);
	}
}

void dump_link_owners(const struct dump_source *source, struct thread_dump *dump)
{
	struct linker linker = {source};
	VEC_FOREACH(thread, &dump->threads) {
		map_insert(&linker.by_id, thread->java_id)->pointer = thread;
		if (!thread->is_virtual) {
			map_insert(&linker.by_address, thread->address)->pointer = thread;
		} else if (!thread->unmounted) {
			thread->carrier = map_get(&linker.by_address, thread->address);
			thread->carrier->mounted = thread;
		}
	}
	read_owners_for_unmounted(&linker, dump);
	find_unmounted_owners(&linker, dump);
	VEC_FOREACH(thread, &dump->threads)
		link_owner(&linker, thread);
	find_deadlocks(&linker, dump);
	map_clear(&linker.by_address);
	map_clear(&linker.by_id);
}
