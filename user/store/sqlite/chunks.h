// Encodes the details of a stored window, which follow its tallies as a list of chunks. Roll-ups
// join these lists without a dictionary. The other files of this folder call it, from any thread.
//
// All numbers are varints. A chunk starts with its type, how many tags and nodes its dictionary
// must have, and its length. Ids of traces and requests stay in their chunk, so that they never
// make a dictionary grow.
#pragma once

#include "profile/model/distribution.h"
#include "store/sqlite/dictionary.h"

// Stores hold these numbers. A reader skips the types that it does not know.
enum chunk_type {
	// Distributions, up to the chunk's end: see chunk_write_distribution.
	CHUNK_DISTRIBUTIONS = 1,
	// A Unix time, from which the chunk's other times count, and five lists, each after its
	// size:
	//   values    twice the length, plus 1 if two hexadecimal digits share each byte; the bytes
	//   contexts  the number of labels, and for each the tag of its key and its value's index
	//   samples   event, labels, context, node, count, weight
	//   requests  labels, context, start, duration, queued, running, runnable, throttled,
	//             blocked, flags
	//   pauses    labels, late labels, late node, cause, GC cause, start, duration, time to
	//   reach
	CHUNK_ROWS = 2,
};

struct chunk {
	uint64_t type;
	struct dictionary_mark needs; // without `frames`
	struct reader bytes;
};

// Appends nothing if there are no bytes.
void chunk_write(enum chunk_type type, struct dictionary_mark needs, const struct byte_vec *bytes,
		 struct byte_vec *out);
// It returns false at the end, and if the list is damaged, which fails the reader.
bool chunk_next(struct reader *chunks, struct chunk *ret);
// Sums the distributions of a joined list into one chunk.
void chunks_merge(struct byte_vec *chunks);

// In these two functions, a row's `kind` and `labels` are tags and its `stack` is a node.
// `*time_ns` starts as 0 in each chunk, and carries a time from one row to the next. The caller
// clears the histogram that it reads.
void chunk_write_distribution(const struct distribution *row, uint64_t *time_ns,
			      struct byte_vec *out);
bool chunk_read_distribution(struct reader *bytes, uint64_t *time_ns, struct distribution *ret);

// Times are stored as differences, with the sign in the lowest bit.
static inline uint64_t chunk_pack_time(uint64_t time_ns, uint64_t base_ns)
{
	uint64_t difference = time_ns - base_ns;
	return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t chunk_unpack_time(uint64_t packed, uint64_t base_ns)
{
	return base_ns + (packed >> 1 ^ -(packed & 1));
}
