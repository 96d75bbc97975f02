// Indexes a pprof message so that its parts can be looked up, since they may come in any order. The
// pprof reader calls it, on the thread that runs the import.
#pragma once

#include "base/map.h"
#include "base/protobuf.h"
#include "format/import/importer.h"

struct pprof_message {
	struct import *import;
	struct reader whole;			   // up to the last complete field
	bool cut;				   // there was more after that
	bool malformed;				   // stays set, like a reader's `failed`
	struct u32_vec strings;			   // the offsets of their fields
	struct u32_vec string_ids;		   // in the profile, by index; 0 until used
	struct map mappings, locations, functions; // from the id to the field's offset
	VEC(struct reader) types;
	struct reader header; // Smolder's; `start` is NULL without one
	uint64_t start_ns, duration_ns, period, default_type, drop_frames;
	struct reader period_type;
	uint64_t sample_count;	   // with the rows
	struct map context_keys;   // the string ids of the labels that belong in a context
	uint64_t header_text_size; // of the strings that the header has used so far
};

// How one event is made from a sample's values.
struct pprof_column {
	uint32_t event;
	size_t count, weight; // indexes of values; `count` is SIZE_MAX if there is none
	uint64_t scale;	      // of the weight
};

DEFINE_VEC(pprof_columns, struct pprof_column)

// Fills a zeroed message that has its `import` set. It fails, before it allocates anything, if the
// index would not fit in the import's limit on memory.
MUST_CHECK struct error *pprof_message_index(struct pprof_message *message, struct span data);
void pprof_message_clear(struct pprof_message *message);

// If the id or the index does not exist, these mark the message as malformed and return an empty
// result.
struct reader pprof_message_find(struct pprof_message *message, const struct map *table,
				 uint64_t id);
// These return a string's id in the profile, and its text.
uint32_t pprof_message_string(struct pprof_message *message, uint64_t index);
const char *pprof_message_text(struct pprof_message *message, uint64_t index);

// The low-numbered fields of a part that holds only numbers.
struct pprof_numbers {
	uint64_t of[8];
};

struct pprof_numbers pprof_message_numbers(struct pprof_message *message, struct reader part);

// Adds the events, the window, and what Smolder's header holds, to the profile.
MUST_CHECK struct error *pprof_read_header(struct pprof_message *message,
					   struct pprof_columns *columns);
