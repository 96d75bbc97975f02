// Reads how a chunk in Flight Recorder's format 0.9 describes its own types, and reads records with
// that description. JDK 7, Oracle's JDK 8 and JRockit wrote this format. upgrade.c calls it, on the
// thread that runs the import.
#pragma once

#include "format/jfr/chunk.h"

// The magic, the version, and the offset of the description, which is the chunk's last event.
#define LEGACY_HEADER_SIZE 16

// The two pools that have the same id in every file.
#define LEGACY_THREAD_POOL 7
#define LEGACY_STACK_POOL 9

enum legacy_kind {
	LEGACY_BOOLEAN,
	// Signed and unsigned numbers of 1, 2, 4 and 8 bytes, float and double lie in between.
	LEGACY_UTF8 = 11,
	LEGACY_UTF16,
	LEGACY_ARRAY,
	LEGACY_STRUCT,
	LEGACY_STRUCT_ARRAY,
};

struct legacy_field {
	enum jfr_slot slot;
	uint8_t kind;
	uint32_t pool;	// the pool that the number is a key of, unless this only names a unit
	uint32_t inner; // the kind of an array's items, or the index of a struct
};

// A range of the description's fields.
struct legacy_struct {
	uint32_t first, count;
};

// An event or a pool of constants.
struct legacy_type {
	uint32_t id;
	const char *name; // an event's is a path, such as java/monitor_enter
	uint32_t layout;  // the index of its struct
	uint8_t key_kind; // of a pool
	bool has_start, has_thread, has_stack;
};

// A zero-initialised description is empty.
struct legacy_description {
	VEC(struct legacy_field) fields;
	VEC(struct legacy_struct) structs;
	VEC(struct legacy_type) events, pools;
	struct intern names;
	uint64_t start_ms, end_ms, start_ticks, ticks_per_s;
};

// `body` starts after the size and the type of the event. Returns false if the description is
// damaged.
bool legacy_description_read(struct legacy_description *description, struct reader body);
void legacy_description_clear(struct legacy_description *description);
#define cleanup_legacy_description_clear legacy_description_clear

// `field` is NULL for a value that the record lacks.
struct legacy_value {
	const struct legacy_field *field;
	uint64_t number; // for a text or an array, its offset in the reader
};

struct legacy_record {
	struct legacy_value of[JFR_SLOT_COUNT];
};

// These three set the reader's `failed` on failure. The fields of an inner struct count as the
// record's own.
void legacy_read_record(const struct legacy_description *description, uint32_t layout,
			struct reader *reader, struct legacy_record *ret);
uint64_t legacy_read_number(struct reader *reader, uint8_t kind);
// Returns UTF-8 in `buffer`.
const char *legacy_read_text(struct reader *reader, uint8_t kind, struct byte_vec *buffer);
