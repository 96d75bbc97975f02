// Follows one request from its first read until it is known to be over. It decides which samples
// belong to the request, and divides its duration by state. A thread can still be marked as serving
// a request after the last write, so a sample counts only once a later write confirms it.
// requests.c calls it on the capture thread.
#pragma once

#include "capture/requests/rows.h"

struct open_request {
	struct request_row row;
	struct request_step first; // its first read
	uint64_t written_ns;	   // its latest write, or 0
	size_t confirmed;	   // how many of the row's samples came before that
	uint16_t slot;		   // in `slow_request_us` of struct control
	uint16_t port;
	bool context_failed;	     // the context was unreadable at the first write
	bool went_idle;		     // its thread went idle, so later samples may not belong to it
	struct thread_times sampled; // the sums of its own samples so far
	uint64_t throttled_ns;	     // the part of their runnable time that a quota caused
};

// What the functions below need to know.
struct request_scope {
	struct profile *names; // the capture's profile
	struct endpoints *endpoints;
	uint32_t wall_event; // the index of the event whose samples cover all of a thread's time
};

void open_request_set_endpoint(struct open_request *open, struct endpoint *endpoint);
void open_request_add_write(struct open_request *open, const struct request_step *write);

// Decides which of the samples so far belong to the request, and names its endpoint by them if need
// be. The other samples go into the profile as they are. With `goes_on`, the request is taken to
// last until now.
void open_request_sort_samples(struct open_request *open, const struct request_scope *scope,
			       bool goes_on);

// Completes the row. A request without a write is unfinished, and lasts until `now_ns`.
void open_request_finish(struct open_request *open, const struct request_scope *scope,
			 uint64_t now_ns);

// Returns whether the request's thread served nothing else from its first read to its last write.
static inline bool open_request_has_thread(const struct open_request *open)
{
	return !(open->row.request.flags &
		 (REQUEST_LEFT_THREAD | REQUEST_SHARES_THREAD | REQUEST_MULTIPLEXED));
}
