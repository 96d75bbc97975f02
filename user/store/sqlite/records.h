// Converts between profiles and tallies, and so defines what a dictionary's tags and frames hold.
// Writes, queries and the outbox call it inside their transactions.
//
// Texts end in a NUL, and numbers are varints. A frame is its kind, name, signature, file, library
// and line.
#pragma once

#include "store/details.h"
#include "store/spans.h"
#include "store/sqlite/dictionary.h"
#include "store/sqlite/tally.h"
#include "store/store.h"

// A tag's first byte, and what follows it.
enum tag_kind {
	TAG_LABELS = 'l',   // keys and values in turn, in the order of the keys
	TAG_EVENT = 'e',    // name, unit, period, and 1 if it is weighted
	TAG_LOSS = 'x',	    // cause
	TAG_WARNING = 'w',  // text
	TAG_PROPERTY = 'p', // key and value
	TAG_TEXT = 't',	    // text; chunks refer to it
};

_Static_assert(UNIT_EVENTS == 0 && UNIT_NANOSECONDS == 1 && UNIT_BYTES == 2, "stores hold these");

// Appends all that the profile holds except the times of its samples, and adds what is new to the
// dictionary.
void records_encode(const struct profile *profile, struct dictionary *dictionary,
		    struct tallies *out);

#define UNSELECTED UINT32_MAX

// Adds what a query selects from the windows of one dictionary to a profile. Set the first group
// and leave the rest zero.
struct record_decoder {
	const struct dictionary *dictionary;
	struct details *details; // holds the query and the result

	// By id in the dictionary: the id in the result plus 1, UNSELECTED, or 0 until it is met.
	struct u32_vec events, frames, stacks;
	struct u32_vec label_sets[DETAIL_COUNT]; // samples use those of DETAIL_CONTEXTS
	struct u32_vec path;
	struct spans spans;
};

// Whether every tally and chunk points into a dictionary of this size.
bool records_fit(const struct tallies *tallies, struct dictionary_mark size, bool with_stacks);
// If the tallies do not fit the dictionary, it adds nothing and returns false.
bool records_decode(struct record_decoder *decoder, const struct tallies *tallies,
		    uint64_t start_ns, uint64_t end_ns);
// Forgets the dictionary's ids, so that the decoder can go on with another.
void record_decoder_clear(struct record_decoder *decoder);
#define cleanup_record_decoder_clear record_decoder_clear

// Only decode.c and decode_chunks.c call the remaining functions. The ids must lie within the
// dictionary.
bool records_decode_chunks(struct record_decoder *decoder, const struct byte_vec *chunks,
			   uint64_t start_ns);
const char *records_text(const struct record_decoder *decoder, uint32_t tag);
// Replaces the contents of `ret`.
void records_labels(const struct record_decoder *decoder, uint32_t tag, struct label_texts *ret);
// Returns whether the query selects a row with these labels and no context. If so, `ret` is the
// row's label set in the result.
bool records_select_labels(struct record_decoder *decoder, enum detail kind, uint32_t tag,
			   uint32_t *ret);
// The result's stack, which is empty in a query without stacks.
uint32_t records_stack(struct record_decoder *decoder, uint32_t leaf);
