// Walks the events of a chunk, and counts those that are alike together. recording.c calls it for
// each chunk, on the thread that runs the import.
#pragma once

#include "format/jfr/chunk.h"

// A type of event that the caller wants.
struct jfr_source {
	const struct jfr_type *type;
	// Events that differ only in their time may be handed over as one event, with SLOT_COUNT
	// set. This is only for types whose fields are a time, a thread, a stack and a state.
	bool mergeable;
	// Only the first event of this type is handed over.
	bool first_only;
};

struct jfr_batch {
	size_t count;
	size_t sources[JFR_BATCH_SIZE]; // indexes into the caller's sources
	struct jfr_record records[JFR_BATCH_SIZE];
};

// Hands the events to `take`, in no set order. Events merge only within one step of
// `resolution_ns`, which is the profile's resolution. An event of another type adds to its type's
// `unread_count` if it has a stack.
MUST_CHECK struct error *
jfr_events_read(const struct jfr_chunk *chunk, const struct jfr_source *sources, size_t count,
		uint64_t resolution_ns,
		struct error *(*take)(void *context, const struct jfr_batch *batch), void *context);

// Converts a duration from ticks to nanoseconds.
static inline uint64_t jfr_to_ns(const struct jfr_chunk *chunk, uint64_t ticks)
{
	// Ticks are signed, and the bound keeps nonsense from overflowing.
	double ns = (double)(int64_t)ticks * chunk->ns_per_tick;
	return (int64_t)MAX(MIN(ns, 0x1p62), -0x1p62);
}

static inline uint64_t jfr_time_ns(const struct jfr_chunk *chunk, const struct jfr_record *record)
{
	return chunk->start_ns + jfr_to_ns(chunk, record->of[SLOT_TIME] - chunk->start_ticks);
}
