#include "runtime/hotspot/thread_names.h"

#include "base/clock.h"
#include "base/text.h"
#include "runtime/hotspot/threads.h"

#include <sys/uio.h>

// Under ZGC and Shenandoah, the reference to a Thread can go on leading to its old copy.
#define STAMP_LIFE_NS NS_PER_S

bool thread_name_is_unchanged(pid_t pid, const struct thread_name_stamp *stamp)
{
	if (clock_monotonic_ns() >= stamp->expires_ns)
		return false;
	uint64_t values[STAMP_PLACES] = {0};
	struct iovec local[STAMP_PLACES], remote[STAMP_PLACES];
	ssize_t size = 0;
	for (size_t i = 0; i < STAMP_PLACES; i++) {
		local[i] = (struct iovec){&values[i], stamp->sizes[i]};
		remote[i] = (struct iovec){(void *)stamp->addresses[i], stamp->sizes[i]};
		size += stamp->sizes[i];
	}
	return process_vm_readv(pid, local, STAMP_PLACES, remote, STAMP_PLACES, 0) == size &&
	       memcmp(values, stamp->values, sizeof(values)) == 0;
}

static void add_place(const struct heap *heap, struct thread_name_stamp *stamp, size_t index,
		      uint64_t address, size_t size)
{
	stamp->addresses[index] = address;
	stamp->sizes[index] = size;
	stamp->values[index] = memory_integer(hotspot_memory(heap_jvm(heap)), address, size);
}

// A String never changes, so a new name is a new reference. Only after a collection can it have the
// address of the old one. Each place is stamped before it is followed, so no change goes unseen.
char *thread_name_read(struct heap *heap, uint64_t thread, const char *comm,
		       struct thread_name_stamp *ret_stamp)
{
	const struct hotspot *jvm = heap_jvm(heap);
	const struct layout *layout = hotspot_layout(jvm);
	struct thread_name_stamp stamp = {.expires_ns = clock_monotonic_ns() + STAMP_LIFE_NS};
	struct heap_epoch before = heap_epoch(heap);
	add_place(heap, &stamp, 0,
		  hotspot_read(jvm, 0, layout->java_heap) + layout->collection_count.offset,
		  layout->collection_count.size);
	uint64_t root = thread + heap_layout(heap)->thread_object;
	add_place(heap, &stamp, 1,
		  heap_layout(heap)->handles ? memory_word(hotspot_memory(jvm), root) : root, 8);
	uint64_t object = java_thread_object(heap, thread);
	add_place(heap, &stamp, 2, object + heap_offset(heap, object, "java/lang/Thread.name"),
		  heap_layout(heap)->oop_size);
	CLEANUP(free) char *name = java_thread_object_name(heap, object);

	bool is_certain = name && heap_is_undisturbed(heap, before);
	*ret_stamp = is_certain ? stamp : (struct thread_name_stamp){0};
	return is_certain || (name && *comm && text_starts_with(name, comm)) ? TAKE(name) : NULL;
}
