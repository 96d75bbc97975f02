#include "symbolizer/exports.h"

#include "base/text.h"

#include <elf.h>

#define MAX_DYNAMIC_ENTRIES 256
#define MAX_SYMBOLS 65536

struct library {
	uint64_t bias; // from the file's addresses to the process's
	uint64_t dynamic;
	uint64_t symbols, strings, strings_size;
};

static bool read_segments(const struct memory *memory, uint64_t base, struct library *library)
{
	Elf64_Ehdr header;
	if (!memory_read(memory, &header, sizeof(header), base) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
		return false;
	for (size_t i = 0; i < header.e_phnum; i++) {
		Elf64_Phdr segment;
		if (!memory_read(memory, &segment, sizeof(segment),
				 base + header.e_phoff + i * sizeof(segment)))
			return false;
		if (segment.p_type == PT_LOAD && !segment.p_offset)
			library->bias = base - segment.p_vaddr;
		else if (segment.p_type == PT_DYNAMIC)
			library->dynamic = segment.p_vaddr;
	}
	return library->dynamic;
}

static void read_dynamic(const struct memory *memory, struct library *library)
{
	for (size_t i = 0; i < MAX_DYNAMIC_ENTRIES; i++) {
		Elf64_Dyn entry;
		if (!memory_read(memory, &entry, sizeof(entry),
				 library->bias + library->dynamic + i * sizeof(entry)) ||
		    entry.d_tag == DT_NULL)
			return;
		// glibc relocates these addresses in place, and musl does not.
		uint64_t value = entry.d_un.d_val;
		uint64_t address = value < library->bias ? value + library->bias : value;
		if (entry.d_tag == DT_SYMTAB)
			library->symbols = address;
		else if (entry.d_tag == DT_STRTAB)
			library->strings = address;
		else if (entry.d_tag == DT_STRSZ)
			library->strings_size = value;
	}
}

void exports_find(const struct memory *memory, uint64_t base, const char *const *names,
		  size_t count, uint64_t *addresses)
{
	memset(addresses, 0, count * sizeof(*addresses));
	struct library library = {0};
	if (!read_segments(memory, base, &library))
		return;
	read_dynamic(memory, &library);

	// Only the hash sections know the table's length, but what follows it is not a valid
	// symbol.
	for (size_t i = 0, missing = count; i < MAX_SYMBOLS && missing; i++) {
		Elf64_Sym symbol;
		if (!memory_read(memory, &symbol, sizeof(symbol),
				 library.symbols + i * sizeof(symbol)) ||
		    symbol.st_name >= library.strings_size)
			return;
		char name[64];
		if (symbol.st_shndx == SHN_UNDEF ||
		    !memory_string(memory, library.strings + symbol.st_name, name, sizeof(name)))
			continue;
		for (size_t j = 0; j < count; j++) {
			if (!addresses[j] && text_equals(name, names[j])) {
				addresses[j] = library.bias + symbol.st_value;
				missing--;
			}
		}
	}
}
