#include "symbolizer/elf/plt.h"

#include <string.h>

#define X86_STUB_BYTES 16
#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define ARM64_STUB_WORDS 6
#define ARM64_BTI_C 0xd503245f

static const struct extent *section_at(const struct elf_image *image, uint64_t address)
{
	for (int id = SECTION_PLT; id <= SECTION_PLT_GOT; id++)
		if (extent_holds(&image->sections[id], address))
			return &image->sections[id];
	return NULL;
}

bool plt_holds(const struct elf_image *image, uint64_t address)
{
	return section_at(image, address);
}

const struct extent *plt_of_mold(const struct elf_image *image)
{
	static const char header[] = ENDBR64 "\x41\x53\xff\x35"; // push %r11; push slot(%rip)
	const struct extent *section = &image->sections[SECTION_PLT];
	char code[2 * X86_STUB_BYTES];
	bool matches = image->machine == EM_X86_64 &&
		       section->address + section->size > section->address &&
		       image_read(image, section, 0, code, sizeof(code)) &&
		       memcmp(code, header, strlen(header)) == 0;
	return matches ? section : NULL;
}

// A stub is `jmp *slot(%rip)`, perhaps with a bnd prefix. Before that can stand endbr64, and mold's
// `mov $index, %r11d`. Returns the size up to the end of the jump, or 0 if there is no stub here.
static size_t decode_x86_stub(const struct elf_image *image, const struct extent *section,
			      uint64_t offset, uint64_t *slot)
{
	uint8_t code[X86_STUB_BYTES + 1] = {0};
	if (!image_read(image, section, offset, code, MIN(section->size - offset, X86_STUB_BYTES)))
		return 0;
	size_t at = memcmp(code, ENDBR64, 4) == 0 ? 4 : 0;
	at += code[at] == 0x41 && code[at + 1] == 0xbb ? 6 : 0;
	at += code[at] == 0xf2;
	if (code[at] != 0xff || code[at + 1] != 0x25)
		return 0;
	int32_t distance;
	memcpy(&distance, code + at + 2, sizeof(distance));
	*slot = section->address + offset + at + 6 + distance;
	return at + 6;
}

// Stubs take 16 bytes or 8, and not every linker says which in the section's header.
static bool find_x86_slot(const struct elf_image *image, const struct extent *section,
			  uint64_t offset, uint64_t *slot)
{
	const size_t half = X86_STUB_BYTES / 2;
	uint64_t start = offset - offset % X86_STUB_BYTES;
	size_t size = decode_x86_stub(image, section, start, slot);
	if (size && size <= half && offset >= start + half)
		decode_x86_stub(image, section, start + half, slot);
	return size;
}

// A stub starts with `adrp x16, page; ldr x17, [x16, offset]`, perhaps after `bti c`.
static bool find_arm64_slot(const struct elf_image *image, const struct extent *section,
			    uint64_t offset, uint64_t *slot)
{
	uint32_t code[2];
	offset -= offset % 4;
	if (image_read(image, section, offset, code, 4) && code[0] == ARM64_BTI_C)
		offset += 4;
	for (int i = 0; i < ARM64_STUB_WORDS; i++, offset -= 4) {
		if (!image_read(image, section, offset, code, sizeof(code)) ||
		    (code[0] & 0x9f00001f) != 0x90000010)
			continue;
		uint32_t pages = (code[0] >> 5 & 0x7ffff) << 2 | (code[0] >> 29 & 3);
		int64_t distance = (int64_t)(int32_t)(pages << 11) * 2;
		*slot = ((section->address + offset) & ~0xfffULL) + distance +
			(code[1] >> 10 & 0xfff) * 8;
		return true;
	}
	return false;
}

static bool find_relocation(const struct elf_image *image, enum section_id section, uint64_t slot,
			    Elf64_Rela *ret)
{
	struct entry_cursor cursor = {image, section, sizeof(*ret)};
	for (const Elf64_Rela *relocation; (relocation = entry_cursor_next(&cursor));) {
		if (relocation->r_offset == slot) {
			*ret = *relocation;
			return true;
		}
	}
	return false;
}

bool plt_find_target(const struct elf_image *image, uint64_t address, struct plt_target *ret)
{
	const struct extent *section = section_at(image, address);
	uint64_t slot;
	if (!section || !(image->machine == EM_AARCH64 ? find_arm64_slot : find_x86_slot)(
				image, section, address - section->address, &slot))
		return false;
	Elf64_Rela relocation;
	if (!find_relocation(image, SECTION_RELA_PLT, slot, &relocation) &&
	    !find_relocation(image, SECTION_RELA_DYN, slot, &relocation))
		return false;

	uint64_t index = ELF64_R_SYM(relocation.r_info);
	ret->resolver = index ? 0 : relocation.r_addend;
	if (!index)
		return ret->resolver;
	Elf64_Sym symbol;
	return image_read(image, &image->sections[SECTION_DYNSYM], index * sizeof(symbol), &symbol,
			  sizeof(symbol)) &&
	       symbol_source_name(&(struct symbol_source){image, SECTION_DYNSYM}, symbol.st_name,
				  &ret->name);
}
