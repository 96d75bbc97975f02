#include "runtime/hotspot/objects/slots.h"

#include <string.h>

static __u64 heap_word(const void *memory, __u64 address)
{
	return memory_word(memory, address);
}

#include "bpf/abi/barrier.h"

// The class of a shape, and where the slots are that follow its fields.
struct elements {
	uint64_t klass;
	uint32_t offset;
	bool are_guesses;
};

struct slot_reader {
	const struct spaces *spaces;
	struct klasses *klasses;
	struct graph *graph;
	struct heap_layout layout;
	uint32_t mirror_klass_offset; // where a java.lang.Class points to the class it stands for
	uint32_t chunk_sp_offset;
	// For each class, the shape of its objects and then that of its java.lang.Class; or 0.
	struct u32_vec shapes;
	VEC(struct elements) elements;	// by shape
	struct memory_cache heap_cache; // for slots that lie outside the window
	struct memory_cache side_cache; // for ZGC's colours and forwarding tables
	struct memory heap_memory, side_memory;
	uint8_t block[SCAN_WINDOW_SIZE]; // of a large array
};

struct slot_reader *slots_create(const struct spaces *spaces, struct klasses *klasses,
				 struct graph *graph)
{
	const struct hotspot *jvm = spaces->jvm;
	struct slot_reader *reader = xcalloc(1, sizeof(*reader));
	reader->spaces = spaces;
	reader->klasses = klasses;
	reader->graph = graph;
	reader->layout = *heap_layout(spaces->heap);
	reader->mirror_klass_offset = hotspot_read(
		jvm, 0, vmstructs_field(hotspot_tables(jvm), "java_lang_Class::_klass_offset"));
	reader->heap_cache.source = reader->side_cache.source = *hotspot_memory(jvm);
	reader->heap_memory = memory_cached(&reader->heap_cache);
	reader->side_memory = memory_cached(&reader->side_cache);
	return reader;
}

void slots_expire(struct slot_reader *reader)
{
	memory_cache_clear(&reader->heap_cache);
	uint64_t bad_mask = reader->layout.zgc.bad_mask;
	if (bad_mask && memory_word(&reader->side_memory, bad_mask) !=
				memory_word(&reader->side_cache.source, bad_mask))
		memory_cache_clear(&reader->side_cache);
}

void slots_start_round(struct slot_reader *reader)
{
	memory_cache_clear(&reader->heap_cache);
	memory_cache_clear(&reader->side_cache);
}

void slots_destroy(struct slot_reader *reader)
{
	if (!reader)
		return;
	slots_start_round(reader);
	VEC_FREE(&reader->shapes);
	VEC_FREE(&reader->elements);
	free(reader);
}

static inline bool is_in_heap(const struct slot_reader *reader, uint64_t address)
{
	return address >= reader->spaces->start && address < reader->spaces->end;
}

static inline uint64_t decode(const struct slot_reader *reader, uint64_t reference, size_t size)
{
	const struct heap_layout *layout = &reader->layout;
	if (!reference)
		return 0;
	if (size == 4)
		return layout->oop_base + (reference << layout->oop_shift);
	if (layout->zgc.bad_mask)
		return spaces_normalize(reader->spaces,
					zgc_load(&reader->side_memory, layout, reference));
	return reference;
}

static inline uint32_t place_of(const struct slot_reader *reader, uint64_t address)
{
	return is_in_heap(reader, address) ? places_add(&reader->graph->places, address) : 0;
}

static inline uint64_t load(struct slot_reader *reader, const struct heap_window *window,
			    uint64_t address, size_t size)
{
	uint64_t offset = address - window->start;
	if (offset + size > window->size)
		return memory_integer(&reader->heap_memory, address, size);
	uint32_t narrow;
	uint64_t wide;
	if (size == sizeof(narrow)) {
		memcpy(&narrow, window->bytes + offset, sizeof(narrow));
		return narrow;
	}
	memcpy(&wide, window->bytes + offset, sizeof(wide));
	return wide;
}

static inline uint32_t read_slot(struct slot_reader *reader, const struct heap_window *window,
				 uint64_t address)
{
	size_t size = reader->layout.oop_size;
	return place_of(reader, decode(reader, load(reader, window, address, size), size));
}

// A chunk holds full addresses, until a collection turns them into the heap's own references.
static uint32_t guess_slot(struct slot_reader *reader, const struct heap_window *window,
			   uint64_t address)
{
	uint64_t word = address % 8 ? 0 : load(reader, window, address, 8);
	return is_in_heap(reader, word) ? place_of(reader, word)
					: read_slot(reader, window, address);
}

static void add_fields(struct slot_reader *reader, struct klass *klass, bool statics)
{
	struct shapes *shapes = &reader->graph->shapes;
	klasses_read_fields(reader->klasses, klass);
	VEC_FOREACH(field, &klass->fields)
		if (field->is_static == statics)
			(statics ? shapes_add_static : shapes_add_field)(
				shapes, klass->name, field->name, field->offset);
}

// With `mirrored`, it is the shape of that class's java.lang.Class.
static uint32_t add_shape(struct slot_reader *reader, struct klass *klass, struct klass *mirrored)
{
	uint32_t shape = shapes_add(&reader->graph->shapes, klass->name);
	bool is_array = *klass->name == '[';
	KLASS_FOREACH_ANCESTOR(ancestor, reader->klasses, is_array ? NULL : klass)
	{
		shapes_add_ancestor(&reader->graph->shapes, ancestor->name);
		add_fields(reader, ancestor, false);
	}
	if (mirrored)
		add_fields(reader, mirrored, true);
	if (klass->kind == KLASS_CHUNK)
		reader->chunk_sp_offset =
			heap_declared_offset(reader->spaces->heap, klass->address, "sp");
	VEC_EXTEND(&reader->elements, shape + 1);
	reader->elements.items[shape] = (struct elements){
		klass->address,
		is_array ? heap_array_header_size(klass->layout_helper)
			 : klass->layout_helper & ~7U,
		klass->kind == KLASS_CHUNK,
	};
	return shape;
}

static inline uint32_t find_shape(struct slot_reader *reader, const struct heap_window *window,
				  const struct heap_object *object)
{
	struct klass *mirrored = NULL;
	if (object->klass->kind == KLASS_MIRROR && reader->mirror_klass_offset) {
		uint64_t address =
			load(reader, window, object->address + reader->mirror_klass_offset, 8);
		mirrored = klasses_find(reader->klasses, address, true);
	}
	size_t index = mirrored ? 2 * mirrored->index + 1 : 2 * object->klass->index;
	VEC_EXTEND(&reader->shapes, index + 1);
	if (!reader->shapes.items[index])
		reader->shapes.items[index] = add_shape(reader, object->klass, mirrored);
	return reader->shapes.items[index];
}

static void read_elements(struct slot_reader *reader, const struct heap_window *first_window,
			  uint64_t address, uint32_t *slots, uint32_t count)
{
	size_t size = reader->layout.oop_size;
	struct heap_window window = *first_window;
	for (uint32_t i = 0; i < count; i++, address += size) {
		if (address + size > window.start + window.size) {
			window = (struct heap_window){
				address, MIN((count - i) * size, sizeof(reader->block)),
				reader->block};
			if (!memory_read(hotspot_memory(reader->spaces->jvm), reader->block,
					 window.size, address))
				memset(reader->block, 0, window.size);
		}
		slots[i] = read_slot(reader, &window, address);
	}
}

// The words below a chunk's stack pointer are left from frames that have gone.
static void read_frames(struct slot_reader *reader, const struct heap_window *window,
			uint64_t chunk, uint64_t stack, uint32_t *slots, uint32_t count)
{
	uint64_t unused_bytes = 8 * load(reader, window, chunk + reader->chunk_sp_offset, 4);
	for (uint64_t i = 0, offset = 0; i < count; i++, offset += reader->layout.oop_size)
		slots[i] = offset < unused_bytes ? 0 : guess_slot(reader, window, stack + offset);
}

bool slots_add_object(struct slot_reader *reader, const struct heap_window *window,
		      const struct heap_object *object)
{
	struct graph *graph = reader->graph;
	uint32_t index = find_shape(reader, window, object);
	const struct shape *shape = &graph->shapes.list.items[index];
	enum klass_kind kind = object->klass->kind;
	uint64_t count = kind == KLASS_REFERENCE_ARRAY ? object->length
			 : kind == KLASS_CHUNK ? object->length * 8ULL / reader->layout.oop_size
					       : 0;
	if (count + shape->field_count > SLOTS_UNCHECKED &&
	    !graph_has_room(graph, 1, count + shape->field_count))
		return false;
	uint32_t *slots = graph_add(graph, object->address, index, object->size / 8,
				    shape->field_count + count);
	const struct shape_field *fields = graph->shapes.fields.items;
	for (uint32_t i = 0; i < shape->field_count; i++)
		slots[i] = read_slot(reader, window,
				     object->address + fields[shape->first_field + i].offset);
	uint64_t elements = object->address + reader->elements.items[index].offset;
	if (kind == KLASS_REFERENCE_ARRAY)
		read_elements(reader, window, elements, slots + shape->field_count, count);
	else if (kind == KLASS_CHUNK)
		read_frames(reader, window, object->address, elements, slots + shape->field_count,
			    count);
	return true;
}

bool slots_is_guess(const struct slot_reader *reader, uint32_t node, uint32_t slot)
{
	const struct node *holder = &reader->graph->nodes.items[node];
	return reader->elements.items[holder->shape].are_guesses &&
	       slot - holder->first_slot >= graph_shape(reader->graph, node)->field_count;
}

uint32_t slots_read_again(struct slot_reader *reader, uint32_t node, uint32_t slot)
{
	const struct graph *graph = reader->graph;
	const struct node *holder = &graph->nodes.items[node];
	const struct shape *shape = graph_shape(graph, node);
	uint64_t address = places_address(&graph->places, graph->node_places.items[node]);
	// In a round that goes on through collections, another object may have taken the holder's
	// place.
	uint64_t word =
		memory_word(&reader->heap_memory, address + heap_klass_offset(&reader->layout));
	if (heap_klass_in_word(&reader->layout, word) !=
	    reader->elements.items[holder->shape].klass)
		return graph->slots.items[slot];
	uint64_t index = slot - holder->first_slot;
	address += index < shape->field_count
			   ? shapes_field(&graph->shapes, shape, index)->offset
			   : reader->elements.items[holder->shape].offset +
				     (index - shape->field_count) * reader->layout.oop_size;
	const struct heap_window none = {0};
	return slots_is_guess(reader, node, slot) ? guess_slot(reader, &none, address)
						  : read_slot(reader, &none, address);
}

uint32_t slots_read_handle(struct slot_reader *reader, uint64_t address)
{
	return place_of(reader, decode(reader, memory_word(&reader->heap_memory, address), 8));
}

// ZGC leaves the stack of a thread that sleeps as it is, so a word may be from before a move.
size_t slots_guess(struct slot_reader *reader, uint64_t word, bool has_halves,
		   uint32_t places[SLOTS_MAX_GUESSES])
{
	const struct zgc_layout *zgc = &reader->layout.zgc;
	uint64_t addresses[SLOTS_MAX_GUESSES] = {word};
	if (reader->layout.oop_size == 4 && has_halves) {
		addresses[1] = decode(reader, (uint32_t)word, 4);
		addresses[2] = decode(reader, word >> 32, 4);
	} else if (zgc->generational && is_in_heap(reader, word)) {
		for (size_t i = 0; i < ARRAY_SIZE(zgc->maps); i++)
			addresses[i + 1] = zgc_forward(
				&reader->side_memory, &reader->layout,
				zgc_forwarding(&reader->side_memory, zgc, zgc->maps[i], word),
				word);
	} else if (zgc->bad_mask && !zgc->generational) {
		uint64_t view = word & ~zgc->offset_mask;
		bool is_view = view && view <= zgc->new_base && !(view & (view - 1));
		addresses[0] = is_view ? decode(reader, word, 8) : 0;
	}
	size_t count = 0;
	for (size_t i = 0; i < SLOTS_MAX_GUESSES; i++) {
		places[count] = is_in_heap(reader, addresses[i])
					? places_find(&reader->graph->places, addresses[i])
					: 0;
		count += places_has_start(&reader->graph->places, places[count]);
	}
	return count;
}
