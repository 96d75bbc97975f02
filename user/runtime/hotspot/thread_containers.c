#include "runtime/hotspot/thread_containers.h"

#include "runtime/hotspot/threads.h"

#define MAX_CONTAINERS (1 << 18)
#define MAX_NESTED_SCOPES 256

static void add_set(struct heap *heap, uint64_t set, struct u64_vec *maps)
{
	uint64_t map = concurrent_map_of_set(heap, set);
	if (map)
		VEC_PUSH(maps, map);
}

static uint64_t threads_of(struct heap *heap, uint64_t container)
{
	uint64_t flock = heap_reference(heap, container,
					"jdk/internal/misc/ThreadFlock$ThreadContainerImpl.flock");
	if (flock)
		return heap_reference(heap, flock, "jdk/internal/misc/ThreadFlock.threads");
	return heap_reference(heap, container, "java/util/concurrent/ThreadPerTaskExecutor.threads")
		       ?: heap_reference(heap, container,
					 "jdk/internal/vm/SharedThreadContainer.virtualThreads");
}

void thread_containers_list_scopes(struct heap *heap, uint64_t innermost, struct u64_vec *maps)
{
	uint64_t scope = innermost;
	for (int depth = 0; scope && depth < MAX_NESTED_SCOPES; depth++) {
		add_set(heap, threads_of(heap, scope), maps);
		scope = heap_reference(heap, scope, "jdk/internal/vm/StackableScope.previous");
	}
}

// The class is loaded when the first virtual thread starts, if not before.
static bool find_statics(struct thread_containers *containers)
{
	struct heap *heap = containers->heap;
	if (containers->root_threads.klass)
		return true;
	uint64_t klass = class_find_in_boot_loader(heap, "jdk/internal/vm/ThreadContainers",
						   &containers->containers_class);
	containers->root = heap_find_static(heap, klass, "ROOT_CONTAINER");
	containers->registry = heap_find_static(heap, klass, "CONTAINER_REGISTRY");
	uint64_t root = heap_static_reference(heap, containers->root);
	// Each kind of root container has one of these two fields, and a misread object has none.
	struct static_field threads = heap_find_static(heap, heap_klass(heap, root), "VTHREADS");
	containers->root_is_untracked =
		heap_find_static(heap, heap_klass(heap, root), "VTHREAD_COUNT").offset;
	if (threads.offset || containers->root_is_untracked)
		containers->root_threads = threads;
	return containers->root_threads.klass;
}

// Most programs never open a scope, and are spared a look at each platform thread.
static size_t add_scopes_of_platform_threads(struct thread_containers *containers,
					     struct u64_vec *maps)
{
	struct heap *heap = containers->heap;
	if (!class_find_in_boot_loader(heap, "jdk/internal/misc/ThreadFlock",
				       &containers->flock_class))
		return 0;
	CLEANUP(java_threads_destroy) struct java_threads *threads = java_threads_create(heap);
	CLEANUP(vec_free) struct u64_vec addresses = {0};
	java_threads_list(threads, &addresses);
	VEC_FOREACH(address, &addresses)
		thread_containers_list_scopes(
			heap,
			heap_reference(heap, java_thread_object(heap, *address),
				       "java/lang/Thread.headStackableScopes"),
			maps);
	return addresses.count;
}

size_t thread_containers_list(struct thread_containers *containers, struct u64_vec *maps)
{
	struct heap *heap = containers->heap;
	if (!find_statics(containers))
		return 0;
	add_set(heap, heap_static_reference(heap, containers->root_threads), maps);
	CLEANUP(vec_free) struct concurrent_entries references = {0};
	uint64_t registry =
		concurrent_map_of_set(heap, heap_static_reference(heap, containers->registry));
	concurrent_map_list(heap, registry, (struct hash_range){0}, MAX_CONTAINERS, &references);
	VEC_FOREACH(entry, &references) {
		uint64_t container =
			heap_reference(heap, entry->key, "java/lang/ref/Reference.referent");
		add_set(heap, threads_of(heap, container), maps);
	}
	return references.count + add_scopes_of_platform_threads(containers, maps);
}
