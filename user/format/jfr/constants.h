// Translates the stacks, threads and classes of a chunk into a profile's, each at its first use.
// recording.c calls it, on the thread that runs the import.
#pragma once

#include "format/import/importer.h"
#include "format/jfr/chunk.h"

#define JFR_RECENT_FRAME_BITS 13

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
	struct error *err;				     // why frames are no longer named
	struct map frames, methods, kinds, threads, classes; // by their ids in this chunk
	struct map leaves, names;			     // hold for all chunks
	struct {
		uint64_t key;
		uint32_t frame;
	} recent_frames[1 << JFR_RECENT_FRAME_BITS]; // in front of `frames`
	struct u32_vec scratch;
};

// `constants` is zero, or that of the chunk before.
void jfr_constants_init(struct jfr_constants *constants, struct import *import,
			struct jfr_chunk *chunk);
void jfr_constants_clear(struct jfr_constants *constants);
// The bytes that its tables hold, as the limit on an import's memory counts them.
uint64_t jfr_constants_memory(const struct jfr_constants *constants);

// Takes up to JFR_BATCH_SIZE ids. A stack is 0 if the chunk lacks it or one of its methods, as one
// that is cut off may.
MUST_CHECK struct error *jfr_constants_stacks(struct jfr_constants *constants, const uint64_t *ids,
					      size_t count, uint32_t *ret);
// The stack with a class as its leaf, if the chunk has that class.
uint32_t jfr_constants_add_class(struct jfr_constants *constants, uint32_t stack,
				 uint64_t class_id);
uint32_t jfr_constants_thread_labels(struct jfr_constants *constants, uint64_t id);
