// Reads HotSpot's code cache: its heaps, and the blobs of generated code in them. The code that
// names frames, configures the unwinder or looks for stubs calls it, on the thread that owns the
// JVM's handle.
#pragma once

#include "symbolizer/hotspot/hotspot.h"

#define MAX_HEAPS 8

struct code_heap {
	uint64_t address;      // of the CodeHeap
	uint64_t start, limit; // what is reserved
	uint64_t segment_map;
};

// The layout of the code cache, which does not change once the JVM runs. It borrows the JVM's
// handle.
struct code_cache {
	const struct hotspot *jvm;
	struct code_heap heaps[MAX_HEAPS];
	size_t heap_count;
	unsigned segment_shift;
};

MUST_CHECK struct error *code_cache_read(const struct hotspot *jvm, struct code_cache *ret);

// A copy of a blob's header.
struct blob {
	uint64_t address;
	uint64_t code_start, code_end;
	bool is_nmethod; // a compiled Java method, or the wrapper of a native one
	char name[96];
	uint8_t header[MAX_BLOB_HEADER]; // from the start of its block
};

// Finds the live blob whose block holds the address.
bool code_cache_find(const struct code_cache *cache, uint64_t address, struct blob *ret);
// Visits the live blobs by address, until `visit` returns false. The JVM goes on meanwhile, so a
// blob that comes or goes may be missed.
void code_cache_each(const struct code_cache *cache,
		     bool (*visit)(void *context, const struct blob *blob), void *context);

// Reads a field of the layout's `blob` or `nmethod`.
uint64_t blob_field(const struct code_cache *cache, const struct blob *blob, struct vm_field field);
// Returns the address in a field that is a "place" (see layout.h). Where the field is an offset, it
// counts from `base`.
uint64_t blob_place(const struct code_cache *cache, const struct blob *blob, struct vm_field field,
		    uint64_t base);
