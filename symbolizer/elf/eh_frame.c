#include "symbolizer/elf/eh_frame.h"

#include "symbolizer/elf/cfi.h"
#include "symbolizer/elf/image.h"
#include "symbolizer/elf/plt.h"

#include <dwarf.h>

// Each function runs its CIE again, so a huge CIE would take quadratic time. Real CIEs have about
// 20 bytes.
#define MAX_CIE_BYTES 256

struct section {
	struct reader bytes;
	uint64_t address;
	uint16_t machine;
};

// A frame description entry (FDE): the rules of one function.
struct function {
	struct cfi_common common;
	uint64_t start, end;
	struct reader instructions;
};

struct function_place {
	uint64_t start, end;
	uint64_t offset; // of its FDE
};

DEFINE_VEC(place_vec, struct function_place)

static uint64_t read_number(struct reader *reader, uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_uleb128:
		return reader_uleb(reader);
	case DW_EH_PE_sleb128:
		return reader_sleb(reader);
	case DW_EH_PE_udata2:
		return reader_le(reader, 2);
	case DW_EH_PE_sdata2:
		return (int16_t)reader_le(reader, 2);
	case DW_EH_PE_udata4:
		return reader_le(reader, 4);
	case DW_EH_PE_sdata4:
		return (int32_t)reader_le(reader, 4);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return reader_le(reader, 8);
	default:
		reader_fail(reader);
		return 0;
	}
}

// `reader` is a part of the section.
static uint64_t read_pointer(const struct section *section, struct reader *reader, uint8_t encoding)
{
	uint64_t here = section->address + (reader->at - section->bytes.start);
	uint64_t value = read_number(reader, encoding);
	if ((encoding & 0xf0) == DW_EH_PE_pcrel)
		return here + value;
	if (encoding & 0xf0)
		reader_fail(reader);
	return value;
}

// Returns the body of the entry at `offset`, which is empty at the end of the section.
static struct reader entry_at(const struct section *section, uint64_t offset)
{
	struct reader reader = section->bytes;
	reader_seek(&reader, offset);
	uint64_t length = reader_le(&reader, 4);
	return reader_slice(&reader, length == UINT32_MAX ? reader_le(&reader, 8) : length);
}

static bool parse_augmentation(const char *letters, struct reader data, struct cfi_common *common)
{
	for (; *letters; letters++) {
		if (*letters == 'R')
			common->pointer_encoding = reader_u8(&data);
		else if (*letters == 'P')
			read_number(&data, reader_u8(&data));
		else if (*letters == 'L')
			reader_u8(&data);
		else if (*letters == 'S')
			common->is_signal_frame = true;
		else if (*letters != 'B' && *letters != 'G') // arm64: the B key, tagged frames
			return false;
	}
	return !data.failed;
}

static bool parse_common(const struct section *section, uint64_t offset, struct cfi_common *ret)
{
	struct reader entry = entry_at(section, offset);
	if (reader_left(&entry) > MAX_CIE_BYTES || reader_le(&entry, 4) != 0)
		return false;
	uint8_t version = reader_u8(&entry);
	const char *letters = reader_string(&entry);
	*ret = (struct cfi_common){section->machine, .has_augmentation_data = *letters == 'z'};
	ret->code_alignment = reader_uleb(&entry);
	ret->data_alignment = reader_sleb(&entry);
	ret->return_column = version == 1 ? reader_u8(&entry) : reader_uleb(&entry);
	if (*letters &&
	    (!ret->has_augmentation_data ||
	     !parse_augmentation(letters + 1, reader_slice(&entry, reader_uleb(&entry)), ret)))
		return false;
	ret->instructions = entry;
	return !entry.failed && (version == 1 || version == 3);
}

static bool parse_function(const struct section *section, uint64_t offset, struct function *ret)
{
	struct reader entry = entry_at(section, offset);
	uint64_t distance = reader_le(&entry, 4);
	if (!distance ||
	    !parse_common(section, entry.start - section->bytes.start - distance, &ret->common))
		return false;
	ret->start = read_pointer(section, &entry, ret->common.pointer_encoding);
	ret->end = ret->start + read_number(&entry, ret->common.pointer_encoding);
	if (ret->common.has_augmentation_data)
		reader_bytes(&entry, reader_uleb(&entry));
	ret->instructions = entry;
	return !entry.failed && ret->start < ret->end;
}

static int compare_places(const void *left, const void *right)
{
	const struct function_place *a = left, *b = right;
	return COMPARE(a->start, b->start) ?: COMPARE(a->offset, b->offset);
}

static struct place_vec list_functions(const struct section *section, const struct elf_image *image)
{
	struct place_vec places = {0};
	for (uint64_t offset = 0;;) {
		struct reader entry = entry_at(section, offset);
		if (!reader_left(&entry))
			break;
		struct function function;
		if (parse_function(section, offset, &function) &&
		    image_segment_at(image, function.start))
			VEC_PUSH(&places,
				 (struct function_place){function.start, function.end, offset});
		offset = entry.end - section->bytes.start;
	}
	VEC_SORT(&places, compare_places);
	return places;
}

void row_filter_flush(struct row_filter *filter)
{
	const struct eh_row *a = &filter->emitted, *b = &filter->pending;
	if (a->base == b->base && a->cfa_offset == b->cfa_offset && a->fp_offset == b->fp_offset &&
	    a->ra_offset == b->ra_offset && a->rbx_offset == b->rbx_offset)
		return;
	filter->emitted = filter->pending;
	filter->emit(filter->context, &filter->emitted);
}

void row_filter_add(void *context, const struct eh_row *row)
{
	struct row_filter *filter = context;
	if (row->address != filter->pending.address)
		row_filter_flush(filter);
	filter->pending = *row;
}

// mold writes no unwind data for its PLT, whose header pushes two words.
static void add_mold_plt(struct row_filter *filter, const struct extent *plt)
{
	static const struct {
		uint8_t offset, cfa_offset;
	} steps[] = {{0, 8}, {6, 16}, {12, 24}, {18, 8}};
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		row_filter_add(filter, &(struct eh_row){plt->address + steps[i].offset, EH_SP,
							steps[i].cfa_offset, .ra_offset = -8});
	row_filter_add(filter, &(struct eh_row){plt->address + plt->size, EH_NONE});
}

// Without section headers, .eh_frame_hdr says where the entries start; an empty entry ends them.
static struct extent find_section(const struct elf_image *image)
{
	const struct extent *index = &image->sections[SECTION_EH_FRAME_HDR];
	uint8_t bytes[12];
	if (image->sections[SECTION_EH_FRAME].size ||
	    !image_read(image, index, 0, bytes, sizeof(bytes)))
		return image->sections[SECTION_EH_FRAME];

	struct section header = {reader_over(bytes, sizeof(bytes)), index->address};
	reader_seek(&header.bytes, 4);
	uint64_t address = read_pointer(&header, &header.bytes, bytes[1]);
	const struct segment *segment = image_segment_at(image, address);
	if (bytes[0] != 1 || header.bytes.failed || !segment)
		return (struct extent){0};
	uint64_t skipped = address - segment->extent.address;
	return (struct extent){address, segment->extent.offset + skipped,
			       segment->extent.size - skipped};
}

struct error *eh_frame_read(struct elf_file *file,
			    void (*emit)(void *context, const struct eh_row *row), void *context)
{
	const struct elf_image *image = elf_image_of(file);
	struct extent extent = find_section(image);
	if (!extent.size || (image->machine != EM_X86_64 && image->machine != EM_AARCH64))
		return NULL;
	CLEANUP(free) void *bytes = image_load(image, &extent);
	if (!bytes)
		return error_create(".eh_frame is cut off or too large");

	struct section section = {reader_over(bytes, extent.size), extent.address, image->machine};
	CLEANUP(vec_free) struct place_vec places = list_functions(&section, image);
	struct row_filter filter = {emit, context};
	const struct extent *plt = plt_of_mold(image);
	for (size_t i = 0; i < places.count; i++) {
		if (plt && filter.pending.address <= plt->address &&
		    plt->address + plt->size <= places.items[i].start)
			add_mold_plt(&filter, plt);
		// Where functions overlap, the later one takes over.
		uint64_t next = i + 1 < places.count ? places.items[i + 1].start : UINT64_MAX;
		struct function function;
		if (!parse_function(&section, places.items[i].offset, &function) ||
		    function.start == next)
			continue;
		uint64_t end = MIN(function.end, next);
		cfi_run(&function.common, function.instructions, function.start, end,
			row_filter_add, &filter);
		row_filter_add(&filter, &(struct eh_row){end, EH_NONE});
	}
	row_filter_flush(&filter);
	return NULL;
}

void eh_frame_list_functions(struct elf_file *file, struct eh_function_vec *functions)
{
	const struct elf_image *image = elf_image_of(file);
	struct extent extent = find_section(image);
	CLEANUP(free) void *bytes = image_load(image, &extent);
	if (!bytes)
		return;
	struct section section = {reader_over(bytes, extent.size), extent.address, image->machine};
	CLEANUP(vec_free) struct place_vec places = list_functions(&section, image);
	VEC_FOREACH(place, &places)
		VEC_PUSH(functions, {place->start, place->end});
}

bool eh_frame_starts_function(struct elf_file *file, uint64_t address)
{
	const struct segment *segment = image_segment_at(elf_image_of(file), address);
	CLEANUP(vec_free) struct eh_function_vec functions = {0};
	if (segment && segment->executable)
		eh_frame_list_functions(file, &functions);
	size_t before = VEC_COUNT_UP_TO(&functions, start, address);
	return before && functions.items[before - 1].start == address;
}
