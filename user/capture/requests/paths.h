// Turns request lines into the names of endpoints, such as "GET /orders/{id}". It replaces the
// segments of a path that look like ids, and caps the number of names. endpoints.c calls it on the
// capture thread.
#pragma once

#include "base/map.h"
#include "bpf/abi/requests.h"

// Once this many different segments have followed the same start of a path, any further segment in
// that place is taken for an id, whatever it looks like.
#define MAX_PATH_BRANCHES 64
// Past either of these, a new path gets the name ENDPOINT_OTHER.
#define MAX_PATHS_PER_PROCESS 500
#define MAX_PATH_SEGMENTS 50000

#define PATH_ID "{id}"
#define PATH_REST "..."
#define ENDPOINT_OTHER "[other]"

// Zero-initialise it.
struct paths {
	// By the hash of a process and a start of a path: how many segments have followed it, and
	// whether a path has ended there.
	struct map starts;
	struct map counts; // by pid: how many names it has
	bool overflowed;   // a path has got the name ENDPOINT_OTHER
};

struct path_name {
	// No segment grows by more than a placeholder's length.
	char text[MAX_REQUEST_LINE * sizeof(PATH_ID)];
};

// The name holds only printable ASCII. The same line keeps its name until paths_clear.
void paths_name(struct paths *paths, uint32_t pid, const struct request_line *line,
		struct path_name *ret);
void paths_clear(struct paths *paths);
#define cleanup_paths_clear paths_clear
