// Works out where the requests of one endpoint that were not slow spent their time, on average. The
// slow requests are compared with this average. slow_requests.c calls it, on the thread that writes
// the report.
#pragma once

#include "profile/analysis/request_parts.h"

// Set `profile` and leave the rest zero.
struct typical_request {
	const struct profile *profile;
	uint64_t count; // of the requests that were added
	// There is one part for each kind, and for waits one part for each state and caller. After
	// typical_request_finish the times are means, and the longest part comes first.
	struct request_parts parts;
	struct map by_key; // an index into `parts`, plus 1
	uint64_t blocked_ns;
};

// `samples` are as request_list_samples gives them.
void typical_request_add(struct typical_request *typical, const struct request *request,
			 const struct request_parts *samples);
void typical_request_finish(struct typical_request *typical);
// Returns how long a typical request spends in the place where a slow request spent this part.
uint64_t typical_request_time_in(const struct typical_request *typical,
				 const struct request_part *part);
void typical_request_clear(struct typical_request *typical);
