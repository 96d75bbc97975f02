// Finds what was stripped from a program. elf.c and debug_info.c call this, on the thread that uses
// the file. Each function gives an image that the caller owns, or NULL.
#pragma once

#include "symbolizer/elf/image.h"

// Where to look for debug files.
struct debug_search {
	int root_fd;	       // the target's root folder, or -1; the host's is tried after it
	bool downloads;	       // a debuginfod server may be asked
	const bool *cancelled; // or NULL; a download ends when another thread sets this
	bool missed_download;  // a server would have been asked, but `downloads` was not set
};

// By build id, then by .gnu_debuglink, then from debuginfod if DEBUGINFOD_URLS is set. A file made
// from another build is passed over.
struct elf_image *debug_file_of(const struct elf_image *program, struct debug_search *search,
				const char *path);
// A file that another refers to by build id and path.
struct elf_image *debug_file_named(const struct build_id *id, struct debug_search *search,
				   const char *path);
// MiniDebugInfo: the symbols that .dynsym lacks, compressed into the program itself.
struct elf_image *debug_file_embedded(const struct elf_image *program);
