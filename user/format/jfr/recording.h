// Turns the events of a JDK, of async-profiler and of Smolder into the samples of a profile. read.c
// hands it one chunk after another, on the thread that runs the import.
#pragma once

#include "format/import/importer.h"
#include "format/jfr/chunk.h"

// The state that lasts from one chunk to the next.
struct jfr_recording;

struct jfr_recording *jfr_recording_create(struct import *import);
void jfr_recording_destroy(struct jfr_recording *recording);
DEFINE_CLEANUP(jfr_recording_destroy, struct jfr_recording *)

// Takes each open chunk in turn, and needs it only during the call.
MUST_CHECK struct error *jfr_recording_add(struct jfr_recording *recording,
					   struct jfr_chunk *chunk);
// Adds the samples whose weight depends on all the others, and puts the events in order.
MUST_CHECK struct error *jfr_recording_finish(struct jfr_recording *recording);
