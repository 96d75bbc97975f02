// Lists the statically defined probes (USDT) of an ELF file. The usdt events call it on the capture
// thread, to find out where to set their breakpoints.
#pragma once

#include "base/reader.h"
#include "symbolizer/elf/elf.h"

// One place of a probe. A probe can have several places.
struct usdt_probe {
	const char *provider, *name; // in the notes
	uint64_t address;
	uint64_t semaphore; // the address of a counter that enables the probe, or 0
};

// Returns the file's notes, which the caller frees, or NULL if it has none.
void *usdt_load_notes(const struct elf_file *file, size_t *size);
// Returns false at the end of the notes.
bool usdt_next(struct reader *notes, struct usdt_probe *ret);
