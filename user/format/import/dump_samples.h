// Turns the threads of a thread dump into samples, whatever the layout of the dump. The readers of
// text and of JSON describe one thread at a time to it, on the thread that runs the import.
#pragma once

#include "base/map.h"
#include "format/import/importer.h"

// What a dump says about the thread that is being read.
struct dump_thread {
	uint32_t labels;
	enum thread_state state; // with STATE_OTHER, the stack decides
	bool is_virtual;
	bool is_mounted;       // its top frames are those of a virtual thread that it carries
	bool is_truncated;     // ThreadInfo.toString left its outer frames out
	struct u32_vec frames; // leaf first
};

struct dump_samples {
	struct import *import;
	uint32_t event;
	uint64_t time_ns; // of the dump that is being read, or 0
	struct dump_thread thread;
	struct map known_frames; // by the hash of their text
};

// Fills a zeroed struct, and adds the event to the profile.
MUST_CHECK struct error *dump_samples_init(struct dump_samples *samples, struct import *import);
void dump_samples_clear(struct dump_samples *samples);

// Takes "2026-03-06 10:00:00" in the local time zone, or Java's "2026-03-06T10:00:00.5Z". Any other
// text changes nothing.
void dump_samples_set_time(struct dump_samples *samples, struct span text);

// Forgets the previous thread, and starts a thread without a name, a state or frames.
void dump_samples_start_thread(struct dump_samples *samples);
// Both add a caller of the frames so far, and fail if the stack grows too deep. The first takes
// the text of a StackTraceElement. The second takes "pkg.Class.method", a file that may be empty,
// and a line that may be 0.
MUST_CHECK struct error *dump_samples_add_element(struct dump_samples *samples, struct span text);
MUST_CHECK struct error *dump_samples_add_method(struct dump_samples *samples, struct span method,
						 struct span file, uint64_t line);
// Adds the thread as a sample, if it has frames.
MUST_CHECK struct error *dump_samples_finish_thread(struct dump_samples *samples);

// Whether the word is the name of a java.lang.Thread.State.
bool dump_is_state(struct span word);
// Reads the first such word in the text, and the detail that HotSpot puts after it.
enum thread_state dump_parse_state(struct span text);
