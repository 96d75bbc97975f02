#include "symbolizer/elf/debug_info.h"

#include "base/alloc.h"
#include "base/text.h"
#include "symbolizer/elf/debug_file.h"
#include "symbolizer/elf/demangle.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>

#define MAX_DWARF_BYTES (2ULL << 30)
#define MAX_NESTING 128

struct unit_range {
	uint64_t start, end;
	Dwarf_Off unit;
};

struct dwarf_file {
	Elf *elf;
	Dwarf *dwarf;
};

struct debug_info {
	struct dwarf_file main, supplement;
	VEC(struct unit_range) ranges; // by start
};

// Returns the section's name and fills in its header, or returns NULL if the header cannot be read.
static const char *section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	size_t names = 0;
	elf_getshdrstrndx(elf, &names);
	return gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) ?: "" : NULL;
}

// Returns whether the debug sections fit in memory once decompressed.
static bool is_affordable(const struct elf_image *image, Elf *elf)
{
	uint64_t left = MAX_DWARF_BYTES;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = section_name(elf, section, &header);
		if (!name)
			return false;
		Elf64_Chdr unpacked = {.ch_size = strstr(name, "debug") ? header.sh_size : 0};
		if (header.sh_flags & SHF_COMPRESSED &&
		    pread(image->fd, &unpacked, sizeof(unpacked), header.sh_offset) < 0)
			return false;
		if (unpacked.ch_size > left || text_starts_with(name, ".zdebug"))
			return false;
		left -= unpacked.ch_size;
	}
	return true;
}

// libdw 0.188 reads on past a table of strings whose last string is not terminated.
static bool strings_have_ends(Elf *elf)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = section_name(elf, section, &header);
		if (!name)
			return false;
		if (!strstr(name, "debug") || !strstr(name, "_str") || strstr(name, "_offsets"))
			continue;
		const Elf_Data *data = elf_getdata(section, NULL);
		if (data && data->d_buf && data->d_size && ((char *)data->d_buf)[data->d_size - 1])
			return false;
	}
	return true;
}

static bool dwarf_file_read(struct dwarf_file *file, const struct elf_image *image)
{
	file->elf = elf_begin(image->fd, ELF_C_READ, NULL);
	if (!file->elf || !is_affordable(image, file->elf))
		return false;
	file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	bool is_sound = file->dwarf && strings_have_ends(file->elf);
	elf_cntl(file->elf, ELF_C_FDDONE);
	return is_sound;
}

// Left to itself, libdw would open and map whatever path the file names.
static bool read_supplement(struct debug_info *info, struct debug_search *search)
{
	const char *path;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->main.dwarf, &path, &bytes);
	struct build_id id = {.size = size};
	if (size <= 0 || size > (ssize_t)sizeof(id.bytes))
		return size == 0;
	memcpy(id.bytes, bytes, size);
	CLEANUP(image_destroy) struct elf_image *image = debug_file_named(&id, search, path);
	if (!image || !dwarf_file_read(&info->supplement, image) ||
	    dwelf_dwarf_gnu_debugaltlink(info->supplement.dwarf, &path, &bytes) != 0)
		return false;
	dwarf_setalt(info->main.dwarf, info->supplement.dwarf);
	return true;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct unit_range *a = left, *b = right;
	return COMPARE(a->start, b->start);
}

// libdw's own index needs .debug_aranges, which clang does not write.
static void index_units(struct debug_info *info)
{
	Dwarf_Die unit;
	for (Dwarf_CU *at = NULL;
	     dwarf_get_units(info->main.dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
		Dwarf_Addr base, start, end;
		// The linker leaves discarded functions at address 0.
		for (ptrdiff_t next = 0;
		     (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;)
			if (start && start < end)
				VEC_PUSH(&info->ranges,
					 (struct unit_range){start, end, dwarf_dieoffset(&unit)});
	}
	VEC_SORT(&info->ranges, compare_ranges);
}

struct debug_info *debug_info_open(const struct elf_image *image, struct debug_search *search)
{
	struct debug_info *info = xcalloc(1, sizeof(*info));
	if (!dwarf_file_read(&info->main, image) || !read_supplement(info, search)) {
		debug_info_destroy(info);
		return NULL;
	}
	index_units(info);
	return info;
}

void debug_info_destroy(struct debug_info *info)
{
	if (!info)
		return;
	dwarf_end(info->main.dwarf);
	elf_end(info->main.elf);
	dwarf_end(info->supplement.dwarf);
	elf_end(info->supplement.elf);
	VEC_FREE(&info->ranges);
	free(info);
}

// Finds the function or inlined call within `scope` that holds the address.
static bool find_call(Dwarf_Die *scope, uint64_t address, int depth, Dwarf_Die *ret)
{
	Dwarf_Die child;
	if (depth == MAX_NESTING || dwarf_child(scope, &child) != 0)
		return false;
	do {
		int tag = dwarf_tag(&child);
		bool is_call = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
		if (is_call && dwarf_haspc(&child, address) > 0) {
			*ret = child;
			return true;
		}
		// Lambdas and local classes have their code listed inside another function.
		if (tag != DW_TAG_inlined_subroutine && find_call(&child, address, depth + 1, ret))
			return true;
	} while (dwarf_siblingof(&child, &child) == 0);
	return false;
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;
	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

static void set_place(struct elf_frame *frame, const char *file, uint32_t line,
		      struct intern *strings)
{
	frame->file = file ? intern_string(strings, file) : NULL;
	frame->line = line;
}

size_t debug_info_find(struct debug_info *info, uint64_t address, struct intern *strings,
		       struct elf_frame *frames, size_t capacity)
{
	size_t after = VEC_COUNT_UP_TO(&info->ranges, start, address);
	Dwarf_Die unit;
	if (!after || address >= info->ranges.items[after - 1].end ||
	    !dwarf_offdie(info->main.dwarf, info->ranges.items[after - 1].unit, &unit))
		return 0;
	Dwarf_Files *files = NULL;
	dwarf_getsrcfiles(&unit, &files, NULL);

	size_t count = 0;
	for (Dwarf_Die call = unit; find_call(&call, address, 0, &call);) {
		// A caller's file and line are those of its call.
		if (count)
			set_place(
				&frames[count - 1],
				dwarf_filesrc(files, number_of(&call, DW_AT_call_file), NULL, NULL),
				number_of(&call, DW_AT_call_line), strings);
		if (count == capacity)
			return count;
		const char *name = string_of(&call, DW_AT_linkage_name)
					   ?: string_of(&call, DW_AT_MIPS_linkage_name)
					   ?: string_of(&call, DW_AT_name);
		frames[count++] = demangle_symbol(name ?: "[unknown]", strings);
	}
	Dwarf_Line *row = dwarf_getsrc_die(&unit, address);
	int line;
	if (count && dwarf_lineno(row, &line) == 0)
		set_place(&frames[count - 1], dwarf_linesrc(row, NULL, NULL), line, strings);
	return count;
}
