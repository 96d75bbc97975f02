// Finds the `runtime.moduledata` of a Go program, which says where its pclntab and its code are.
// That needs no symbols, and works where a linker has merged .gopclntab into another section.
// pclntab.c calls it, on the thread that uses the file.
#pragma once

#include "symbolizer/elf/image.h"

// The first word of a pclntab. Go 1.20 added a field to functions, and changed inlined calls.
#define GO_1_18_MAGIC 0xfffffff0
#define GO_1_20_MAGIC 0xfffffff1

// The runtime's pcHeader. The last five are offsets from the header.
struct go_header {
	uint32_t magic;
	uint8_t padding[2], quantum, pointer_size;
	uint64_t function_count, file_count, unused;
	uint64_t names, units, files, values, functions;
};

#define GO_FUNCDATA_CANDIDATES 10

struct go_module {
	struct go_header header;
	uint64_t address; // of the header
	uint64_t text;
	// One of these words is `gofunc`, the base of each function's data. Which word it is
	// depends on the release, and the magic number does not tell.
	uint64_t funcdata[GO_FUNCDATA_CANDIDATES];
};

// Returns false unless the file has code from Go 1.18 or later.
bool go_module_find(const struct elf_image *image, struct go_module *ret);
