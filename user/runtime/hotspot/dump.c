#include "runtime/hotspot/dump.h"

#include "base/alloc.h"
#include "base/file.h"
#include "proc/process.h"
#include "runtime/hotspot/threads.h"
#include "runtime/hotspot/walk_config.h"
#include "unwind/host_walk.h"

#include <inttypes.h>
#include <string.h>

#define WALK_ATTEMPTS 4
// How long a whole dump may wait for collections to end, and how often it looks.
#define PATIENCE_US 3000000
#define PAUSE_POLL_US 1000
#define STATUS_BLOCKED_ON_MONITOR 0x400 // a bit of Thread.threadStatus
// Threads that are seen one after the other can seem to wait for each other, but not for this long.
#define DEADLOCK_CHECK_US 20000

struct dumper {
	pid_t pid;
	struct heap *heap;
	struct host_walker *walker;
	struct host_source source;
	struct u64_vec addresses;
	struct map tids;       // by inner tid
	struct map by_address; // the dumped threads
	uint64_t waited_us;    // for collections to end
};

static bool read_memory(void *context, void *to, size_t size, uint64_t address)
{
	return memory_read(hotspot_memory(heap_jvm(context)), to, size, address);
}

static void map_tids(struct dumper *dumper)
{
	CLEANUP(vec_free) struct pid_vec tids = {0};
	process_list_threads(dumper->pid, &tids);
	VEC_FOREACH(tid, &tids) {
		struct process_status facts;
		if (!error_discard(process_read(*tid, &facts)))
			map_insert(&dumper->tids, facts.inner_pid)->number = *tid;
	}
}

static uint32_t read_state(const struct dumper *dumper, const struct dumped_thread *thread)
{
	return memory_integer(hotspot_memory(heap_jvm(dumper->heap)),
			      thread->address + heap_layout(dumper->heap)->thread_state, 4);
}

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

static struct lock_owner read_lock(struct dumper *dumper, struct dumped_thread *thread)
{
	struct lock_wait wait = read_wait(dumper->heap, thread->address, &thread->wait);
	thread->object = wait.object;
	if (thread->wait != DUMPED_MONITOR && thread->wait != DUMPED_BLOCKER)
		return (struct lock_owner){0};
	return lock_find_owner(dumper->heap, &wait, &dumper->addresses);
}

// The frames hold only if the thread has stayed where it left Java code. Its lock is read between
// the same two looks, so that it goes with the stack.
static struct lock_owner try_walk(struct dumper *dumper, struct dumped_thread *thread)
{
	struct walk_start start = {.runtime.hotspot.address = thread->address}, after = start;
	bool in_java = read_state(dumper, thread) == JAVA_THREAD_IN_JAVA;
	host_walker_read_thread(dumper->walker, &dumper->source, &start);
	struct lock_owner owner = read_lock(dumper, thread);
	if (in_java)
		return owner;
	const struct raw_stack *stack = host_walker_walk(dumper->walker, &dumper->source, &start);
	thread->truncated = stack->status == WALK_TRUNCATED;
	thread->walked = thread->truncated || stack->status == WALK_COMPLETE;
	VEC_APPEND(&thread->frames, stack->frames, stack->depth);
	host_walker_read_thread(dumper->walker, &dumper->source, &after);
	thread->walked &= read_state(dumper, thread) != JAVA_THREAD_IN_JAVA &&
			  memcmp(&start.runtime.hotspot, &after.runtime.hotspot,
				 sizeof(start.runtime.hotspot)) == 0;
	if (!thread->walked)
		thread->frames.count = 0;
	return owner;
}

static void read_thread(struct dumper *dumper, struct dumped_thread *thread)
{
	struct heap *heap = dumper->heap;
	struct lock_owner owner = {0};
	for (int attempt = 0; attempt < WALK_ATTEMPTS && !thread->walked; attempt++)
		owner = try_walk(dumper, thread);
	if (thread->object)
		thread->class_name =
			hotspot_class_name(heap_jvm(heap), heap_klass(heap, thread->object));
	thread->owner = map_get(&dumper->by_address, owner.thread);
	if (owner.object)
		thread->absent_owner = java_thread_object_name(heap, owner.object);
	else if (owner.java_id)
		thread->absent_owner = xasprintf("#%" PRIu64, owner.java_id);

	struct process_status facts = {0};
	error_discard(process_read(thread->tid, &facts));
	uint32_t state = read_state(dumper, thread);
	thread->blocked_in_vm = state == JAVA_THREAD_BLOCKED;
	thread->running = thread->wait == DUMPED_NO_OBJECT && !thread->blocked_in_vm &&
			  (state == JAVA_THREAD_IN_JAVA || facts.state == 'R');
	thread->name = java_thread_object_name(heap, java_thread_object(heap, thread->address))
			       ?: xstrdup(facts.comm);
	CLEANUP(free)
	char *times = file_try_read("/proc/%d/task/%d/schedstat", dumper->pid, thread->tid);
	thread->kernel_function = file_try_read("/proc/%d/task/%d/wchan", dumper->pid, thread->tid);
	thread->cpu_ns = times ? strtoull(times, NULL, 10) : 0;
}

static void clear_thread(struct dumped_thread *thread)
{
	free(thread->name);
	free(thread->kernel_function);
	free(thread->class_name);
	free(thread->absent_owner);
	VEC_FREE(&thread->frames);
	*thread = (struct dumped_thread){thread->address, thread->tid, .waiters = thread->waiters};
}

// Returns false if the thread had to be read while a collection was moving objects.
static bool read_between_collections(struct dumper *dumper, struct dumped_thread *thread)
{
	for (; dumper->waited_us < PATIENCE_US; dumper->waited_us += PAUSE_POLL_US) {
		struct heap_epoch epoch = heap_epoch(dumper->heap);
		if (epoch.in_pause) {
			usleep(PAUSE_POLL_US);
			continue;
		}
		read_thread(dumper, thread);
		if (heap_is_undisturbed(dumper->heap, epoch))
			return true;
		clear_thread(thread);
	}
	struct heap_epoch epoch = heap_epoch(dumper->heap);
	read_thread(dumper, thread);
	return heap_is_undisturbed(dumper->heap, epoch);
}

static bool cycle_lasts(struct dumper *dumper, const struct dumped_thread *first)
{
	usleep(DEADLOCK_CHECK_US);
	const struct dumped_thread *thread = first;
	do {
		struct dumped_thread now = {.address = thread->address};
		if (read_lock(dumper, &now).thread != thread->owner->address ||
		    now.wait != thread->wait)
			return false;
		thread = thread->owner;
	} while (thread != first);
	return true;
}

// A thread waits for one owner at most, so each trail of owners ends or runs into one cycle.
static void find_deadlocks(struct dumper *dumper, struct thread_dump *dump)
{
	CLEANUP(map_clear) struct map trails = {0};
	VEC_FOREACH(first, &dump->threads) {
		struct dumped_thread *thread = first;
		for (; thread && !map_find(&trails, thread->address); thread = thread->owner)
			map_insert(&trails, thread->address)->pointer = first;
		if (!thread || map_get(&trails, thread->address) != first ||
		    !cycle_lasts(dumper, thread))
			continue;
		for (dump->deadlocks++; !thread->deadlock; thread = thread->owner)
			thread->deadlock = dump->deadlocks;
	}
}

void thread_dump_read(pid_t pid, struct heap *heap, const struct code_cache *cache,
		      uint32_t max_depth, struct thread_dump *ret)
{
	struct process_tables tables;
	process_tables_reset(&tables, 1);
	walk_config_read(cache, &tables.runtime.hotspot);
	CLEANUP(host_walker_destroy) struct host_walker *walker = host_walker_create(max_depth);
	struct dumper dumper = {pid, heap, walker, {&tables, read_memory, .context = heap}};
	CLEANUP(java_threads_destroy) struct java_threads *threads = java_threads_create(heap);
	java_threads_list(threads, &dumper.addresses);
	map_tids(&dumper);

	*ret = (struct thread_dump){0};
	VEC_FOREACH(address, &dumper.addresses) {
		const union map_value *tid =
			map_find(&dumper.tids, java_thread_tid(heap, *address));
		if (tid)
			VEC_PUSH(&ret->threads, {*address, (pid_t)tid->number});
	}
	VEC_FOREACH(thread, &ret->threads)
		map_insert(&dumper.by_address, thread->address)->pointer = thread;
	VEC_FOREACH(thread, &ret->threads) {
		ret->disturbed |= !read_between_collections(&dumper, thread);
		if (thread->owner)
			thread->owner->waiters++;
	}
	find_deadlocks(&dumper, ret);
	VEC_FREE(&dumper.addresses);
	map_clear(&dumper.tids);
	map_clear(&dumper.by_address);
}

void thread_dump_clear(struct thread_dump *dump)
{
	VEC_FOREACH(thread, &dump->threads)
		clear_thread(thread);
	VEC_FREE(&dump->threads);
}
