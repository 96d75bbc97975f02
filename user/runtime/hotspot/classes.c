#include "runtime/hotspot/classes.h"

#include "base/text.h"

// The table of well-known classes has no exported length. Thread is about its fortieth entry.
#define WELL_KNOWN_REACH 48
#define MAX_CLASSES (1 << 18)

static bool has_name(const struct heap *heap, uint64_t klass, const char *name)
{
	const struct hotspot *jvm = heap_jvm(heap);
	const struct layout *layout = hotspot_layout(jvm);
	uint64_t symbol = klass ? hotspot_read(jvm, klass, layout->klass.name) : 0;
	if (!symbol || hotspot_read(jvm, symbol, layout->symbol.length) != strlen(name))
		return false;
	CLEANUP(free) char *text = hotspot_symbol(jvm, symbol);
	return text && text_equals(text, name);
}

uint64_t class_find_well_known(const struct heap *heap, const char *name)
{
	const struct memory *memory = hotspot_memory(heap_jvm(heap));
	uint64_t thread_entry = heap_fields(heap)->thread_class.offset;
	for (uint64_t distance = 0; distance <= 8 * WELL_KNOWN_REACH; distance += 8) {
		uint64_t after = memory_word(memory, thread_entry + distance);
		if (has_name(heap, after, name))
			return after;
		uint64_t before = memory_word(memory, thread_entry - distance);
		if (has_name(heap, before, name))
			return before;
	}
	return 0;
}

uint64_t class_find_in_boot_loader(const struct heap *heap, const char *name,
				   struct class_search *search)
{
	if (search->found)
		return search->found;
	const struct hotspot *jvm = heap_jvm(heap);
	const struct object_fields *fields = heap_fields(heap);
	uint64_t loader =
		hotspot_read(jvm, hotspot_read(jvm, 0, fields->thread_class), fields->loader);
	uint64_t newest = hotspot_read(jvm, loader, fields->first_class), klass = newest;
	for (int count = 0; klass && klass != search->newest_seen && count < MAX_CLASSES; count++) {
		if (has_name(heap, klass, name))
			return search->found = klass;
		klass = hotspot_read(jvm, klass, fields->next_class);
	}
	search->newest_seen = newest;
	return 0;
}
