#include "runtime/hotspot/objects/roots.h"

#include "runtime/hotspot/objects/stack_roots.h"
#include "runtime/hotspot/threads.h"

#define MAX_HANDLE_BLOCKS (1 << 20)

struct finder {
	struct heap *heap;
	const struct hotspot *jvm;
	const struct memory *memory;
	struct slot_reader *slots;
	struct graph *graph;
};

static struct vm_field field_named(const struct hotspot *jvm, const char *names)
{
	return vmstructs_field(hotspot_tables(jvm), names);
}

void roots_find_constants(const struct klasses *klasses, struct u64_vec *ret)
{
	const struct hotspot *jvm = heap_jvm(klasses->heap);
	struct vm_field in_pool = field_named(jvm, "ConstantPool::_resolved_references"); // JDK 8
	struct vm_field cache = field_named(jvm, "ConstantPool::_cache");
	struct vm_field in_cache = field_named(jvm, "ConstantPoolCache::_resolved_references");
	VEC_FOREACH(klass, &klasses->list) {
		if ((int32_t)(*klass)->layout_helper < 0)
			continue;
		uint64_t pool =
			hotspot_read(jvm, (*klass)->address, heap_fields(klasses->heap)->pool);
		uint64_t handle = in_pool.exists ? hotspot_read(jvm, pool, in_pool)
						 : hotspot_read(jvm, hotspot_read(jvm, pool, cache),
								in_cache);
		if (handle)
			VEC_PUSH(ret, handle);
	}
}

static void add_handle(const struct finder *finder, uint64_t handle, enum root_kind kind)
{
	graph_add_root(finder->graph, handle ? slots_read_handle(finder->slots, handle) : 0, kind);
}

static void add_thread(const struct finder *finder, uint64_t thread)
{
	const struct heap_layout *layout = heap_layout(finder->heap);
	const uint16_t offsets[] = {layout->thread_object, layout->current_thread};
	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		uint64_t member = thread + offsets[i];
		add_handle(finder, layout->handles ? memory_word(finder->memory, member) : member,
			   ROOT_THREAD);
	}
}

// JDK 8 keeps a chain of JNIHandleBlocks. A slot that is free holds no address in the heap.
static void add_handle_blocks(const struct finder *finder, uint64_t block)
{
	const uint32_t block_size = 32;
	struct vm_field handles = field_named(finder->jvm, "JNIHandleBlock::_handles");
	struct vm_field top = field_named(finder->jvm, "JNIHandleBlock::_top");
	struct vm_field next = field_named(finder->jvm, "JNIHandleBlock::_next");
	for (size_t blocks = 0; block && blocks < MAX_HANDLE_BLOCKS; blocks++) {
		uint32_t used = hotspot_read(finder->jvm, block, top);
		for (uint64_t i = 0; i < MIN(used, block_size); i++)
			add_handle(finder, block + handles.offset + 8 * i, ROOT_JNI);
		block = used < block_size ? 0 : hotspot_read(finder->jvm, block, next);
	}
}

// No JDK exports the members of an OopStorage. One of its first points to the array of its blocks,
// and is known by the first block's pointer back to the storage.
static void add_storage(const struct finder *finder, uint64_t storage)
{
	struct block {
		uint64_t references[64], allocated, owner;
	};
	struct active_array {
		uint64_t size, count, users, first_block;
	} array;
	for (uint64_t member = storage; member < storage + 32; member += 8) {
		uint64_t address = memory_word(finder->memory, member);
		if (!memory_read(finder->memory, &array, sizeof(array), address) ||
		    array.count > MIN(array.size, MAX_HANDLE_BLOCKS) ||
		    memory_word(finder->memory,
				array.first_block + offsetof(struct block, owner)) != storage)
			continue;
		for (uint64_t i = 0; i < array.count; i++) {
			uint64_t block = memory_word(
				finder->memory,
				address + offsetof(struct active_array, first_block) + 8 * i);
			uint64_t allocated = memory_word(finder->memory,
							 block + offsetof(struct block, allocated));
			for (; allocated; allocated &= allocated - 1)
				add_handle(finder, block + 8ULL * __builtin_ctzll(allocated),
					   ROOT_JNI);
		}
		return;
	}
}

void roots_read(const struct klasses *klasses, const struct u64_vec *constants,
		struct slot_reader *slots, struct graph *graph)
{
	const struct hotspot *jvm = heap_jvm(klasses->heap);
	struct finder finder = {klasses->heap, jvm, hotspot_memory(jvm), slots, graph};
	graph->roots.count = 0;
	slots_expire(slots);
	VEC_FOREACH(klass, &klasses->list)
		add_handle(&finder, (*klass)->mirror, ROOT_CLASS);
	VEC_FOREACH(handle, constants)
		add_handle(&finder, *handle, ROOT_CLASS);

	CLEANUP(vec_free) struct u64_vec threads = {0};
	CLEANUP(java_threads_destroy)
	struct java_threads *list = java_threads_create(klasses->heap);
	java_threads_list(list, &threads);
	VEC_FOREACH(thread, &threads)
		add_thread(&finder, *thread);
	stack_roots_read(klasses->heap, &threads, slots, graph);

	uint64_t globals = hotspot_read(jvm, 0, field_named(jvm, "JNIHandles::_global_handles"));
	if (vmstructs_type_size(hotspot_tables(jvm), "OopStorage"))
		add_storage(&finder, globals);
	else
		add_handle_blocks(&finder, globals);
}
