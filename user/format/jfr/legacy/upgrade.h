// Rewrites a chunk in Flight Recorder's format 0.9 as one in today's format, with only what the
// reader uses. So there is one reader of events, and its fast paths need not know the old format.
// read.c calls it, on the thread that runs the import.
#pragma once

#include "format/import/importer.h"
#include "format/jfr/legacy/description.h"

// `data` is a whole chunk, and the new chunk replaces the contents of `ret`. If an event is
// damaged, the new chunk has the events before it, and `*ret_whole_size` is where the damaged event
// starts.
MUST_CHECK struct error *legacy_upgrade(struct import *import, struct span data,
					struct byte_vec *ret, size_t *ret_whole_size);
