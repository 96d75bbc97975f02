#include "runtime/hotspot/dump.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "proc/process.h"
#include "runtime/hotspot/dump_owners.h"
#include "runtime/hotspot/dump_virtual.h"
#include "runtime/hotspot/threads.h"
#include "runtime/hotspot/virtual_reader.h"
#include "runtime/hotspot/walk_config.h"
#include "unwind/host_walk.h"

#include <string.h>

#define WALK_ATTEMPTS 4
// How long a whole dump may wait for collections to end, and how often it looks.
#define PATIENCE_US 3000000
#define PAUSE_POLL_US 1000

struct dumper {
	pid_t pid;
	uint32_t max_depth;
	struct virtual_objects *objects; // or NULL
	struct host_walker *walker;
	struct host_source memory;
	struct dump_source source;
	struct map tids;    // by inner tid
	uint64_t waited_us; // for collections to end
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
	const struct heap *heap = dumper->source.heap;
	return memory_integer(hotspot_memory(heap_jvm(heap)),
			      thread->address + heap_layout(heap)->thread_state, 4);
}

// Sets the id and the name of `mounted`, and returns its object; or 0.
static uint64_t read_mounted(struct dumper *dumper, const struct hotspot_thread *carrier,
			     struct dumped_thread *mounted)
{
	struct virtual_objects *objects = carrier->continuation ? dumper->objects : NULL;
	uint64_t object = objects ? virtual_object_mounted_on(objects, carrier->address) : 0;
	free(mounted->name);
	mounted->java_id = object ? virtual_object_id(objects, object) : 0;
	mounted->name = object ? virtual_object_name(objects, object) : NULL;
	return object;
}

// The frames that a mounted thread has in the heap take the place of the gap that stands for them.
static void add_frames(struct dumper *dumper, const struct raw_stack *stack, uint64_t mounted,
		       struct dumped_thread *thread)
{
	struct virtual_objects *objects = dumper->objects;
	for (const struct raw_frame *frame = stack->frames; frame < stack->frames + stack->depth;
	     frame++) {
		size_t before = thread->frames.count;
		enum walk_status status = WALK_UNREADABLE_STACK;
		if (mounted && frame->tag == RAW_TAG(RAW_GAP, GAP_HEAP)) {
			chunk_walker_refresh(&objects->walker, heap_epoch(objects->heap).number);
			status = virtual_object_walk(
				objects, virtual_object_position(objects, mounted),
				dumper->max_depth, &thread->frames, &(uint32_t){0});
		}
		if (status == WALK_TRUNCATED) {
			thread->truncated = true;
			return;
		}
		if (status != WALK_COMPLETE) {
			thread->frames.count = before;
			VEC_PUSH(&thread->frames, *frame);
		}
	}
}

// The frames are valid only if the thread has stayed where it left Java code. Its lock and the
// virtual thread that it carries are read between the same two looks, so that they go with the
// stack.
static void try_walk(struct dumper *dumper, struct dumped_thread *thread,
		     struct dumped_thread *mounted)
{
	struct walk_start start = {.runtime.hotspot.address = thread->address}, after = start;
	bool in_java = read_state(dumper, thread) == JAVA_THREAD_IN_JAVA;
	host_walker_read_thread(dumper->walker, &dumper->memory, &start);
	dump_read_lock(&dumper->source, thread);
	uint64_t object = read_mounted(dumper, &start.runtime.hotspot, mounted);
	if (in_java)
		return;
	const struct raw_stack *stack = host_walker_walk(dumper->walker, &dumper->memory, &start);
	thread->truncated = stack->status == WALK_TRUNCATED;
	thread->walked = thread->truncated || stack->status == WALK_COMPLETE;
	add_frames(dumper, stack, object, thread);
	host_walker_read_thread(dumper->walker, &dumper->memory, &after);
	thread->walked &= read_state(dumper, thread) != JAVA_THREAD_IN_JAVA &&
			  memcmp(&start.runtime.hotspot, &after.runtime.hotspot,
				 sizeof(start.runtime.hotspot)) == 0;
	if (!thread->walked)
		thread->frames.count = 0;
}

static void describe(struct dumper *dumper, struct dumped_thread *thread)
{
	struct heap *heap = dumper->source.heap;
	struct process_status facts = {0};
	error_discard(process_read(thread->tid, &facts));
	uint32_t state = read_state(dumper, thread);
	thread->blocked_in_vm = state == JAVA_THREAD_BLOCKED;
	thread->running = thread->wait == DUMPED_NO_OBJECT && !thread->blocked_in_vm &&
			  (state == JAVA_THREAD_IN_JAVA || facts.state == 'R');
	uint64_t self = java_thread_object(heap, thread->address);
	thread->name = java_thread_object_name(heap, self) ?: xstrdup(facts.comm);
	thread->java_id = heap_integer(heap, self, "java/lang/Thread.tid", 8);
	CLEANUP(free)
	char *times = file_try_read("/proc/%d/task/%d/schedstat", dumper->pid, thread->tid);
	thread->kernel_function = file_try_read("/proc/%d/task/%d/wchan", dumper->pid, thread->tid);
	thread->cpu_ns = times ? strtoull(times, NULL, 10) : 0;
}

static void read_thread(struct dumper *dumper, struct dumped_thread *thread,
			struct dumped_thread *mounted)
{
	for (int attempt = 0; attempt < WALK_ATTEMPTS && !thread->walked; attempt++)
		try_walk(dumper, thread, mounted);
	describe(dumper, thread);
	if (thread->lock_owner.object)
		thread->absent_owner =
			java_thread_object_name(dumper->source.heap, thread->lock_owner.object);
}

static void clear_thread(struct dumped_thread *thread)
{
	free(thread->name);
	free(thread->kernel_function);
	free(thread->absent_owner);
	VEC_FREE(&thread->frames);
	*thread = (struct dumped_thread){thread->address, thread->tid};
}

// Returns false if the thread had to be read while a collection was moving objects.
static bool read_between_collections(struct dumper *dumper, struct dumped_thread *thread,
				     struct dumped_thread *mounted)
{
	const struct heap *heap = dumper->source.heap;
	for (; dumper->waited_us < PATIENCE_US; dumper->waited_us += PAUSE_POLL_US) {
		struct heap_epoch epoch = heap_epoch(heap);
		if (epoch.in_pause) {
			usleep(PAUSE_POLL_US);
			continue;
		}
		read_thread(dumper, thread, mounted);
		if (heap_is_undisturbed(heap, epoch))
			return true;
		clear_thread(thread);
	}
	struct heap_epoch epoch = heap_epoch(heap);
	read_thread(dumper, thread, mounted);
	return heap_is_undisturbed(heap, epoch);
}

// A mounted virtual thread follows its carrier in the dump, and takes over the carrier's wait.
static void add_thread(struct dumper *dumper, struct dumped_thread thread, struct thread_dump *dump)
{
	struct dumped_thread mounted = {0};
	dump->disturbed |= !read_between_collections(dumper, &thread, &mounted);
	if (!mounted.java_id) {
		free(mounted.name);
		VEC_PUSH(&dump->threads, thread);
		return;
	}
	struct dumped_thread carrier = {
		.address = thread.address,
		.tid = thread.tid,
		.java_id = thread.java_id,
		.name = thread.name,
		.cpu_ns = thread.cpu_ns,
		.walked = true,
	};
	thread.java_id = mounted.java_id;
	thread.name = mounted.name;
	thread.is_virtual = true;
	VEC_PUSH(&dump->threads, carrier);
	VEC_PUSH(&dump->threads, thread);
}

static void name_classes(const struct heap *heap, struct thread_dump *dump)
{
	CLEANUP(map_clear) struct map names = {0};
	VEC_FOREACH(thread, &dump->threads) {
		if (!map_find(&names, thread->klass)) {
			CLEANUP(free)
			char *name = hotspot_class_name(heap_jvm(heap), thread->klass);
			map_insert(&names, thread->klass)->pointer =
				name ? (void *)intern_string(&dump->class_names, name) : NULL;
		}
		thread->class_name = map_get(&names, thread->klass);
	}
}

void thread_dump_read(pid_t pid, struct heap *heap, const struct code_cache *cache,
		      struct virtual_objects *objects, uint32_t max_depth, struct thread_dump *ret)
{
	struct process_tables tables;
	process_tables_reset(&tables, 1);
	walk_config_read(cache, &tables.runtime.hotspot);
	CLEANUP(host_walker_destroy) struct host_walker *walker = host_walker_create(max_depth);
	struct dumper dumper = {
		pid, max_depth, objects, walker, {&tables, read_memory, .context = heap}, {heap}};
	CLEANUP(java_threads_destroy) struct java_threads *threads = java_threads_create(heap);
	java_threads_list(threads, &dumper.source.addresses);
	map_tids(&dumper);

	*ret = (struct thread_dump){.one_in = 1};
	VEC_FOREACH(address, &dumper.source.addresses) {
		const union map_value *tid =
			map_find(&dumper.tids, java_thread_tid(heap, *address));
		if (tid)
			add_thread(&dumper, (struct dumped_thread){*address, (pid_t)tid->number},
				   ret);
	}
	CLEANUP(virtual_reader_close) struct virtual_reader *reader = NULL;
	if (objects)
		ret->virtual_failure = virtual_reader_open(pid, max_depth, &reader);
	if (reader) {
		virtual_reader_insist(reader, (PATIENCE_US - dumper.waited_us) * NS_PER_US);
		dump_virtual_add(reader, ret);
	}
	dumper.source.reader = reader;
	name_classes(heap, ret);
	dump_link_owners(&dumper.source, ret);
	VEC_FREE(&dumper.source.addresses);
	map_clear(&dumper.tids);
}

void thread_dump_clear(struct thread_dump *dump)
{
	VEC_FOREACH(thread, &dump->threads)
		clear_thread(thread);
	VEC_FREE(&dump->threads);
	virtual_scan_clear(&dump->virtual_threads);
	intern_clear(&dump->class_names);
	error_destroy(dump->virtual_failure);
}
