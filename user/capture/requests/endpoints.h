// Keeps the endpoints of each process, with the durations of their requests in the current window.
// An endpoint is named after the request line, or where that cannot be read, after the port and
// what the request's samples show. The other files of this folder call it, on the capture thread.
#pragma once

#include "capture/requests/paths.h"
#include "profile/model/copy.h"
#include "profile/model/distribution.h"

// Past this number, the requests of a new endpoint are lost.
#define MAX_ENDPOINTS 20000

struct endpoint {
	char *name;
	uint32_t pid;
	uint32_t process_labels; // in the capture's profile
	struct distribution durations;
	uint64_t used_ns;
	size_t open_requests; // the endpoint is kept while there are any

	// A port stands in for the endpoints whose request lines cannot be read.
	bool is_port;
	uint32_t children; // how many endpoints its requests have turned out to have
	char *first_child; // the name of the first of them
	bool has_routes;   // if set, frames do not name its requests
};

// Zero-initialise it.
struct endpoints {
	struct map by_name; // by the hash of the pid and the name
	struct paths paths;
	uint64_t paths_since_ns;
};

// Returns NULL at the limit. The endpoint lives until the end of the window, and longer while it
// has open requests.
struct endpoint *endpoints_of_request(struct endpoints *endpoints,
				      const struct request_start *start);
// Returns the endpoint for a request on this port, named by its route or else by the frame that it
// was seen in. At a limit, it returns the port itself.
struct endpoint *endpoints_of_port(struct endpoints *endpoints, struct endpoint *port,
				   const char *route, const char *frame);

void endpoint_count(struct endpoint *endpoint, uint64_t start_ns, uint64_t duration_ns);
// Returns the value of LABEL_ENDPOINT. If all sampled requests of a port were in one frame, the
// requests without a sample get that name too.
const char *endpoint_label(const struct endpoint *endpoint);

// Moves the distributions into the copier's target, and forgets what has long been unused.
void endpoints_close_window(struct endpoints *endpoints, struct copier *copier, uint64_t now_ns);
// Translates the endpoints' labels into the copier's target, which is to replace the capture's
// profile.
void endpoints_move(struct endpoints *endpoints, struct copier *copier);
void endpoints_clear(struct endpoints *endpoints);
