// Gives the JDK's socket and file events the label `peer`. handlers.c calls it, on the thread that
// runs the import.
#pragma once

#include "format/jfr/chunk.h"

// A zero-initialised struct is empty.
struct jfr_peers {
	struct map named[2]; // hashes of the addresses and of the paths that have got a label
};

// Both return `labels` with the event's peer, if it names one.
uint32_t jfr_peers_label_socket(struct jfr_peers *peers, struct import *import,
				struct jfr_chunk *chunk, const struct jfr_record *record,
				uint32_t labels);
uint32_t jfr_peers_label_file(struct jfr_peers *peers, struct import *import,
			      struct jfr_chunk *chunk, const struct jfr_record *record,
			      uint32_t labels);
void jfr_peers_clear(struct jfr_peers *peers);
