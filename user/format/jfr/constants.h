// Translates the stacks, threads and classes of a chunk into those of a profile, each when an event
// first uses it. recording.c calls it, on the thread that runs the import.
#pragma once

#include "format/import/importer.h"
#include "format/jfr/chunk.h"

#define JFR_RECENT_FRAME_BITS 12

// One set of the cache of frames. It holds the keys of two frames' bytes, the newer one first, and
// the ids of those frames in the profile.
struct jfr_recent_frames {
	uint64_t keys[2];
	uint32_t frames[2];
};

struct jfr_constants {
	struct import *import;
	struct jfr_chunk *chunk;
	const struct jfr_type *stack_type, *method_type, *class_type, *symbol_type, *thread_type,
		*frame_kind_type, *old_object_type;
	uint64_t default_state, runnable_state; // ids, or UINT64_MAX
	// The chunk is async-profiler's or Smolder's, with more kinds of frame and state than a
	// JDK's.
	bool from_profiler;
	bool saw_truncated;
	struct error *err;		      // why the translation of frames has stopped
	struct map symbols, threads, classes; // by their ids in this chunk
	struct map leaves, names;	      // valid for all chunks

	// These stay valid from one chunk to the next, as long as ids keep their meaning.
	uint64_t layout;	   // a hash of the chunk's types and its kinds of frame
	bool lacked_method;	   // a frame named a method that its chunk did not have
	struct map methods, kinds; // by their ids
	struct map stacks;	   // by the hash of their bytes
	struct jfr_recent_frames recent_frames[1 << JFR_RECENT_FRAME_BITS];

	struct u32_vec scratch;
};

// Prepares for a chunk. `constants` must be zeroed, or be as the previous chunk left it.
void jfr_constants_init(struct jfr_constants *constants, struct import *import,
			struct jfr_chunk *chunk);
void jfr_constants_clear(struct jfr_constants *constants);
// Returns the bytes that the tables hold, as the limit on an import's memory counts them.
uint64_t jfr_constants_memory(const struct jfr_constants *constants);

// Translates up to JFR_BATCH_SIZE ids into stacks of the profile. A result is 0 if the chunk lacks
// that stack. A missing method becomes [unknown], except in a chunk that is cut off, where its
// stack is 0 too.
MUST_CHECK struct error *jfr_constants_stacks(struct jfr_constants *constants, const uint64_t *ids,
					      size_t count, uint32_t *ret);
// Returns the stack with the class added as its leaf, or the same stack if the chunk lacks that
// class.
uint32_t jfr_constants_add_class(struct jfr_constants *constants, uint32_t stack,
				 uint64_t class_id);
uint32_t jfr_constants_thread_labels(struct jfr_constants *constants, uint64_t id);
