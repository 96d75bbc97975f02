// Holds what the readers of all formats share: the state of one import, its limits, and the ways to
// add samples and warnings. Each reader defines a `struct importer` and has a row in import.c. All
// of it runs on the thread that runs the import.
#pragma once

#include "base/map.h"
#include "format/import.h"
#include "format/import/input.h"
#include "profile/model/state.h"

#define IMPORT_MAX_DEPTH 65536
#define IMPORT_MAX_EVENTS 1024
// This limits data that must be in memory all at once, such as a pprof file or a JFR chunk.
#define IMPORT_MAX_BLOCK_SIZE (2ULL << 30)
// These limit the memory that one input takes in the profile and in its reader's tables. The limit
// is a fixed allowance plus so many bytes for each byte of the stored input, and never more than
// the maximum.
#define IMPORT_FREE_MEMORY (64ULL << 20)
#define IMPORT_MEMORY_PER_BYTE 1000
#define IMPORT_MAX_MEMORY (4ULL << 30)

// One slot of a hash table counts as this many bytes, which allows for the old table during growth,
// or for an array beside the table.
#define IMPORT_SLOT_MEMORY 32

// The state of the reading of one input.
struct import {
	const char *name;
	const char *path; // NULL unless it is a file
	struct input *input;
	const struct import_options *options;
	struct profile *profile;
	uint64_t sample_count;
	uint64_t skipped_lines, first_skipped_line;
	bool cut;	    // the input is cut off, and a warning says so
	bool found_leaks;   // it has done what the option `leak` asks for
	const char *unread; // a sentence on what was not read, which the profile owns; or NULL

	// import_check_memory uses the next four.
	uint64_t max_memory;	     // a limit in place of the usual one, or 0
	uint64_t earlier_memory;     // what the profile held before this input
	uint64_t other_memory;	     // what the reader holds beside its tables
	const struct map *tables[8]; // the reader's, up to a NULL
};

struct importer {
	const char *description;
	// A binary format is recognised by its first bytes. A text format is recognised by any
	// typical line together with the next line, both of them trimmed. Either function may be
	// NULL.
	bool (*starts)(struct span head);
	bool (*has_line)(struct span line, struct span next);
	struct error *(*read)(struct import *import);
};

extern const struct importer bpftrace_importer, folded_importer, hprof_importer, jfr_importer,
	perf_data_importer, perf_script_importer, pprof_importer, sjk_importer,
	thread_dump_importer, thread_dump_json_importer;

// Adds the sample, and widens the profile's window to its time.
void import_add_sample(struct import *import, struct sample sample);
// Does the same for many samples, through profile_add_samples.
void import_add_samples(struct import *import, struct sample *samples, size_t count);
// Frames are root first. Both of these refuse what is beyond the limits.
MUST_CHECK struct error *import_add_stack(struct import *import, const struct u32_vec *frames,
					  uint32_t *ret);
MUST_CHECK struct error *import_add_event(struct import *import, const struct event *event,
					  uint32_t *ret);
// Returns an error if a stack that is being read has grown beyond the limit.
MUST_CHECK struct error *import_check_depth(const struct import *import, size_t depth);
// Counts a table of the reader towards the limit on memory. It must last until the reader returns.
void import_count_table(struct import *import, const struct map *table);
// Returns an error (EFBIG) if the import holds more memory than its limit, or would with `wanted`
// more bytes. The input calls this as it reads, so only a reader that holds a whole block has to
// call it too.
MUST_CHECK struct error *import_check_memory(const struct import *import, uint64_t wanted);
// Makes the import's input call import_check_memory as it reads.
void import_watch_memory(struct import *import);
void import_reverse_frames(struct u32_vec *frames);
// Returns the set `labels` with one more label.
uint32_t import_set_label(struct import *import, uint32_t labels, const char *key,
			  struct span value);
uint32_t import_set_number_label(struct import *import, uint32_t labels, const char *key,
				 uint64_t value);
// Returns `labels` with the thread's state, and with the label `idle` if a wait at this stack is
// idle.
uint32_t import_label_state(struct import *import, uint32_t labels, uint32_t stack,
			    enum thread_state state);

// Notes that a line means nothing in this format. One warning reports all such lines.
void import_skip_line(struct import *import, uint64_t line);
// Warns that the input is cut off or damaged at this position. `unit` is "line" or "byte".
void import_warn_cut(struct import *import, const char *unit, uint64_t position);

// Keeps only the events with these indexes, in this order, and their samples.
void import_keep_events(struct profile *profile, const struct u32_vec *indexes);
