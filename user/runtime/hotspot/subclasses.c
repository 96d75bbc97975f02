#include "runtime/hotspot/subclasses.h"

#include "base/attributes.h"

#include <string.h>

// The list is read without the JVM's lock, so a walk that meets an unloading may never end.
#define MAX_SUBCLASSES (1 << 18)
#define MAX_KLASS_BYTES 512

uint64_t subclasses_root(const struct heap *heap)
{
	const struct hotspot *jvm = heap_jvm(heap);
	const struct object_fields *fields = heap_fields(heap);
	return hotspot_read(jvm, hotspot_read(jvm, 0, fields->thread_class), fields->super);
}

static bool read_klass(const struct heap *heap, uint64_t klass, struct subclass_bookmark *ret)
{
	const struct hotspot *jvm = heap_jvm(heap);
	uint64_t name = hotspot_layout(jvm)->klass.name.offset;
	uint64_t sibling = heap_fields(heap)->sibling.offset, last = MAX(name, sibling);
	uint8_t bytes[MAX_KLASS_BYTES + sizeof(uint64_t)];
	if (last > MAX_KLASS_BYTES ||
	    !memory_read(hotspot_memory(jvm), bytes, last + sizeof(uint64_t), klass))
		return false;
	ret->klass = klass;
	memcpy(&ret->name, bytes + name, sizeof(uint64_t));
	memcpy(&ret->sibling, bytes + sibling, sizeof(uint64_t));
	return true;
}

// Unlike hotspot_symbol, this takes one read, unless the symbol lies at the end of a mapping.
static bool read_name(const struct hotspot *jvm, uint64_t symbol, char ret[SUBCLASS_MAX_NAME + 1])
{
	const struct layout *layout = hotspot_layout(jvm);
	uint64_t length_at = layout->symbol.length.offset, body_at = layout->symbol.body.offset;
	uint8_t bytes[16 + SUBCLASS_MAX_NAME];
	uint16_t length;
	if (MAX(length_at, body_at) <= 16 &&
	    memory_read(hotspot_memory(jvm), bytes, sizeof(bytes), symbol)) {
		memcpy(&length, bytes + length_at, sizeof(length));
		memcpy(ret, bytes + body_at, SUBCLASS_MAX_NAME);
	} else {
		length = hotspot_read(jvm, symbol, layout->symbol.length);
		if (!memory_read(hotspot_memory(jvm), ret, MIN(length, SUBCLASS_MAX_NAME),
				 symbol + body_at))
			return false;
	}
	ret[MIN(length, SUBCLASS_MAX_NAME)] = '\0';
	return length <= SUBCLASS_MAX_NAME;
}

// Returns the number of bookmarks if this class is not a bookmark.
static size_t find_bookmark(const struct subclass_cursor *cursor,
			    const struct subclass_bookmark *klass)
{
	size_t index = 0;
	while (index < cursor->count &&
	       memcmp(&cursor->bookmarks[index], klass, sizeof(*klass)) != 0)
		index++;
	return index;
}

// Dropping every other bookmark leaves them closest together among the newest classes.
static void add_bookmark(struct subclass_cursor *cursor, struct subclass_bookmark bookmark)
{
	if (cursor->count == SUBCLASS_BOOKMARKS) {
		cursor->count /= 2;
		for (size_t i = 1; i < cursor->count; i++)
			cursor->bookmarks[i] = cursor->bookmarks[2 * i];
	}
	cursor->bookmarks[cursor->count++] = bookmark;
}

void subclasses_visit_new(const struct heap *heap, struct subclass_cursor *cursor,
			  void (*visit)(void *context, uint64_t klass, const char *name),
			  void *context)
{
	const struct hotspot *jvm = heap_jvm(heap);
	const struct object_fields *fields = heap_fields(heap);
	uint64_t klass = hotspot_read(jvm, cursor->parent, fields->subclass);
	if (!klass || !fields->sibling.exists)
		return;

	struct subclass_cursor next = {cursor->parent};
	size_t reached = cursor->count;
	struct subclass_bookmark at;
	for (uint32_t visited = 0; klass && visited < MAX_SUBCLASSES; visited++) {
		// The next call tries again.
		if (!read_klass(heap, klass, &at))
			return;
		reached = find_bookmark(cursor, &at);
		if (reached < cursor->count)
			break;
		if (!(visited & (visited - 1)))
			add_bookmark(&next, at);
		char name[SUBCLASS_MAX_NAME + 1];
		if (read_name(jvm, at.name, name))
			visit(context, klass, name);
		klass = at.sibling;
	}
	for (size_t i = reached; i < cursor->count; i++)
		add_bookmark(&next, cursor->bookmarks[i]);
	*cursor = next;
}
