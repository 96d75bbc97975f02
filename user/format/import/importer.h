// What the readers of all formats share. Each defines a `struct importer`, and a row in import.c.
#pragma once

#include "format/import.h"
#include "format/import/input.h"
#include "profile/model/state.h"

#define IMPORT_MAX_DEPTH 65536
#define IMPORT_MAX_EVENTS 1024
// For what must be in memory at once: a pprof file, a JFR chunk.
#define IMPORT_MAX_BLOCK_SIZE (2ULL << 30)

// The reading of one input.
struct import {
	const char *name;
	const char *path; // NULL unless it is a file
	struct input *input;
	const struct import_options *options;
	struct profile *profile;
	uint64_t sample_count;
	uint64_t skipped_lines, first_skipped_line;
	bool cut; // and a warning says so
};

struct importer {
	const char *description;
	// A binary format is known by its first bytes, a text format by any typical line with the
	// one after it. Both come trimmed. Either function may be NULL.
	bool (*starts)(struct span head);
	bool (*has_line)(struct span line, struct span next);
	struct error *(*read)(struct import *import);
};

extern const struct importer bpftrace_importer, folded_importer, jfr_importer, perf_data_importer,
	perf_script_importer, pprof_importer, thread_dump_importer;

// Adds the sample, and widens the profile's window to its time.
void import_add_sample(struct import *import, struct sample sample);
// The same through profile_add_samples.
void import_add_samples(struct import *import, struct sample *samples, size_t count);
// Frames are root first. Both of these refuse what is beyond the limits.
MUST_CHECK struct error *import_add_stack(struct import *import, const struct u32_vec *frames,
					  uint32_t *ret);
MUST_CHECK struct error *import_add_event(struct import *import, const struct event *event,
					  uint32_t *ret);
// An error if a stack that is being read has grown beyond the limit.
MUST_CHECK struct error *import_check_depth(const struct import *import, size_t depth);
void import_reverse_frames(struct u32_vec *frames);
// The set `labels` with one more label.
uint32_t import_set_label(struct import *import, uint32_t labels, const char *key,
			  struct span value);
uint32_t import_set_number_label(struct import *import, uint32_t labels, const char *key,
				 uint64_t value);
// Labels the state of a thread at this stack, and whether it is idle.
uint32_t import_label_state(struct import *import, uint32_t labels, uint32_t stack,
			    enum thread_state state);

// Notes that a line means nothing in this format. One warning sums these up.
void import_skip_line(struct import *import, uint64_t line);
// Warns that the input stops making sense at this "line" or "byte".
void import_warn_cut(struct import *import, const char *unit, uint64_t position);

// Keeps only the events with these indexes, in this order, and their samples.
void import_keep_events(struct profile *profile, const struct u32_vec *indexes);
