// A tape holds what the unwinder and the symbolizer read from an example JVM, so that they can run
// again without that JVM. It is a gzipped series of records. First come a version, the JVM's
// address and its code mappings. Then each sample has the memory that was new or had changed, its
// registers, and the resulting stack.
#pragma once

#include "base/vec.h"
#include "bpf/abi/stack.h"
#include "symbolizer/memory.h"

#define TAPE_VERSION 1

struct tape {
	struct byte_vec records;
	size_t position;
	struct map lines; // the memory so far
	uint64_t libjvm;
	VEC(struct address_range) mappings;

	// The next fields are used only while recording.
	struct memory source;
	struct u64_vec news; // the addresses that are new or have changed since the last sample
};

// Both start from a zeroed tape.
MUST_CHECK struct error *tape_load(struct tape *tape, const char *path);
void tape_begin(struct tape *tape, struct memory source, uint64_t libjvm);
void tape_clear(struct tape *tape);

// Returns the memory at the tape's present position. While recording, that is the source's memory.
struct memory tape_memory(struct tape *tape);
// Moves to the next sample, and returns false at the end. `stack` points into the tape.
bool tape_next(struct tape *tape, struct walk_start *start, const char **stack);

void tape_add_mapping(struct tape *tape, struct address_range range);
void tape_add_sample(struct tape *tape, const struct walk_start *start, const char *stack);

// Opens the JVM afresh, walks, and gives the Java frames and markers, root first, as text with a
// frame a line. The caller frees it.
MUST_CHECK struct error *tape_walk(const struct tape *tape, struct memory memory,
				   struct walk_start start, char **ret);
