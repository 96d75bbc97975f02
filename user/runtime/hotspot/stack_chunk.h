// Walks the frames that a virtual thread has in the Java heap, in a StackChunk. They are laid out
// as on a stack, but interpreted frames point to each other by distance and not by address. Only
// the thread that owns the JVM's handle may call this.
#pragma once

#include "base/vec.h"
#include "bpf/abi/stack.h"
#include "symbolizer/hotspot/code.h"

DEFINE_VEC(raw_frames, struct raw_frame)

// Zero-initialise it, and set the first member.
struct chunk_walker {
	const struct code_cache *cache;

	struct address_range interpreter;
	VEC(struct chunk_code) known;
	struct map by_address; // of a return address or a Method: its index in `known`
	uint64_t epoch, since_ns;
};

// Call this ahead of a round of walks. Code is unloaded only by a collection, so it forgets what it
// knows about code when the heap's epoch changes, or after a second.
void chunk_walker_refresh(struct chunk_walker *walker, uint64_t epoch);
void chunk_walker_clear(struct chunk_walker *walker);

// `words` are a copy of the chunk from CHUNK_WORDS_BELOW_SP before its `sp` up to its `bottom`. It
// appends the Java frames, leaf first, and returns false at the first that makes no sense.
bool chunk_walk(struct chunk_walker *walker, const uint64_t *words, size_t count,
		struct raw_frames *frames);
