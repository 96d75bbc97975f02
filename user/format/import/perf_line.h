// Parses the two kinds of line in `perf script` text. A line must be trimmed, and the spans that
// come back point into it. Only perf_script.c calls it, and it works on any thread.
#pragma once

#include "format/import/span.h"

// A header is COMM [PID/]TID [[CPU]] [TIME:] [PERIOD] EVENT: REST. `perf script -F` can leave out
// any of these fields.
struct perf_header {
	struct span comm, pid, tid, event, rest;
	uint64_t time_ns, period;
	bool certain; // it has so many of the fields that it cannot be prose
};

// A frame is ADDRESS SYMBOL[+0xOFFSET] [(DSO)].
struct perf_frame {
	struct span address, symbol, dso;
};

bool perf_header_parse(struct span line, struct perf_header *ret);
bool perf_frame_parse(struct span line, struct perf_frame *ret);
