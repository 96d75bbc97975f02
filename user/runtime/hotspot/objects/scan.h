// Finds the objects in a space of the heap, each after the one before it. Where the bytes are not
// an object, it goes on from the next object. The walker calls it, on the thread that owns the
// JVM's handle.
#pragma once

#include "runtime/hotspot/objects/klasses.h"
#include "runtime/hotspot/objects/spaces.h"

// A window and the list of its objects fit into a processor's L2 cache.
#define SCAN_WINDOW_SIZE (128 << 10)
// All that tells an object's size lies within this many bytes of its start.
#define SCAN_HEADER_SIZE 256

struct heap_object {
	uint64_t address, size;
	struct klass *klass;
	uint32_t length; // of an array, or of a chunk's stack in words
};

// A copy of some bytes of the heap.
struct heap_window {
	uint64_t start, size;
	const uint8_t *bytes;
};

struct scan_batch {
	struct heap_window window;
	const struct heap_object *objects; // they start in the window, and the last may end beyond
	size_t count;
	uint64_t next;	  // where the next batch starts
	uint64_t unknown; // the bytes that were skipped because they are no object
	uint64_t unused_bytes, unused_buffers; // the ends of threads' allocation buffers
};

struct scanner;

// Both arguments must outlive the scanner.
struct scanner *scanner_create(const struct spaces *spaces, struct klasses *klasses);
void scanner_destroy(struct scanner *scanner);
DEFINE_CLEANUP(scanner_destroy, struct scanner *)

// Notes which parts of their allocation buffers the threads have not used yet. Call it right after
// the spaces were listed.
void scanner_find_buffers(struct scanner *scanner);

// Reads on from an address in the space, at least one word. The batch lasts until the next call.
struct scan_batch scanner_read(struct scanner *scanner, const struct space *space, uint64_t from);
// Reads the one object that a reference leads to; its count is 0 if there is none.
struct scan_batch scanner_read_one(struct scanner *scanner, const struct space *space,
				   uint64_t address);
