#include "symbolizer/go/module.h"

#include <string.h>

// Words of moduledata.
enum {
	WORD_HEADER = 0,
	WORD_NAMES = 1, // a slice: its address, length and capacity
	WORD_UNITS = 4,
	WORD_TEXT = 22,
	WORD_FIRST_FUNCDATA = 38,
	WORD_COUNT = WORD_FIRST_FUNCDATA + GO_FUNCDATA_CANDIDATES,
};

// The names follow the header, after some padding.
#define MAX_HEADER_BYTES 256
#define MAX_HEADERS_TRIED 64

// In a position-independent file, some linkers leave a pointer's value only in its relocation.
static void relocate(const struct elf_image *image, const struct extent *section, uint64_t *words)
{
	uint32_t relative = image->machine == EM_AARCH64 ? R_AARCH64_RELATIVE : R_X86_64_RELATIVE;
	struct entry_cursor cursor = {image, SECTION_RELA_DYN, sizeof(Elf64_Rela)};
	if (!image->sections[SECTION_RELA_DYN].size)
		cursor.section = SECTION_GO_RELA;
	for (const Elf64_Rela *entry; (entry = entry_cursor_next(&cursor));) {
		uint64_t index = (entry->r_offset - section->address) / 8;
		if (ELF64_R_TYPE(entry->r_info) == relative && index < section->size / 8)
			words[index] = entry->r_addend;
	}
}

static bool looks_like_module(const uint64_t *words)
{
	uint64_t header_bytes = words[WORD_NAMES] - words[WORD_HEADER];
	return header_bytes >= sizeof(struct go_header) && header_bytes <= MAX_HEADER_BYTES &&
	       words[WORD_NAMES + 1] && words[WORD_NAMES + 1] == words[WORD_NAMES + 2] &&
	       words[WORD_UNITS] - words[WORD_NAMES] - words[WORD_NAMES + 1] <= MAX_HEADER_BYTES;
}

static bool read_module(const struct elf_image *image, const uint64_t *words, struct go_module *ret)
{
	*ret = (struct go_module){.address = words[WORD_HEADER], .text = words[WORD_TEXT]};
	memcpy(ret->funcdata, words + WORD_FIRST_FUNCDATA, sizeof(ret->funcdata));
	const struct go_header *header = &ret->header;
	const struct segment *segment = image_segment_at(image, ret->address);
	return segment &&
	       image_read(image, &segment->extent, ret->address - segment->extent.address,
			  &ret->header, sizeof(ret->header)) &&
	       (header->magic == GO_1_18_MAGIC || header->magic == GO_1_20_MAGIC) &&
	       header->pointer_size == 8 &&
	       header->quantum == (image->machine == EM_AARCH64 ? 4 : 1) &&
	       ret->address + header->names == words[WORD_NAMES];
}

static bool find_in(const struct elf_image *image, const struct extent *section,
		    struct go_module *ret)
{
	CLEANUP(free) uint64_t *words = image_load(image, section);
	if (!words)
		return false;
	relocate(image, section, words);
	for (size_t i = 0, tried = 0;
	     i + WORD_COUNT <= section->size / 8 && tried < MAX_HEADERS_TRIED; i++) {
		if (!looks_like_module(words + i))
			continue;
		if (read_module(image, words + i, ret))
			return true;
		tried++;
	}
	return false;
}

// Go's own linker writes this note, and no other segment of notes.
static bool has_go_note(const struct elf_image *image)
{
	struct {
		Elf64_Nhdr header;
		char name[4];
	} note;
	return image_read(image, &image->sections[SECTION_LAST_NOTES], 0, &note, sizeof(note)) &&
	       memcmp(note.name, "Go\0", sizeof(note.name)) == 0;
}

bool go_module_find(const struct elf_image *image, struct go_module *ret)
{
	if (image->machine != EM_X86_64 && image->machine != EM_AARCH64)
		return false;
	// Go 1.26 gave moduledata a section of its own.
	if (find_in(image, &image->sections[SECTION_GO_MODULE], ret) ||
	    find_in(image, &image->sections[SECTION_GO_NOPTRDATA], ret))
		return true;
	// sstrip removes a Go program's sections, and llvm-strip garbles their names.
	return image->segments.count && has_go_note(image) &&
	       find_in(image, &image->segments.items[image->segments.count - 1].extent, ret);
}
