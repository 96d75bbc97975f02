// The unwinder's cached rules must not outlive the compiled code that they describe.
#include "base/attributes.h"
#include "unwind/host_walk.h"

#include <criterion/criterion.h>
#include <stddef.h>
#include <string.h>

#define SEGMENTS 8
#define SEGMENT_SHIFT 6
#define FIELD(member) \
	{ \
		offsetof(struct header, member), sizeof((struct header){0}.member) \
	}

struct header {
	uint64_t used, code_start, code_end;
	const char *name;
	uint32_t compile_id;
};

// A JVM with nothing but a code heap.
static struct {
	uint64_t heap[SEGMENTS][(1 << SEGMENT_SHIFT) / 8];
	uint8_t segment_map[SEGMENTS];
	char kind[8];
	uint32_t collections;
	uint64_t stack[16];
} jvm = {.kind = "nmethod"};

static bool read_jvm(UNUSED void *context, void *to, size_t size, uint64_t address)
{
	uint64_t offset = address - (uintptr_t)&jvm;
	if (offset > sizeof(jvm) || size > sizeof(jvm) - offset)
		return false;
	memcpy(to, (char *)&jvm + offset, size);
	return true;
}

// The nmethod takes the rest of the heap, and what stands before it is left as it is.
static void place_nmethod(size_t segment, uint32_t compile_id)
{
	struct header header = {true, (uintptr_t)jvm.heap[segment + 1],
				(uintptr_t)jvm.heap + sizeof(jvm.heap), jvm.kind, compile_id};
	memcpy(jvm.heap[segment], &header, sizeof(header));
	for (size_t i = segment; i < SEGMENTS; i++)
		jvm.segment_map[i] = i - segment;
	jvm.collections++;
}

static uint32_t compile_id_at(struct host_walker *walker, const void *pc)
{
	static struct process_tables tables;
	process_tables_reset(&tables, 1);
	tables.runtime.hotspot = (struct hotspot_config){
		.code_start = (uintptr_t)jvm.heap,
		.code_end = (uintptr_t)jvm.heap + sizeof(jvm.heap),
		.heaps = {{{(uintptr_t)jvm.heap, sizeof(jvm.heap)}, (uintptr_t)jvm.segment_map}},
		.collection_count = (uintptr_t)&jvm.collections,
		.segment_shift = SEGMENT_SHIFT,
		.blob = {.header_size = sizeof(struct header),
			 .used = FIELD(used),
			 .name = FIELD(name),
			 .code_start = FIELD(code_start),
			 .code_end = FIELD(code_end),
			 .stubs = FIELD(code_end),
			 .verified_entry = FIELD(code_start),
			 .compile_id = FIELD(compile_id)},
	};
	struct walk_start start = {.registers = {.pc = (uintptr_t)pc, .sp = (uintptr_t)jvm.stack}};
	const struct raw_stack *stack =
		host_walker_walk(walker, &(struct host_source){&tables, read_jvm}, &start);
	cr_assert(stack->depth && RAW_KIND(stack->frames[0].tag) == RAW_COMPILED);
	return RAW_JAVA_IDENTITY(stack->frames[0].tag);
}

Test(code_cache, the_header_of_a_freed_nmethod_does_not_name_the_code_in_its_place)
{
	CLEANUP(host_walker_destroy) struct host_walker *walker = host_walker_create(16);
	place_nmethod(0, 1);
	cr_expect_eq(compile_id_at(walker, jvm.heap[5]), 1);
	place_nmethod(2, 2);
	cr_expect_eq(compile_id_at(walker, jvm.heap[5]), 2);
}
