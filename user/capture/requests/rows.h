// Holds the finished requests of a window with their samples, and writes them into the window's
// profile. Past a limit it keeps the slowest for their endpoints and a random choice of the others,
// so its memory does not depend on the rate of requests. requests.c calls it on the capture thread.
#pragma once

#include "capture/requests/endpoints.h"
#include "profile/model/request.h"

// Past this number, the samples go into the profile before it is known which rows stay.
#define MAX_HELD_SAMPLES 500000

// A request whose ids are those of the capture's profile. It gets LABEL_ENDPOINT and its context
// only in the window's profile, so that they do not pile up in the capture's profile.
struct request_row {
	uint64_t id; // as good as random
	struct request request;
	struct endpoint *endpoint;
	VEC(struct sample) samples;
	char trace_id[33]; // from its first write or else a sample, or ""
	float slowness;	   // its duration over its endpoint's median, as of the last thinning
};

// Zero-initialise it, and set the limit, which must be at least 4.
struct request_rows {
	size_t limit;

	VEC(struct request_row) kept;
	size_t held_samples;
	uint64_t dropped;
	uint64_t random_id_limit; // 0 until the first thinning of the window
};

// Takes over the row's samples. `names` is the capture's profile.
void request_rows_add(struct request_rows *rows, struct request_row *row, struct profile *names);
// Moves everything into the copier's target.
void request_rows_close_window(struct request_rows *rows, struct copier *copier);
void request_rows_clear(struct request_rows *rows);

// Moves the row's samples into the capture's profile, with its endpoint and, if `listed`, its id.
void request_row_release_samples(struct request_row *row, struct profile *names, bool listed);
