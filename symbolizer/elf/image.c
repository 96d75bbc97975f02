#include "symbolizer/elf/image.h"

#include "base/alloc.h"
#include "base/text.h"

#include <errno.h>
#include <gelf.h>
#include <sys/mman.h>
#include <sys/stat.h>

// A sparse file can be of any size at no cost, so the file's size alone is no bound.
#define MAX_SECTION_BYTES (256 << 20)
#define MAX_SEGMENTS 256
#define MAX_NAMES_BYTES (1 << 20)
#define MAX_NOTES_BYTES 4096

static const char *const section_names[SECTION_COUNT] = {
	[SECTION_SYMTAB] = ".symtab",
	[SECTION_STRTAB] = ".strtab",
	[SECTION_DYNSYM] = ".dynsym",
	[SECTION_DYNSTR] = ".dynstr",
	[SECTION_EH_FRAME] = ".eh_frame",
	[SECTION_EH_FRAME_HDR] = ".eh_frame_hdr",
	[SECTION_PLT] = ".plt",
	[SECTION_PLT_SEC] = ".plt.sec",
	[SECTION_PLT_GOT] = ".plt.got",
	[SECTION_RELA_PLT] = ".rela.plt",
	[SECTION_RELA_DYN] = ".rela.dyn",
	[SECTION_DEBUGLINK] = ".gnu_debuglink",
	[SECTION_DEBUGDATA] = ".gnu_debugdata",
	[SECTION_DEBUG_INFO] = ".debug_info",
	[SECTION_USDT] = ".note.stapsdt",
	[SECTION_GO_MODULE] = ".go.module",
	[SECTION_GO_NOPTRDATA] = ".noptrdata",
	[SECTION_GO_RELA] = ".rela",
	[SECTION_SVM_HEAP] = ".svm_heap",
};

DEFINE_CLEANUP(elf_end, Elf *)

static struct extent clip(const struct elf_image *image, uint64_t address, uint64_t offset,
			  uint64_t size)
{
	if (offset >= image->size)
		return (struct extent){0};
	return (struct extent){address, offset, MIN(size, image->size - offset)};
}

static void read_build_id(struct elf_image *image, Elf_Scn *section)
{
	Elf_Data *notes = elf_getdata(section, NULL);
	GElf_Nhdr note;
	size_t name, value;
	for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name, &value));) {
		const char *bytes = notes->d_buf;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof("GNU") &&
		    memcmp(bytes + name, "GNU", sizeof("GNU")) == 0 &&
		    note.n_descsz <= sizeof(image->build_id.bytes)) {
			image->build_id.size = note.n_descsz;
			memcpy(image->build_id.bytes, bytes + value, note.n_descsz);
		}
	}
}

static void read_segments(struct elf_image *image, Elf *elf, size_t count)
{
	GElf_Phdr header;
	for (size_t i = 0; i < count && gelf_getphdr(elf, i, &header); i++) {
		struct extent extent =
			clip(image, header.p_vaddr, header.p_offset, header.p_filesz);
		if (header.p_type == PT_LOAD && extent.size)
			VEC_PUSH(&image->segments, (struct segment){extent, header.p_flags & PF_X});
		else if (header.p_type == PT_GNU_EH_FRAME)
			image->sections[SECTION_EH_FRAME_HDR] = extent;
		else if (header.p_type == PT_NOTE)
			image->sections[SECTION_LAST_NOTES] = extent;
	}
}

static void read_sections(struct elf_image *image, Elf *elf)
{
	size_t names;
	GElf_Shdr header;
	if (elf_getshdrstrndx(elf, &names) != 0 || !gelf_getshdr(elf_getscn(elf, names), &header) ||
	    header.sh_size > MAX_NAMES_BYTES || header.sh_flags & SHF_COMPRESSED)
		return;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
			continue;
		if (header.sh_type == SHT_NOTE && header.sh_size <= MAX_NOTES_BYTES)
			read_build_id(image, section);
		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";
		for (int id = 0; id < SECTION_COUNT; id++)
			if (section_names[id] && text_equals(name, section_names[id]))
				image->sections[id] = clip(image, header.sh_addr, header.sh_offset,
							   header.sh_size);
	}
}

// libelf allocates for as many headers as a file claims, so the claims are checked before it runs.
static struct error *check_header(const Elf64_Ehdr *header)
{
	if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
		return error_create("not an ELF file");
	if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB)
		return error_create("not a 64-bit little-endian ELF file");
	if (header->e_phnum > MAX_SEGMENTS || (header->e_shoff && !header->e_shnum))
		return error_create("too many segments or sections");
	return NULL;
}

struct error *image_open(int fd, struct elf_image **ret)
{
	CLEANUP(image_destroy) struct elf_image *image = xcalloc(1, sizeof(*image));
	image->fd = fd;
	struct stat status;
	Elf64_Ehdr header = {0};
	if (fstat(fd, &status) != 0 || pread(fd, &header, sizeof(header), 0) < 0)
		return error_errno(errno, "no header");
	struct error *err = check_header(&header);
	if (err)
		return err;
	image->size = status.st_size;
	image->machine = header.e_machine;

	elf_version(EV_CURRENT);
	CLEANUP(elf_end) Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!elf)
		return error_create("%s", elf_errmsg(-1));
	read_segments(image, elf, header.e_phnum);
	read_sections(image, elf);
	*ret = TAKE(image);
	return NULL;
}

struct error *image_open_memory(const void *data, size_t size, struct elf_image **ret)
{
	CLEANUP(close) int fd = memfd_create("elf", MFD_CLOEXEC);
	if (fd < 0 || write(fd, data, size) != (ssize_t)size)
		return error_errno(errno, "cannot keep an ELF file in memory");
	return image_open(TAKE_FD(fd), ret);
}

void image_destroy(struct elf_image *image)
{
	if (!image)
		return;
	cleanup_close(&image->fd);
	VEC_FREE(&image->segments);
	free(image);
}

const struct segment *image_segment_at(const struct elf_image *image, uint64_t address)
{
	VEC_FOREACH(segment, &image->segments)
		if (extent_holds(&segment->extent, address))
			return segment;
	return NULL;
}

bool image_read(const struct elf_image *image, const struct extent *extent, uint64_t offset,
		void *buffer, size_t size)
{
	return offset <= extent->size && size <= extent->size - offset &&
	       pread(image->fd, buffer, size, extent->offset + offset) == (ssize_t)size;
}

void *image_load(const struct elf_image *image, const struct extent *extent)
{
	if (!extent->size || extent->size > MAX_SECTION_BYTES)
		return NULL;
	CLEANUP(free) char *data = xmalloc(extent->size + 1);
	data[extent->size] = '\0';
	return image_read(image, extent, 0, data, extent->size) ? TAKE(data) : NULL;
}

const void *entry_cursor_next(struct entry_cursor *cursor)
{
	if (cursor->used == cursor->filled) {
		const struct extent *section = &cursor->image->sections[cursor->section];
		uint64_t left = MIN(section->size, MAX_SECTION_BYTES) - cursor->offset;
		size_t size = MIN(left, sizeof(cursor->buffer));
		size -= size % cursor->entry_size;
		if (!size ||
		    !image_read(cursor->image, section, cursor->offset, cursor->buffer, size))
			return NULL;
		cursor->offset += size;
		cursor->filled = size;
		cursor->used = 0;
	}
	cursor->used += cursor->entry_size;
	return (const char *)cursor->buffer + cursor->used - cursor->entry_size;
}
