// Opens one chunk of a JFR recording. A chunk describes its own types, so records are read by field
// name, and the records of every JDK and of async-profiler look the same. The rest of the JFR
// reader calls it, on the thread that runs the import.
#pragma once

#include "base/error.h"
#include "base/intern.h"
#include "base/map.h"
#include "format/import/importer.h"
#include "format/jfr/encoding.h"

// Events name their stacks in no order, so each look-up misses the processor's cache. This many
// look-ups are made together, so that their waits for memory overlap.
#define JFR_BATCH_SIZE 64

// The fields that Smolder reads, in any type.
enum jfr_slot {
	SLOT_OTHER,
	SLOT_TIME,
	SLOT_DURATION,
	SLOT_THREAD,
	SLOT_STACK,
	SLOT_STATE,
	SLOT_COUNT,
	SLOT_CLASS,
	SLOT_SIZE,
	SLOT_TLAB_SIZE,
	SLOT_ID,
	SLOT_NAME,
	SLOT_VALUE,
	SLOT_OS_NAME,
	SLOT_TRUNCATED,
	SLOT_FRAMES,
	SLOT_METHOD,
	SLOT_LINE,
	SLOT_TYPE,
	SLOT_DESCRIPTOR,
	SLOT_JAVA_ID,
	SLOT_UNIT,
	SLOT_WEIGHTED,
	JFR_SLOT_COUNT,
	// Records are copied for each event, so these share the slots of fields of other types.
	SLOT_PLACE = SLOT_OS_NAME, // a host or a path
	SLOT_ADDRESS = SLOT_DESCRIPTOR,
	SLOT_PORT = SLOT_LINE,
	SLOT_OBJECT = SLOT_METHOD,
};

// Each slot holds a number or a constant's id. For a string, an array or a struct, it holds the
// offset in the chunk. The slot of a field that the record lacks is 0.
struct jfr_record {
	uint64_t of[JFR_SLOT_COUNT];
};

enum jfr_layout {
	LAYOUT_STRUCT,
	LAYOUT_NUMBER,
	LAYOUT_BYTE,
	LAYOUT_FLOAT,
	LAYOUT_DOUBLE,
	LAYOUT_STRING
};

struct jfr_field {
	uint64_t type_id;
	const struct jfr_type *type;
	enum jfr_slot slot;
	bool is_constant, is_array;
	bool is_number; // the field is one number, which has a fast path
};

struct jfr_type {
	uint64_t id;
	const char *name;
	enum jfr_layout layout;
	VEC(struct jfr_field) fields;
	bool all_numbers, has_stack;
	uint64_t unread_count; // of its events with a stack that jfr_events_read stepped over
	// Maps a constant's id to its size in the upper 32 bits, and its offset in the lower 32
	// bits. constants.c overwrites the value of each stack that it has translated.
	struct map constants;
};

// A zero-initialised chunk is ready for jfr_chunk_open.
struct jfr_chunk {
	struct reader data;
	uint64_t start_ns, duration_ns, start_ticks;
	double ns_per_tick;
	struct byte_vec metadata; // what `types` was made from
	struct intern names;
	VEC(struct jfr_type) types;
	struct map types_by_id;
	const struct jfr_type *string_type;
	struct u64_vec settings; // the offsets of jdk.ActiveSetting records
	size_t whole_size;	 // up to the first event that is cut off or damaged
	uint64_t index_memory;	 // of the types' `constants`
	struct byte_vec text;
};

// Reads the header, the types and the constants. `data` is borrowed. If it is cut off, the events
// before the cut can still be read. `chunk` may hold the previous chunk, whose types and tables are
// then reused. The indexes count towards the import's limit on memory (EFBIG).
MUST_CHECK struct error *jfr_chunk_open(struct jfr_chunk *chunk, struct import *import,
					const void *data, size_t size);
void jfr_chunk_clear(struct jfr_chunk *chunk);
#define cleanup_jfr_chunk_clear jfr_chunk_clear

// Fills `types` from a metadata event, after its time, duration and id.
MUST_CHECK struct error *jfr_metadata_read(struct jfr_chunk *chunk, struct reader body);

enum jfr_slot jfr_slot_of_field(const char *name);

// Mixes the bits of a number, for keys that are made of several ids. No two numbers give the same
// result.
static inline uint64_t jfr_mix(uint64_t value)
{
	value = (value ^ value >> 32) * 0x9e3779b97f4a7c15;
	return (value ^ value >> 29) * 0xbf58476d1ce4e5b9;
}

// Returns NULL if the chunk has no type of this name.
const struct jfr_type *jfr_chunk_type(const struct jfr_chunk *chunk, const char *name);

static inline struct reader jfr_chunk_at(const struct jfr_chunk *chunk, uint64_t offset)
{
	struct reader reader = chunk->data;
	reader_seek(&reader, offset);
	return reader;
}

// Steps over one event. Start with jfr_chunk_at(chunk, JFR_HEADER_SIZE). At an event that is cut
// off or damaged, it returns false and leaves `events` there.
__attribute__((always_inline)) static inline bool
jfr_next_event(struct reader *events, uint64_t *type_id, struct reader *body)
{
	*body = *events;
	uint64_t size = jfr_number_bytewise(body);
	*type_id = jfr_number_bytewise(body);
	if (body->failed || size > reader_left(events) || events->at + size < body->at)
		return false;
	events->at += size;
	body->end = events->at;
	return true;
}

void jfr_read_any_record(struct reader *reader, const struct jfr_type *type,
			 struct jfr_record *ret);

// Reads a record with a reader over this chunk, and sets the reader's `failed` on failure. For a
// stack, the reader stops before the frames.
__attribute__((always_inline)) static inline void
jfr_read_record(struct reader *reader, const struct jfr_type *type, struct jfr_record *ret)
{
	if (!type->all_numbers) {
		jfr_read_any_record(reader, type, ret);
		return;
	}
	struct reader local = *reader; // stays in registers
	const struct jfr_field *field = type->fields.items, *end = field + type->fields.count;
	for (; field < end; field++)
		ret->of[field->slot] = jfr_number(&local);
	*reader = local;
}

// Returns false if the type, which may be NULL, has no such constant.
bool jfr_find_constant(const struct jfr_chunk *chunk, const struct jfr_type *type, uint64_t id,
		       struct jfr_record *ret);
// Reads a string as UTF-8. The text is valid until the next call, and Java's null becomes "".
const char *jfr_read_string(struct jfr_chunk *chunk, struct reader *reader);
// Does the same for the string at the offset that a record's field holds.
const char *jfr_string_at(struct jfr_chunk *chunk, uint64_t offset);
// Returns the text of a symbol, a frame type or a thread state, or "" if the id is unknown.
const char *jfr_find_text(struct jfr_chunk *chunk, const struct jfr_type *type, uint64_t id);
