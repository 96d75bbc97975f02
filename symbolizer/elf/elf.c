#include "symbolizer/elf/elf.h"

#include "base/alloc.h"
#include "base/map.h"
#include "symbolizer/elf/debug_file.h"
#include "symbolizer/elf/debug_info.h"
#include "symbolizer/elf/demangle.h"
#include "symbolizer/elf/plt.h"
#include "symbolizer/go/names.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>

// Keys of `frames` are indices in the function table, or addresses with this bit.
#define PLT_KEY (1ULL << 63)

struct elf_file {
	struct elf_image *image;
	struct debug_search search;
	char *path;

	// All that follows is filled in on first use.
	bool sought_debug_file, sought_dwarf, sought_go;
	struct elf_image *debug_file; // or NULL
	struct function_table *functions;
	struct debug_info *dwarf; // or NULL
	struct go_table *go;	  // or NULL
	struct map frames;	  // to a struct elf_frame, whose name may be NULL
	struct intern strings;
};

static struct elf_file *file_create(struct elf_image *image, int root_fd, const char *path)
{
	struct elf_file *file = xmalloc(sizeof(*file));
	*file = (struct elf_file){
		.image = image, .search = {root_fd, .downloads = true}, .path = xstrdup(path)};
	return file;
}

struct error *elf_open(int fd, int root_fd, const char *path, struct elf_file **ret)
{
	struct elf_image *image;
	struct error *err = image_open(fd, &image);
	if (err)
		return error_wrap(err, "cannot read %s", path);
	*ret = file_create(image, root_fd, path);
	return NULL;
}

struct error *elf_open_vdso(struct elf_file **ret)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return error_create("this kernel maps no vDSO");
	// The section headers come last.
	size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
	struct elf_image *image;
	struct error *err = image_open_memory(header, size, &image);
	if (err)
		return error_wrap(err, "cannot read the vDSO");
	*ret = file_create(image, -1, "[vdso]");
	return NULL;
}

struct error *elf_reopen(const struct elf_file *file, struct elf_file **ret)
{
	int fd = fcntl(file->image->fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return error_errno(errno, "cannot open %s again", file->path);
	struct error *err = elf_open(fd, file->search.root_fd, file->path, ret);
	if (!err)
		(*ret)->search.downloads = file->search.downloads;
	return err;
}

void elf_set_downloads(struct elf_file *file, bool allowed, const bool *cancelled)
{
	file->search.downloads = allowed;
	file->search.cancelled = cancelled;
}

bool elf_missed_download(const struct elf_file *file)
{
	return file->search.missed_download;
}

void elf_destroy(struct elf_file *file)
{
	if (!file)
		return;
	MAP_FOREACH(entry, &file->frames)
		free(entry->value.pointer);
	map_clear(&file->frames);
	intern_clear(&file->strings);
	go_table_destroy(file->go);
	debug_info_destroy(file->dwarf);
	function_table_destroy(file->functions);
	image_destroy(file->debug_file);
	image_destroy(file->image);
	free(file->path);
	free(file);
}

const struct elf_image *elf_image_of(const struct elf_file *file)
{
	return file->image;
}

bool elf_address_of_offset(const struct elf_file *file, uint64_t offset, size_t twins_below,
			   uint64_t *address)
{
	// A mapping starts on a page, which lld also fills with the end of the segment before.
	uint64_t page_size = getpagesize();
	const struct extent *starting[8], *found = NULL;
	size_t count = 0;
	VEC_FOREACH(segment, &file->image->segments) {
		const struct extent *extent = &segment->extent;
		uint64_t first_page = extent->offset - extent->offset % page_size;
		if (!segment->executable || offset < first_page ||
		    offset >= extent->offset + extent->size)
			continue;
		found = extent;
		if (offset == first_page && count < ARRAY_SIZE(starting))
			starting[count++] = extent;
	}
	if (count)
		found = starting[twins_below % count];
	if (found)
		*address = found->address - found->offset + offset;
	return found;
}

bool elf_offset_of_address(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
	const struct segment *segment = image_segment_at(file->image, address);
	if (segment)
		*offset = address - segment->extent.address + segment->extent.offset;
	return segment;
}

bool elf_read(const struct elf_file *file, uint64_t address, void *buffer, size_t size)
{
	const struct segment *segment = image_segment_at(file->image, address);
	return segment && image_read(file->image, &segment->extent,
				     address - segment->extent.address, buffer, size);
}

// Returns the program if it has the section, or else its debug file if that has the section, or
// else NULL.
static const struct elf_image *image_with(struct elf_file *file, enum section_id section)
{
	if (file->image->sections[section].size)
		return file->image;
	if (!file->sought_debug_file) {
		file->sought_debug_file = true;
		file->debug_file = debug_file_of(file->image, &file->search, file->path)
					   ?: debug_file_embedded(file->image);
	}
	const struct elf_image *debug = file->debug_file;
	return debug && debug->sections[section].size ? debug : NULL;
}

static const struct function_table *functions_of(struct elf_file *file)
{
	if (!file->functions) {
		// .dynsym always counts, because MiniDebugInfo leaves out what is there.
		struct symbol_source sources[] = {
			{file->image, SECTION_DYNSYM},
			{image_with(file, SECTION_SYMTAB), SECTION_SYMTAB},
		};
		file->functions =
			function_table_create(file->image, sources, sources[1].image ? 2 : 1);
	}
	return file->functions;
}

static struct elf_frame name_function(struct elf_file *file, size_t index)
{
	struct symbol_name name;
	if (!function_table_name(file->functions, index, &name))
		return (struct elf_frame){0};
	return demangle_symbol(name.text, &file->strings);
}

static struct elf_frame name_stub(struct elf_file *file, uint64_t address)
{
	struct plt_target target;
	struct elf_frame frame = {0};
	size_t index;
	if (!plt_find_target(file->image, address, &target))
		return frame;
	if (!target.resolver)
		frame = demangle_symbol(target.name.text, &file->strings);
	else if (function_table_find(functions_of(file), target.resolver, &index))
		frame = name_function(file, index);
	if (!frame.name)
		return frame;
	CLEANUP(free) char *name = xasprintf("%s@plt", frame.name);
	return (struct elf_frame){intern_string(&file->strings, name), .mangled = frame.mangled};
}

static struct go_table *go_of(struct elf_file *file)
{
	if (!file->sought_go) {
		file->sought_go = true;
		file->go = go_table_open(file->image);
	}
	return file->go;
}

bool elf_find_go_frames(struct elf_file *file, uint64_t address, bool lines, struct elf_frames *ret)
{
	return go_of(file) && go_find_frames(file->go, address, lines, &file->strings, ret);
}

bool elf_find_function(struct elf_file *file, uint64_t address, struct elf_frame *ret)
{
	if (go_of(file) && go_find_function(file->go, address, &file->strings, ret))
		return true;
	bool is_stub = plt_holds(file->image, address);
	size_t index = 0;
	if (!is_stub && !function_table_find(functions_of(file), address, &index))
		return false;
	union map_value *known = map_insert(&file->frames, is_stub ? PLT_KEY | address : index);
	if (!known->pointer) {
		struct elf_frame frame =
			is_stub ? name_stub(file, address) : name_function(file, index);
		known->pointer = xmemdup(&frame, sizeof(frame));
	}
	*ret = *(const struct elf_frame *)known->pointer;
	return ret->name;
}

static struct debug_info *dwarf_of(struct elf_file *file)
{
	if (!file->sought_dwarf) {
		file->sought_dwarf = true;
		const struct elf_image *image = image_with(file, SECTION_DEBUG_INFO);
		file->dwarf = image ? debug_info_open(image, &file->search) : NULL;
	}
	return file->dwarf;
}

void elf_load_symbols(struct elf_file *file, bool lines)
{
	functions_of(file);
	go_of(file);
	if (lines)
		dwarf_of(file);
}

size_t elf_find_inlined(struct elf_file *file, uint64_t address, struct elf_frame *frames,
			size_t capacity)
{
	if (!dwarf_of(file))
		return 0;
	size_t count = debug_info_find(file->dwarf, address, &file->strings, frames, capacity);
	// A function keeps its name from the symbol table, because DWARF can know it by a private
	// alias.
	struct elf_frame symbol;
	if (count && elf_find_function(file, address, &symbol)) {
		symbol.file = frames[0].file;
		symbol.line = frames[0].line;
		frames[0] = symbol;
	}
	return count;
}

bool elf_find_export(const struct elf_file *file, const char *name, uint64_t *address)
{
	return symbol_source_find(&(struct symbol_source){file->image, SECTION_DYNSYM}, name,
				  address);
}

bool elf_find_symbol(struct elf_file *file, const char *name, uint64_t *address)
{
	if (elf_find_export(file, name, address))
		return true;
	struct symbol_source all = {image_with(file, SECTION_SYMTAB), SECTION_SYMTAB};
	return all.image && symbol_source_find(&all, name, address);
}

static bool add_entry(void *context, UNUSED const char *name, const Elf64_Sym *symbol)
{
	struct elf_entries *entries = context;
	entries->indirect |= ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
	if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
		VEC_PUSH(&entries->addresses, symbol->st_value);
	return true;
}

void elf_find_entries(struct elf_file *file, const char *name, struct elf_entries *entries)
{
	symbol_source_each(&(struct symbol_source){file->image, SECTION_DYNSYM}, name, add_entry,
			   entries);
	struct symbol_source all = {image_with(file, SECTION_SYMTAB), SECTION_SYMTAB};
	if (all.image)
		symbol_source_each(&all, name, add_entry, entries);
}

struct variable_visit {
	elf_variable_visitor *visit;
	void *context;
};

static bool visit_variable(void *context, const char *name, const Elf64_Sym *symbol)
{
	const struct variable_visit *outer = context;
	if (ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT)
		outer->visit(outer->context, name, symbol->st_value, symbol->st_size);
	return true;
}

void elf_each_variable(struct elf_file *file, elf_variable_visitor *visit, void *context)
{
	struct symbol_source all = {image_with(file, SECTION_SYMTAB), SECTION_SYMTAB};
	if (all.image)
		symbol_source_each(&all, "*", visit_variable,
				   &(struct variable_visit){visit, context});
}
