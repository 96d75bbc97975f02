// A tape holds what the unwinder and the symbolizer read from one of our example JVMs, so that they
// can run again without it. It is a gzipped row of records: a version, the JVM's address and its
// code mappings, then for each sample the memory that was new or had changed, its registers, and
// the stack that came out.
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

	// While recording.
	struct memory source;
	struct u64_vec news; // the addresses that are new or have changed since the last sample
};

// Both start from a zeroed tape.
MUST_CHECK struct error *tape_load(struct tape *tape, const char *path);
void tape_begin(struct tape *tape, struct memory source, uint64_t libjvm);
void tape_clear(struct tape *tape);

// The memory at the present position. While recording, it is the source's.
struct memory tape_memory(struct tape *tape);
// Moves to the next sample; false at the end. `stack` points into the tape.
bool tape_next(struct tape *tape, struct walk_start *start, const char **stack);

void tape_add_mapping(struct tape *tape, struct address_range range);
void tape_add_sample(struct tape *tape, const struct walk_start *start, const char *stack);

// Opens the JVM afresh, walks, and gives the Java frames and markers, root first, as text with a
// frame a line. The caller frees it.
MUST_CHECK struct error *tape_walk(const struct tape *tape, struct memory memory,
				   struct walk_start start, char **ret);
