// Divides one request's duration into parts that add up to it. The scheduler's exact figures give
// the sizes, and the request's samples and its process's pauses say what happened in them.
// slow_requests.c calls it, on the thread that writes the report.
#pragma once

#include "profile/analysis/call_site.h"
#include "profile/model/pause.h"
#include "profile/model/request.h"
#include "profile/model/state.h"

enum part_kind {
	PART_RUNNING,
	PART_RUNNABLE,
	PART_THROTTLED,
	PART_WAIT,
	PART_PAUSE,
	PART_UNSAMPLED,	 // its thread was blocked, and no sample says where
	PART_UNFOLLOWED, // it was on no thread that is known to have served it
};

struct request_part {
	enum part_kind kind;
	enum thread_state state; // of a wait
	uint64_t ns;
	uint32_t labels;	   // of the sample that shows it, or 0
	struct call_site site;	   // of that sample, or of the late thread of a pause
	const struct pause *pause; // or NULL
};

DEFINE_VEC(request_parts, struct request_part)

// Sorts the parts so that the longest comes first.
void request_parts_sort(struct request_parts *parts);

struct request_splitter;

// The profile must outlive the splitter.
struct request_splitter *request_splitter_create(const struct profile *profile);
void request_splitter_destroy(struct request_splitter *splitter);
DEFINE_CLEANUP(request_splitter_destroy, struct request_splitter *)

// Replaces `parts` with the request's parts. `usual_ns` is how long a request of its endpoint
// usually takes.
void request_split(struct request_splitter *splitter, const struct request *request,
		   uint64_t usual_ns, struct request_parts *parts);
// Replaces `parts` with one part for each of the request's samples, at the sample's own weight.
// That weight can exceed a short request's duration, but the sum over many requests is right on
// average.
void request_list_samples(struct request_splitter *splitter, const struct request *request,
			  struct request_parts *parts);
// Returns the part of the request's duration that the scheduler's figures do not cover.
uint64_t request_unfollowed_ns(const struct request *request);
