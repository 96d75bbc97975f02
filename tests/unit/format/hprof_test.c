// Tests the reader of heap dumps, on dumps that are written here record by record.
#include "format/import.h"
#include "support/folded.h"
#include "support/formats.h"

struct sketch {
	struct byte_vec head, heap;
	unsigned id_size;
	uint64_t next_id;
};

static void put(struct byte_vec *to, uint64_t value, unsigned size)
{
	while (size--)
		VEC_PUSH(to, size < 8 ? value >> 8 * size : 0);
}

static void start_record(struct byte_vec *to, uint8_t tag, size_t size)
{
	put(to, tag, 1);
	put(to, size, 8);
}

static uint64_t add_string(struct sketch *dump, const char *text)
{
	uint64_t id = dump->head.count + 1;
	start_record(&dump->head, 1, dump->id_size + strlen(text));
	put(&dump->head, id, dump->id_size);
	VEC_APPEND(&dump->head, text, strlen(text));
	return id;
}

// The class has one field and one static field, both references, unless their names are NULL.
static void add_class(struct sketch *dump, uint64_t id, const char *name, uint64_t super,
		      const char *field, const char *static_field, uint64_t value)
{
	unsigned size = dump->id_size;
	uint64_t name_id = add_string(dump, name);
	start_record(&dump->head, 2, 8 + 2 * size);
	put(&dump->head, id, 4 + size);
	put(&dump->head, name_id, 4 + size);
	put(&dump->heap, 0x20, 1);
	put(&dump->heap, id, size);
	put(&dump->heap, super, 4 + size);
	put(&dump->heap, !!static_field, 5 * size + 8);
	if (static_field) {
		put(&dump->heap, add_string(dump, static_field), size);
		put(&dump->heap, 2, 1);
		put(&dump->heap, value, size);
	}
	put(&dump->heap, !!field, 2);
	if (field) {
		put(&dump->heap, add_string(dump, field), size);
		put(&dump->heap, 2, 1);
	}
}

// An instance with one field, which refers to the next object.
static void add_link(struct sketch *dump, uint64_t class, uint64_t bytes)
{
	put(&dump->heap, 0x21, 1);
	put(&dump->heap, dump->next_id, dump->id_size);
	put(&dump->heap, class, 4 + dump->id_size);
	put(&dump->heap, dump->id_size, 4);
	put(&dump->heap, dump->next_id += bytes, dump->id_size);
}

static void add_bytes(struct sketch *dump, uint32_t length, uint64_t bytes)
{
	put(&dump->heap, 0x23, 1);
	put(&dump->heap, dump->next_id, dump->id_size);
	put(&dump->heap, length, 8);
	put(&dump->heap, 8, 1);
	VEC_EXTEND(&dump->heap, dump->heap.count + length);
	dump->next_id += bytes;
}

enum {
	OBJECT = 0x100,
	EVEN = 0x200,
	ODD = 0x300,
	REFERENCE = 0x400,
	WEAK = 0x500,
	FIRST = 0x10000
};

static struct sketch start_dump(unsigned id_size)
{
	struct sketch dump = {.id_size = id_size, .next_id = FIRST};
	VEC_APPEND(&dump.head, "JAVA PROFILE 1.0.2", 19);
	put(&dump.head, id_size, 4);
	put(&dump.head, 1700000000000, 8);
	add_class(&dump, EVEN, "shop/Even", OBJECT, "odd", "FIRST", FIRST);
	add_class(&dump, ODD, "shop/Odd", OBJECT, "even", NULL, 0);
	add_class(&dump, WEAK, "java/lang/ref/WeakReference", REFERENCE, NULL, NULL, 0);
	add_class(&dump, REFERENCE, "java/lang/ref/Reference", OBJECT, "referent", NULL, 0);
	add_class(&dump, OBJECT, "java/lang/Object", 0, NULL, NULL, 0);
	return dump;
}

static struct byte_vec end_dump(struct sketch *dump)
{
	start_record(&dump->head, 0x1c, dump->heap.count);
	VEC_APPEND(&dump->head, dump->heap.items, dump->heap.count);
	start_record(&dump->head, 0x2c, 0);
	VEC_FREE(&dump->heap);
	return dump->head;
}

static struct profile *read_event(struct byte_vec file, const char *event)
{
	struct profile *profile = profile_create(RESOLUTION_NONE);
	assert_ok(import_memory("dump", file.items, file.count, NULL, profile));
	assert_ok(import_select_events(profile, event));
	return profile;
}

// A chain of two classes in turn ends in a weak reference to the first of some arrays.
static struct byte_vec chain_and_arrays(unsigned id_size, uint64_t link, uint64_t base,
					uint64_t alignment, uint64_t *ret_array_bytes)
{
	struct sketch dump = start_dump(id_size);
	for (int i = 0; i < 1000; i++)
		add_link(&dump, i % 2 ? ODD : EVEN, link);
	add_link(&dump, WEAK, link);
	*ret_array_bytes = 0;
	for (uint32_t length = 0; length < 600; length++) {
		uint64_t bytes = (base + length + alignment - 1) & -alignment;
		add_bytes(&dump, length, bytes);
		*ret_array_bytes += bytes;
	}
	return end_dump(&dump);
}

Test(hprof, sizes_follow_the_layout_that_the_addresses_show)
{
	static const unsigned layouts[][4] = {
		{8, 16, 16, 8}, {8, 24, 16, 8},	 {8, 24, 24, 8}, {8, 24, 20, 8},
		{8, 16, 12, 8}, {8, 64, 16, 64}, {4, 16, 12, 8},
	};
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		const unsigned *layout = layouts[i];
		uint64_t array_bytes;
		struct byte_vec file =
			chain_and_arrays(layout[0], layout[1], layout[2], layout[3], &array_bytes);
		struct profile *heap = read_event(file, "heap");
		cr_expect_eq(folded_sum(collapsed_of(heap), "byte[]"), array_bytes, "layout %zu",
			     i);
		cr_expect_eq(folded_sum(collapsed_of(heap), "shop.Odd"), 500 * layout[1],
			     "layout %zu", i);
		cr_expect_eq(heap->warnings.count, 0);
	}
}

Test(hprof, a_recursion_folds_and_a_weak_reference_retains_nothing)
{
	uint64_t array_bytes;
	const char *folded =
		collapsed_of(read_event(chain_and_arrays(8, 16, 16, 8, &array_bytes), "retained"));
	const char *odd = "[static];shop/Even.FIRST;shop.Even;shop/Even.odd;shop.Odd";
	cr_expect_eq(folded_sum(folded, odd), 500 * 16, "%s", folded);
	cr_expect_eq(folded_sum(folded, format("%s;shop/Odd.even;shop.Even", odd)), 499 * 16);
	cr_expect_eq(folded_sum(folded, "*;java.lang.ref.WeakReference"), 16);
	expect_lacks(folded, "byte[]");
}

Test(hprof, addresses_that_show_no_layout_get_a_warning)
{
	struct sketch dump = start_dump(8);
	for (int i = 0; i < 100; i++)
		add_link(&dump, EVEN, 4008);
	expect_contains(read_event(end_dump(&dump), "heap")->warnings.items[0],
			"the sizes of objects are approximate");
}

Test(hprof, a_dump_that_is_cut_anywhere_says_so)
{
	struct sketch dump = start_dump(8);
	for (int i = 0; i < 4; i++)
		add_link(&dump, EVEN, 16);
	add_bytes(&dump, 8, 24);
	struct byte_vec file = end_dump(&dump);
	for (size_t size = 20; size < file.count; size++) {
		CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
		CLEANUP(error_destroy)
		struct error *err = import_memory("dump", file.items, size, NULL, profile);
		cr_assert(err || profile->warnings.count, "at %zu", size);
		expect_contains(err ? err->message
				    : profile->warnings.items[profile->warnings.count - 1],
				"cut off");
	}
}

Test(hprof, damage_is_an_error_with_its_place)
{
	struct sketch dump = start_dump(8);
	add_link(&dump, OBJECT, 16);
	struct byte_vec file = end_dump(&dump);
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	expect_error(import_memory("dump", file.items, file.count, NULL, profile),
		     format("damaged at byte %zu: an object's fields do not match",
			    file.count - 9 - 33));
}

Test(hprof, past_the_limit_on_memory_only_the_classes_are_counted)
{
	struct sketch dump = start_dump(8);
	for (int i = 0; i < 100000; i++)
		add_link(&dump, EVEN, 16);
	struct byte_vec file = end_dump(&dump);
	setenv("SMOLDER_HEAP_MEMORY", "10M", 1);
	struct profile *heap = read_event(file, "heap");
	cr_expect_eq(folded_sum(collapsed_of(heap), "shop.Even"), 1600000);
	expect_contains(heap->warnings.items[0], "100,005 objects need about 12.2 MiB");

	setenv("SMOLDER_HEAP_MEMORY", "plenty", 1);
	expect_error(import_memory("dump", file.items, file.count, NULL, heap),
		     "SMOLDER_HEAP_MEMORY");
}
