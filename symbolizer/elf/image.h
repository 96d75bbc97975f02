// Says where things are in one ELF file, and reads them within bounds. libelf parses the headers
// and is then released, so an image costs a descriptor and a few hundred bytes. The readers of this
// folder call it, on the thread that uses the file.
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <elf.h>

enum section_id {
	SECTION_SYMTAB,
	SECTION_STRTAB,
	SECTION_DYNSYM,
	SECTION_DYNSTR,
	SECTION_EH_FRAME,
	SECTION_EH_FRAME_HDR,
	SECTION_PLT,
	SECTION_PLT_SEC,
	SECTION_PLT_GOT,
	SECTION_RELA_PLT,
	SECTION_RELA_DYN,
	SECTION_DEBUGLINK,
	SECTION_DEBUGDATA,
	SECTION_DEBUG_INFO,
	SECTION_USDT,
	SECTION_GO_MODULE,
	SECTION_GO_NOPTRDATA,
	SECTION_GO_RELA,
	SECTION_SVM_HEAP,
	SECTION_LAST_NOTES, // the last PT_NOTE segment
	SECTION_COUNT,
};

// A part of the file. It lay within the file when that was opened; a missing one has size 0.
struct extent {
	uint64_t address, offset, size;
};

struct segment {
	struct extent extent;
	bool executable;
};

struct build_id {
	uint8_t size; // 0 without one
	uint8_t bytes[63];
};

struct elf_image {
	int fd;
	uint16_t machine;
	uint64_t size;
	VEC(struct segment) segments;
	struct extent sections[SECTION_COUNT];
	struct build_id build_id;
};

// Takes ownership of `fd`, even if it fails.
MUST_CHECK struct error *image_open(int fd, struct elf_image **ret);
MUST_CHECK struct error *image_open_memory(const void *data, size_t size, struct elf_image **ret);
void image_destroy(struct elf_image *image);
DEFINE_CLEANUP(image_destroy, struct elf_image *)

static inline bool extent_holds(const struct extent *extent, uint64_t address)
{
	return address - extent->address < extent->size;
}

// Returns the loaded segment that has file contents at the address, or NULL.
const struct segment *image_segment_at(const struct elf_image *image, uint64_t address);

// Reads `size` bytes at `offset` within the extent. Returns false if they are not all there.
bool image_read(const struct elf_image *image, const struct extent *extent, uint64_t offset,
		void *buffer, size_t size);
// Returns the whole extent followed by a NUL, which the caller frees. Returns NULL if the extent is
// missing, cut off or too large.
void *image_load(const struct elf_image *image, const struct extent *extent);

// Reads a section of fixed-size entries through a small buffer. Set the first three members.
struct entry_cursor {
	const struct elf_image *image;
	enum section_id section;
	size_t entry_size;
	uint64_t offset;
	size_t used, filled;
	uint64_t buffer[3 * 512];
};

// Returns the next entry, valid until the next call, or NULL at the end.
const void *entry_cursor_next(struct entry_cursor *cursor);
