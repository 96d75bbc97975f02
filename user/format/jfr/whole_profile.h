// The JDK's events have no room for labels, so a recording with requests, pauses, percentiles or
// levels ends in one record that holds the whole profile as pprof. Smolder reads that in place of
// the other events. The JFR writer and reader call this, on the thread that they run on.
#pragma once

#include "format/import/importer.h"
#include "format/jfr/chunk.h"

// Appends the record, without its size.
void jfr_whole_profile_put(const struct profile *profile, struct byte_vec *out);
// Adds the chunk's record to the import. It sets `*ret_found` to false if the chunk has none, as
// when it was cut off.
MUST_CHECK struct error *jfr_whole_profile_read(struct import *import, struct jfr_chunk *chunk,
						bool *ret_found);
