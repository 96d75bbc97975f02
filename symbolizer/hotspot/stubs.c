#include "symbolizer/hotspot/stubs.h"

// The JVM has a list of StubCodeDescs, each of which begins with these. Neither the type nor the
// list's head is in its tables.
#define DESC_NEXT 0
#define DESC_NAME 16

#define MAX_STUBS 2048
#define MAX_STUB_BYTES (1 << 20)
#define SEARCH_BYTES 8192

static bool read_desc(const struct hotspot *jvm, const struct memory *memory, uint64_t desc,
		      struct stub *stub)
{
	uint64_t range[2];
	if (!desc || desc % 8 ||
	    !memory_read(memory, range, sizeof(range), desc + hotspot_layout(jvm)->stub_range))
		return false;
	// The end is 0 while the stub is being generated.
	*stub = (struct stub){range[0], range[1]};
	return stub->start && stub->end - stub->start < MAX_STUB_BYTES &&
	       memory_string(memory, memory_word(memory, desc + DESC_NAME), stub->name,
			     sizeof(stub->name));
}

// Adds all stubs from `newest` back to the known stubs. If a read fails, it adds none.
static bool read_list(struct stubs *stubs, const struct hotspot *jvm, const struct memory *memory,
		      uint64_t newest)
{
	size_t known = stubs->list.count;
	for (uint64_t desc = newest; desc != stubs->newest;
	     desc = memory_word(memory, desc + DESC_NEXT)) {
		struct stub stub;
		if (stubs->list.count == MAX_STUBS || !read_desc(jvm, memory, desc, &stub)) {
			stubs->list.count = known;
			return false;
		}
		VEC_PUSH(&stubs->list, stub);
	}
	return true;
}

// The linker puts the head near the variables of StubRoutines, which works without symbols too.
// The right list is the one that has the call stub.
static void find_list(struct stubs *stubs, const struct hotspot *jvm, const struct memory *memory)
{
	struct vm_field landmark = hotspot_layout(jvm)->call_stub_return;
	uint64_t in_call_stub = hotspot_read(jvm, 0, landmark);
	for (int64_t i = 0; i < 2 * SEARCH_BYTES / 8; i++) {
		uint64_t root = landmark.offset + (i % 2 ? -8 : 8) * (i / 2);
		uint64_t newest = memory_word(memory, root);
		if (read_list(stubs, jvm, memory, newest) && stubs_find(stubs, in_call_stub)) {
			stubs->root = root;
			stubs->newest = newest;
			return;
		}
		stubs->list.count = 0;
	}
}

void stubs_update(struct stubs *stubs, const struct hotspot *jvm)
{
	CLEANUP(memory_cache_clear) struct memory_cache cache = {*hotspot_memory(jvm)};
	struct memory memory = memory_cached(&cache);
	if (!stubs->root) {
		find_list(stubs, jvm, &memory);
		return;
	}
	uint64_t newest = memory_word(hotspot_memory(jvm), stubs->root);
	if (read_list(stubs, jvm, &memory, newest))
		stubs->newest = newest;
}

const struct stub *stubs_find(const struct stubs *stubs, uint64_t address)
{
	VEC_FOREACH(stub, &stubs->list)
		if (address >= stub->start && address < stub->end)
			return stub;
	return NULL;
}
