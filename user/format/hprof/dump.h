// Holds the state of reading one heap dump. read.c takes the records of the file, and objects.c
// those inside the heap. Both run on the thread that runs the import.
#pragma once

#include "base/reader.h"
#include "format/hprof/sizes.h"
#include "format/import/importer.h"
#include "heap/graph.h"

// Says which class the nodes of one shape belong to. Until the sizes are known, a node's `words`
// holds its length.
struct hprof_origin {
	const struct hprof_class *class;
	bool is_mirror; // the nodes are the java.lang.Class object of that class
};

struct hprof_dump {
	struct import *import;
	struct reader view; // the bytes that were peeked from the input and not yet skipped
	bool is_cut;	    // the input ended inside a record
	struct hprof_classes classes;
	struct hprof_sizes sizes;
	struct graph_size size;
	struct graph *graph;		  // NULL if it is not wanted, or has outgrown its budget
	VEC(struct hprof_origin) origins; // by shape
};

// The slow path of hprof_take.
void hprof_refill(struct hprof_dump *dump, size_t size);

// Returns a reader over the next bytes, which is valid until the next call. The reader has failed
// if the bytes are missing.
static inline struct reader hprof_take(struct hprof_dump *dump, size_t size)
{
	if (reader_left(&dump->view) < size)
		hprof_refill(dump, size);
	return reader_slice(&dump->view, size);
}

void hprof_skip(struct hprof_dump *dump, uint64_t size);

static inline uint64_t hprof_offset(const struct hprof_dump *dump)
{
	return input_offset(dump->import->input) + reader_offset(&dump->view);
}

// Reads the records of a HEAP_DUMP or of one of its segments, up to this offset.
MUST_CHECK struct error *hprof_read_objects(struct hprof_dump *dump, uint64_t end);
