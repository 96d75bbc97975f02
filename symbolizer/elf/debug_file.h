// Finding what was stripped from a program. Each function gives an image that the caller owns, or
// NULL. `root_fd` is the target's root folder, or -1; the host's is tried after it.
#pragma once

#include "symbolizer/elf/image.h"

// By build id, then by .gnu_debuglink, then from debuginfod if DEBUGINFOD_URLS is set. A file made
// from another build is passed over.
struct elf_image *debug_file_of(const struct elf_image *program, int root_fd, const char *path);
// A file that another refers to by build id and path.
struct elf_image *debug_file_named(const struct build_id *id, int root_fd, const char *path);
// MiniDebugInfo: the symbols that .dynsym lacks, compressed into the program itself.
struct elf_image *debug_file_embedded(const struct elf_image *program);
