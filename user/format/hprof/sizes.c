#include "format/hprof/sizes.h"

#include "base/attributes.h"

#define MAX_SAMPLE 65536
#define SAMPLE_PAGE_SHIFT 13
// A distance can match a wrong layout by chance, because of dead objects. But a distance that is
// shorter than the object proves the layout wrong.
#define OVERLAP_PENALTY 100
#define MAX_ALIGNMENT 256
// Padding against false sharing can add a few hundred bytes to an instance.
#define MAX_HIDDEN_BYTES 512
// The JVM adds two pointers, two numbers and about three references to each java.lang.Class.
#define MIRROR_HIDDEN_BYTES 24
#define MIRROR_HIDDEN_REFERENCES 3

// The usual layout comes first, and wins a tie.
static const struct hprof_layout layouts[] = {
	{12, 16, 4}, {12, 16, 8}, // compressed class pointers
	{8, 12, 4},  {8, 12, 8},  // compact headers, or 32 bits
	{16, 24, 8}, {16, 24, 4}, // neither
	{16, 20, 8}, {16, 20, 4}, // neither, from JDK 22 on
};

#define LAYOUT_OF_32_BITS 2

static bool is_sampled(const struct hprof_sizes *sizes, uint64_t address)
{
	uint32_t hash = (address >> SAMPLE_PAGE_SHIFT) * 0x9e3779b97f4a7c15 >> 32;
	return !(hash & sizes->sample_mask);
}

// The sample is of whole pages, because neighbours in the heap can be far apart in the dump.
static void add_to_sample(struct hprof_sizes *sizes, struct hprof_object object)
{
	if (sizes->sample.count == MAX_SAMPLE && sizes->sample_mask != UINT32_MAX) {
		sizes->sample_mask = 2 * sizes->sample_mask + 1;
		size_t kept = 0;
		VEC_FOREACH(earlier, &sizes->sample)
			if (is_sampled(sizes, earlier->address))
				sizes->sample.items[kept++] = *earlier;
		sizes->sample.count = kept;
	}
	if (sizes->sample.count < MAX_SAMPLE && is_sampled(sizes, object.address))
		VEC_PUSH(&sizes->sample, object);
}

void hprof_sizes_observe(struct hprof_sizes *sizes, struct hprof_object object)
{
	add_to_sample(sizes, object);
	struct hprof_class *class = sizes->previous.class;
	uint64_t gap = object.address - sizes->previous.address;
	sizes->objects++;
	sizes->ascending += gap <= INT32_MAX;
	sizes->previous = object;
	if (!class || gap > INT32_MAX)
		return;
	if (!class->least_gap_count || gap < class->least_gap) {
		class->least_gap = gap;
		class->least_gap_count = 0;
	}
	class->least_gap_count += gap == class->least_gap && class->least_gap_count < UINT32_MAX;
}

static uint64_t align_up(uint64_t size, uint64_t alignment)
{
	return (size + alignment - 1) & -alignment;
}

static uint64_t size_in_layout(const struct hprof_layout *layout, const struct hprof_class *class,
			       uint64_t length)
{
	if (class->element_type)
		return align_up(layout->array_header + length * hprof_type_size(class->element_type,
										layout->reference),
				layout->alignment);
	uint64_t size = align_up(layout->header + class->primitive_bytes +
					 class->references * layout->reference,
				 layout->alignment);
	if (!class->length_field)
		return size;
	// The JVM adds four fields to a StackChunk. Its stack and a bitmap of it follow them.
	uint64_t hidden = align_up(layout->reference + 13, 8);
	uint64_t bitmap_size = align_up(8 * length / layout->reference, 64) / 8;
	return align_up(size + hidden + 8 * length + bitmap_size, layout->alignment);
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(((const struct hprof_object *)a)->address,
		       ((const struct hprof_object *)b)->address);
}

bool hprof_sizes_decide(struct hprof_sizes *sizes, unsigned id_size)
{
	VEC_SORT(&sizes->sample, compare_addresses);
	const struct hprof_object *objects = sizes->sample.items;
	size_t count = sizes->sample.count;
	int64_t best = 0;
	uint64_t bits = MAX_ALIGNMENT;
	for (size_t i = 0; i < count; i++)
		bits |= objects[i].address;
	uint16_t alignment = MAX(bits & -bits, 8);
	sizes->layout = layouts[id_size == 4 ? LAYOUT_OF_32_BITS : 0];
	for (size_t choice = 0; choice < ARRAY_SIZE(layouts); choice++) {
		struct hprof_layout layout = layouts[choice];
		layout.alignment = alignment;
		int64_t score = 0;
		for (size_t i = 0; i + 1 < count; i++) {
			uint64_t gap = objects[i + 1].address - objects[i].address;
			uint64_t size =
				size_in_layout(&layout, objects[i].class, objects[i].length);
			bool overlaps = gap < size && !objects[i].class->length_field;
			score += overlaps ? -OVERLAP_PENALTY : gap == size;
		}
		if (score > best) {
			best = score;
			sizes->layout = layout;
		}
	}
	sizes->layout.alignment = alignment;
	VEC_FREE(&sizes->sample);
	return best > (int64_t)count / 8;
}

// An instance can be larger than its fields: old JDKs leave holes, and the JVM adds fields of its
// own. Its distance from the next object shows that, but only in a dump that walks the heap by
// address. ZGC and Shenandoah follow references instead, and leave out the dead objects in between.
uint64_t hprof_size_of_object(const struct hprof_sizes *sizes, const struct hprof_class *class,
			      uint32_t length)
{
	uint64_t size = size_in_layout(&sizes->layout, class, length);
	bool is_by_address = sizes->ascending > sizes->objects - sizes->objects / 100;
	bool is_measured = is_by_address && !class->length_counts && class->least_gap_count > 1;
	return is_measured && class->least_gap - size <= MAX_HIDDEN_BYTES ? class->least_gap : size;
}

uint64_t hprof_size_of_all(const struct hprof_sizes *sizes, const struct hprof_class *class)
{
	uint64_t least = hprof_size_of_object(sizes, class, 0);
	if (!class->length_counts)
		return class->objects * least;
	uint64_t bytes = 0, elements = class->elements;
	for (uint32_t length = 0; length < HPROF_LENGTH_CLASSES; length++) {
		bytes += class->length_counts[length] * hprof_size_of_object(sizes, class, length);
		elements -= class->length_counts[length] * length;
	}
	return bytes + elements / HPROF_LENGTH_CLASSES *
			       (hprof_size_of_object(sizes, class, HPROF_LENGTH_CLASSES) - least);
}

uint64_t hprof_size_of_mirror(const struct hprof_sizes *sizes,
			      const struct hprof_class *mirror_class,
			      const struct hprof_class *class)
{
	const struct hprof_layout *layout = &sizes->layout;
	uint64_t references = MIRROR_HIDDEN_REFERENCES + class->static_references +
			      (mirror_class ? mirror_class->references : 0);
	return align_up(layout->header + MIRROR_HIDDEN_BYTES + class->static_bytes +
				(mirror_class ? mirror_class->primitive_bytes : 0) +
				references * layout->reference,
			layout->alignment);
}
