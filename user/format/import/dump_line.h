// Parses the threads' headers and the frames in the text dumps of HotSpot, of the JDK's library and
// of JMX consoles. Only thread_dump.c calls it. It keeps no state, so any thread may call it.
#pragma once

#include "format/import/span.h"
#include "profile/model/state.h"

// How the frames under a header are written.
enum dump_frames {
	DUMP_FRAMES_AT,	  // at pkg.Class.method(File.java:12)
	DUMP_FRAMES_BARE, // the same, with or without "at"
	DUMP_FRAMES_LINE, // pkg.Class.method line: 12
};

// The spans of both structs point into the line, which must be trimmed and not empty.
struct dump_header {
	struct span name;
	uint64_t tid; // the kernel's, or 0
	enum thread_state state;
	enum dump_frames frames;
	bool is_virtual;
	bool from_vm;	  // HotSpot printed it, so the dump has a known last line
	bool needs_state; // it is a header only if a "State:" line follows
};

// Either `element` is the text of a StackTraceElement, or it is empty and the others are set.
struct dump_frame {
	struct span element, method;
	uint64_t line;
};

bool dump_header_parse(struct span line, struct dump_header *ret);
bool dump_frame_parse(struct span line, enum dump_frames frames, struct dump_frame *ret);
