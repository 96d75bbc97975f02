// Builds the tables that the profiles of an OTLP message share. Each entry is kept in encoded form,
// so equal entries get one index, and index 0 is the empty entry that the protocol asks for. Only
// the OTLP writer calls it, on the thread that writes the message.
#pragma once

#include "profile/model/profile.h"

struct otlp_dictionary {
	const struct profile *profile;
	struct intern mappings, locations, functions, links, strings, attributes, stacks;
	struct u32_vec location_of, stack_of; // by id in the profile; 0 until used
	struct byte_vec entry;
};

void otlp_dictionary_init(struct otlp_dictionary *dictionary, const struct profile *profile);
void otlp_dictionary_clear(struct otlp_dictionary *dictionary);
#define cleanup_otlp_dictionary_clear otlp_dictionary_clear

// Each gives the index of an entry, which it adds if it is new.
uint32_t otlp_string(struct otlp_dictionary *dictionary, const char *text);
uint32_t otlp_stack(struct otlp_dictionary *dictionary, uint32_t stack);
uint32_t otlp_text_attribute(struct otlp_dictionary *dictionary, const char *key, const char *text);
uint32_t otlp_number_attribute(struct otlp_dictionary *dictionary, const char *key,
			       uint64_t number);
// Returns the link to the span that a context names, or 0 if the trace id or the span id is missing
// or malformed.
uint32_t otlp_link(struct otlp_dictionary *dictionary, uint32_t context);

// Appends the fields of a ProfilesDictionary.
void otlp_dictionary_put(const struct otlp_dictionary *dictionary, struct byte_vec *out);
