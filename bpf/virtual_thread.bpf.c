// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Defines the global functions of bpf/virtual_thread.h, for HotSpot. They run in the context of the
// carrier thread. user/runtime/hotspot/virtual_object.c reads the same objects from user space.

#include "bpf/virtual_thread.h"

#include "bpf/java_thread.h"
#include "bpf/sample.h"

#define MAX_NAME_BYTES 2048

_Static_assert(2 * MAX_COPIED_BYTES + sizeof(struct virtual_thread_message) +
			       sizeof(struct hotspot_mounted) <=
		       STACK_COPY_PAGES * 4096,
	       "the verifier must see that the last copy fits the scratch space");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1); // set by the loader
	__type(key, struct watched_key);
	__type(value, __u8);
} watched_threads SEC(".maps");

// Returns NULL unless the process is a JVM that can have virtual threads.
INLINE const struct hotspot_config *config_of(__u32 pid)
{
	const struct process_tables *tables = bpf_map_lookup_elem(&processes, &pid);
	return tables && tables->runtime.hotspot.virtual_threads.klass ? &tables->runtime.hotspot
								       : 0;
}

// Returns the current JavaThread if it is inside a continuation, or else 0.
INLINE __u64 find_carrier(const struct hotspot_config *config, struct task_struct *task)
{
	__u64 thread = thread_in_slot(config, task);
	if (!thread || !config->thread.continuation ||
	    !user_word(thread + config->thread.continuation))
		return 0;
	bool is_java_thread =
		!config->thread.marker ||
		(__u32)user_word(thread + config->thread.marker) == config->thread.marker_value;
	return is_java_thread ? thread : 0;
}

INLINE __u64 mounted_object(const struct hotspot_config *config, __u64 carrier)
{
	const struct heap_layout *heap = &config->heap;
	__u64 object = carrier ? object_at_root(heap, carrier + heap->current_thread) : 0;
	return object && object_klass(heap, object) == config->virtual_threads.klass ? object : 0;
}

// The JVM's own copy of the id is right even while a collection moves the object.
INLINE __u64 id_of(const struct hotspot_config *config, __u64 carrier, __u64 object)
{
	const struct virtual_layout *layout = &config->virtual_threads;
	if (!object)
		return 0;
	return layout->owner_id ? user_word(carrier + layout->owner_id)
				: object_word(&config->heap, object + layout->id);
}

INLINE __u64 find_mounted(bool watch)
{
	struct task_struct *task = current_task();
	const struct thread *thread = thread_of(task);
	const struct hotspot_config *config = thread ? config_of(thread->pid) : 0;
	if (!config)
		return 0;
	__u64 carrier = find_carrier(config, task), object = mounted_object(config, carrier);
	struct watched_key key = {id_of(config, carrier, object), thread->pid};
	if (watch && key.id)
		bpf_map_update_elem(&watched_threads, &key, &(__u8){0}, BPF_ANY);
	return key.id;
}

__noinline __u64 virtual_thread_id(void)
{
	return find_mounted(false);
}

// A carrier reads sockets only inside a continuation.
INLINE bool reads_as_platform_thread(const struct thread *thread, struct task_struct *task)
{
	const struct process_tables *tables =
		bpf_map_lookup_elem(&processes, &(__u32){thread->pid});
	if (!tables || !tables->runtime.hotspot.code_end)
		return false;
	const struct hotspot_config *config = &tables->runtime.hotspot;
	if (!config->thread.continuation)
		return true;
	__u64 java_thread = thread_in_slot(config, task), continuation = 0;
	return java_thread &&
	       !bpf_probe_read_user(&continuation, sizeof(continuation),
				    (const void *)(java_thread + config->thread.continuation)) &&
	       !continuation;
}

__noinline __u64 virtual_thread_watch(void)
{
	struct task_struct *task = current_task();
	struct thread *thread = thread_of(task);
	__u64 id = find_mounted(true);
	if (thread && !id)
		thread->is_no_carrier = reads_as_platform_thread(thread, task);
	return id;
}

__noinline int virtual_thread_unwatch(__u32 pid, __u64 id)
{
	bpf_map_delete_elem(&watched_threads, &(struct watched_key){id, pid});
	return 0;
}

INLINE __u64 load_field(const struct heap_layout *heap, __u64 object, __u32 offset)
{
	return object_load(heap, object_word(heap, object + offset), heap->oop_size);
}

// Returns how many bytes of `data` are in use.
INLINE __u64 copy_name(const struct hotspot_config *config, __u64 object,
		       struct hotspot_mounted *to)
{
	const struct heap_layout *heap = &config->heap;
	const struct virtual_layout *layout = &config->virtual_threads;
	__u64 string = load_field(heap, object, layout->name);
	__u64 array = load_field(heap, string, layout->string_value);
	__u64 size = (__u32)object_word(heap, array + layout->array_length);
	barrier_var(size);
	if (size > MAX_NAME_BYTES ||
	    bpf_probe_read_user(to->data, size, (const void *)(array + layout->array_first_byte)))
		return 0;
	to->name_bytes = size;
	to->name_coder = (__u8)object_word(heap, string + layout->string_coder);
	return (size + 7) & ~7ULL;
}

// Copies the chunks into `data` after its first `used` bytes, and returns how many bytes are then
// in use. It returns 0 unless it has copied all chunks.
INLINE __u64 copy_chunks(const struct hotspot_config *config, __u64 object, __u64 used,
			 struct hotspot_mounted *to)
{
	const struct heap_layout *heap = &config->heap;
	const struct virtual_layout *layout = &config->virtual_threads;
	__u64 chunk =
		load_field(heap, load_field(heap, object, layout->continuation), layout->tail);
	_Pragma("unroll") for (int i = 0; i < MAX_COPIED_CHUNKS; i++)
	{
		if (!chunk)
			return used;
		__u64 sp = (__u32)object_word(heap, chunk + layout->sp);
		__u64 bottom = (__u32)object_word(heap, chunk + layout->bottom);
		if (sp < bottom) {
			__u64 first = sp - CHUNK_WORDS_BELOW_SP, size = 8 * (bottom - first);
			barrier_var(size);
			barrier_var(used);
			if (size > MAX_COPIED_BYTES || used > MAX_COPIED_BYTES ||
			    bpf_probe_read_user((__u8 *)to->data + used, size,
						(const void *)(chunk + layout->words + 8 * first)))
				return 0;
			to->chunk_bytes[i] = size;
			used += size;
		}
		chunk = load_field(heap, chunk, layout->parent);
	}
	return chunk ? 0 : used;
}

__noinline int virtual_thread_describe(__u32 slot)
{
	struct scratch *scratch = bpf_map_lookup_elem(&scratches, &(__u32){slot});
	const struct hotspot_config *config = scratch ? config_of(scratch->sample.header.pid) : 0;
	if (!config)
		return 0;
	struct sample_message *sample = &scratch->sample;
	__u64 carrier = sample->runtime.hotspot.address, object = mounted_object(config, carrier);
	sample->virtual_thread = id_of(config, carrier, object);
	if (!sample->virtual_thread ||
	    (sample->event != EVENT_WAIT && sample->event != settings.running_event))
		return 0;

	// The walk is over, so its space is free.
	struct virtual_thread_message *message = (void *)scratch->walk;
	struct hotspot_mounted *mounted = (void *)message->data;
	message->header = sample->header;
	message->header.type = MESSAGE_VIRTUAL_THREAD;
	message->id = sample->virtual_thread;
	__builtin_memset(mounted, 0, sizeof(*mounted));
	__u64 name_bytes = copy_name(config, object, mounted);
	__u64 size = has_room_for_copy() ? copy_chunks(config, object, name_bytes, mounted) : 0;
	if (!size) {
		__builtin_memset(mounted->chunk_bytes, 0, sizeof(mounted->chunk_bytes));
		size = name_bytes;
	}
	barrier_var(size);
	return size <= 2 * MAX_COPIED_BYTES &&
	       message_send(message, sizeof(*message) + sizeof(*mounted) + size, false);
}
