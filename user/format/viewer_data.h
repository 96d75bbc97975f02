// Encodes a profile as the browser reads it (user/viewer/model/profile.js). The SVG and HTML
// writers embed it, and the format `viewer` is this data alone, for the web UI. Any thread may call
// it. The data is gzipped, and all numbers are varints:
//
//   the size of a JSON header, and the header: what was recorded, and the names, groups and details
//   the number of requests, then a column each of
//     the detail (its labels), the start* and the length in microseconds, and the flags
//   the same for pauses, with the microseconds until all threads had stopped in place of the flags
//   the number of frames, then a column each of
//     the name, the kind, the origin and the rank (profile/analysis/origin.h), the line, and on
//     the last code of a stack without Java frames the name of its category, as in --java-only
//   the number of nodes in the prefix tree of the stacks, then a column each of
//     the distance back to the parent, and the frame
//   the number of samples, then a column each of
//     the node*, the group (event and labels), the time*, the count, the weight,
//     and, if there are requests, the request's row* counted from 1, or 0 for none
//
// * as the zigzag difference from the one before. Columns of small, similar numbers pack well.
#pragma once

#include "format/graph.h"

#define VIEWER_DATA_VERSION 2

enum viewer_detail {
	VIEWER_EVERYTHING,
	VIEWER_WITH_IDS, // and each request's id, by which the web UI can ask for it
	VIEWER_ONE_GRAPH // what the view shows of the first event, without labels or times
};

// This is the `adjust_view` of the formats that hold everything. It leaves --slower-than to
// viewer_write, because the report on requests compares the slow requests with the others. It
// leaves -s to the encoder.
void viewer_adjust_view(struct view *view);
// This is the `write` of those formats. It builds the graph, and calls `write` with it.
MUST_CHECK struct error *viewer_write(const struct profile *profile, const struct view *view,
				      void (*write)(const struct graph *graph, FILE *out),
				      FILE *out);

// Writes the baseline, if any, and the profile in base64, each as a `tag` element.
void viewer_data_embed(const struct graph *graph, enum viewer_detail detail, const char *tag,
		       FILE *out);

// Whether the time is a Unix time. The times of `perf script` count from boot instead.
bool time_is_date(uint64_t time_ns);
