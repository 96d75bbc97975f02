// Finds the symbols and debug information that were stripped from a program. elf.c and debug_info.c
// call this, on the thread that uses the file. Each function gives an image that the caller owns,
// or NULL.
#pragma once

#include "symbolizer/elf/image.h"

// Where to look for debug files.
struct debug_search {
	int root_fd;	       // the target's root folder, or -1; the host's is tried after it
	bool downloads;	       // a debuginfod server may be asked
	const bool *cancelled; // or NULL; a download ends when another thread sets this
	bool missed_download;  // a server would have been asked, but `downloads` was not set
};

// Searches by build id, then by .gnu_debuglink, and then asks debuginfod if DEBUGINFOD_URLS is set.
// It skips a file that was made from another build.
struct elf_image *debug_file_of(const struct elf_image *program, struct debug_search *search,
				const char *path);
// Finds a file that another file refers to by build id and path.
struct elf_image *debug_file_named(const struct build_id *id, struct debug_search *search,
				   const char *path);
// Unpacks MiniDebugInfo, which is the symbols that .dynsym lacks, compressed into the program
// itself.
struct elf_image *debug_file_embedded(const struct elf_image *program);
