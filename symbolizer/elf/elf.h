// Reads one ELF file's layout, and names its addresses, which are the file's own virtual addresses.
// The file is read, never mapped, because its owner can truncate it at any time. One thread at a
// time may use an elf_file, so the capture's workers each open their own.
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <stdint.h>

struct elf_file;
struct elf_image;

// Opens a 64-bit little-endian file, and takes ownership of `fd` even if it fails. An open file
// holds at most two descriptors. This reads only the headers, and symbols load on first use.
// Separate debug files are sought under `root_fd`, the target's root folder (borrowed for the
// file's life; may be -1), and then on the host. `path` is the file's path in that root.
MUST_CHECK struct error *elf_open(int fd, int root_fd, const char *path, struct elf_file **ret);
// Opens the vDSO, which is the same in every 64-bit process.
MUST_CHECK struct error *elf_open_vdso(struct elf_file **ret);
// Opens another handle on the same file, with nothing loaded. It may download only if `file` may.
MUST_CHECK struct error *elf_reopen(const struct elf_file *file, struct elf_file **ret);
void elf_destroy(struct elf_file *file);
DEFINE_CLEANUP(elf_destroy, struct elf_file *)

// Sets whether a missing debug file is sought on the servers of DEBUGINFOD_URLS, as it is by
// default. `cancelled` may be NULL. Another thread can set it, atomically, to end a download.
void elf_set_downloads(struct elf_file *file, bool allowed, const bool *cancelled);
// Returns whether a server would have been asked if downloads had been allowed.
bool elf_missed_download(const struct elf_file *file);
// Does the slow part of the first elf_find_function in advance. With `lines`, it does the same for
// elf_find_inlined.
void elf_load_symbols(struct elf_file *file, bool lines);

// Only the readers of this folder call this.
const struct elf_image *elf_image_of(const struct elf_file *file);

// Finds the file's own address for the start of an executable mapping, from the mapping's file
// offset. Two of lld's segments can start in one page of the file. `twins_below` tells them apart:
// it is how many executable mappings of the same file and offset the process has at lower
// addresses.
bool elf_address_of_offset(const struct elf_file *file, uint64_t offset, size_t twins_below,
			   uint64_t *address);

// Finds the file offset of an address, because uprobes name a place by its offset.
bool elf_offset_of_address(const struct elf_file *file, uint64_t address, uint64_t *offset);
// Reads the bytes that the file has for an address, before relocation. Returns false unless it has
// read all of them.
bool elf_read(const struct elf_file *file, uint64_t address, void *buffer, size_t size);

struct elf_frame {
	const char *name;	// demangled, without parameters
	const char *parameters; // "(int)", or NULL
	const char *file;	// or NULL
	uint32_t line;		// or 0
	bool mangled;		// C++ or Rust
};

// Finds the function at an address, and returns false in a gap between symbols. Strings live as
// long as the file.
bool elf_find_function(struct elf_file *file, uint64_t address, struct elf_frame *ret);

// Finds in DWARF the function at an address and the functions inlined there, outermost first, with
// their lines. Returns how many it has found, at most `capacity`, and 0 without debug information.
size_t elf_find_inlined(struct elf_file *file, uint64_t address, struct elf_frame *frames,
			size_t capacity);

#define MAX_INLINED 32

// Outermost first.
struct elf_frames {
	size_t count;
	struct elf_frame items[MAX_INLINED];
};

// Returns false unless the address is in Go code. Then the frames are those that Go's own profiler
// shows: they include inlined functions, and there are none for a wrapper that the compiler has
// made.
bool elf_find_go_frames(struct elf_file *file, uint64_t address, bool lines,
			struct elf_frames *ret);

// Finds the address of a function or variable, by its mangled name. A `name` that ends in '*' is a
// prefix. Each call reads through the file's symbols and keeps none of them.
bool elf_find_symbol(struct elf_file *file, const char *name, uint64_t *address);
// Does the same in .dynsym alone, which is small and survives stripping.
bool elf_find_export(const struct elf_file *file, const char *name, uint64_t *address);

struct elf_entries {
	struct u64_vec addresses; // an address may come twice
	bool indirect;		  // a match is an IFUNC, which only picks the code that calls go to
};

// Appends every function that elf_find_symbol could mean: each version, overload and static one.
void elf_find_entries(struct elf_file *file, const char *name, struct elf_entries *entries);

typedef void elf_variable_visitor(void *context, const char *name, uint64_t address, uint64_t size);

// Visits each variable and vtable in .symtab by its mangled name, in one pass through the symbols.
void elf_each_variable(struct elf_file *file, elf_variable_visitor *visit, void *context);
