#include "runtime/hotspot/thread_names.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "runtime/hotspot/threads.h"

#include <sys/uio.h>

// Under ZGC and Shenandoah, the reference to a Thread can go on leading to its old copy. The other
// collectors change every reference to an object that they move.
static uint64_t stamp_expiry_ns(const struct heap_layout *layout)
{
	bool may_keep_old_copies = layout->zgc.bad_mask || layout->forwarded_size;
	return may_keep_old_copies ? clock_monotonic_ns() + NS_PER_S : UINT64_MAX;
}

// Returns 0 if a place cannot be read.
static uint64_t hash_places(pid_t pid, const struct thread_name_stamp *stamp)
{
	uint8_t bytes[STAMP_PLACES * UINT8_MAX];
	struct iovec local = {bytes}, remote[STAMP_PLACES];
	for (size_t i = 0; i < STAMP_PLACES; i++) {
		remote[i] = (struct iovec){(void *)stamp->addresses[i], stamp->sizes[i]};
		local.iov_len += stamp->sizes[i];
	}
	ssize_t size = process_vm_readv(pid, &local, 1, remote, STAMP_PLACES, 0);
	return size == (ssize_t)local.iov_len ? hash_bytes(bytes, local.iov_len) : 0;
}

bool thread_name_is_unchanged(pid_t pid, const struct thread_name_stamp *stamp)
{
	return clock_monotonic_ns() < stamp->expires_ns && stamp->hash &&
	       hash_places(pid, stamp) == stamp->hash;
}

// The places are the references that lead from the JavaThread to the characters of its name, and
// those characters. So the stamp outlives any collection that moves none of these objects.
static struct thread_name_stamp stamp_name(struct heap *heap, uint64_t thread, uint64_t object)
{
	const struct hotspot *jvm = heap_jvm(heap);
	const struct memory *memory = hotspot_memory(jvm);
	const struct heap_layout *layout = heap_layout(heap);
	uint64_t root = thread + layout->thread_object;
	uint64_t name = object + heap_offset(heap, object, "java/lang/Thread.name");
	uint64_t string = heap_reference_at(heap, name);
	uint64_t value = string + heap_offset(heap, string, "java/lang/String.value");
	uint64_t length = heap_reference_at(heap, value) + heap_array_length_offset(heap);
	// The characters start at most 8 bytes after the length. JDK 8 keeps them in a char[].
	uint64_t size = 8 + (memory_integer(memory, length, 4) << (hotspot_version(jvm) < 9));
	return (struct thread_name_stamp){
		.addresses = {layout->handles ? memory_word(memory, root) : root, name, value,
			      length},
		.sizes = {8, layout->oop_size, layout->oop_size, MIN(size, UINT8_MAX)},
		.expires_ns = stamp_expiry_ns(layout),
	};
}

// The stamp is made before the name is read, so no change goes unseen.
char *thread_name_read(struct heap *heap, pid_t pid, uint64_t thread, const char *comm,
		       struct thread_name_stamp *ret_stamp)
{
	struct heap_epoch before = heap_epoch(heap);
	uint64_t object = java_thread_object(heap, thread);
	struct thread_name_stamp stamp = stamp_name(heap, thread, object);
	stamp.hash = hash_places(pid, &stamp);
	CLEANUP(free) char *name = java_thread_object_name(heap, object);

	bool is_certain = name && heap_is_undisturbed(heap, before);
	*ret_stamp = is_certain ? stamp : (struct thread_name_stamp){0};
	return is_certain || (name && *comm && text_starts_with(name, comm)) ? TAKE(name) : NULL;
}
