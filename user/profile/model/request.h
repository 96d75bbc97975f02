// Defines the rows of `profile->requests`, each of which is a request that a server answered. A
// sample belongs to the row whose context has the same LABEL_REQUEST. A profile may hold rows for
// only some requests, so counts and percentiles come from its distributions. The thread that owns
// the profile calls these functions.
#pragma once

#include "base/map.h"
#include "profile/model/profile.h"

// Stored profiles hold these numbers, so they are permanent.
enum request_flag {
	// One thread read the request and another thread replied, so the samples cover only a part
	// of the request.
	REQUEST_LEFT_THREAD = 1 << 0,
	// Its thread served other requests meanwhile, as an event loop does.
	REQUEST_SHARES_THREAD = 1 << 1,
	// Its connection carries several requests at once (HTTP/2, pipelining), so the row is the
	// time from a read to the next reply, and may not be one request.
	REQUEST_MULTIPLEXED = 1 << 2,
	// It had no reply when the recording ended, so it took longer than the row says.
	REQUEST_UNFINISHED = 1 << 3,
	// It ran on a virtual thread. The time in which that thread was unmounted counts as
	// blocked.
	REQUEST_VIRTUAL = 1 << 4,
};

struct request {
	uint64_t start_ns; // the Unix time of its first read
	uint64_t duration_ns;
	uint64_t queued_ns; // how long it lay in the socket before `start_ns`, or 0 if unknown
	// The scheduler's exact figures for the thread that served the request. They do not
	// overlap. The rest of the duration is time in which the request was not followed. Samples
	// only explain these parts, and need not add up to them.
	uint64_t running_ns, runnable_ns, throttled_ns, blocked_ns;
	uint32_t labels;  // of the process and the thread that read it, and LABEL_ENDPOINT
	uint32_t context; // LABEL_REQUEST, and the trace's ids if they are known
	uint32_t flags;	  // enum request_flag
};

// "true" when a view had to count the requests again from their rows, and some requests had no row.
#define PROPERTY_ONLY_LISTED_REQUESTS "only_listed_requests"
// "true" in what `smolder requests` has recorded: its text is then the report on requests alone.
#define PROPERTY_ABOUT_REQUESTS "about_requests"
// "true" in a part of a recording that looks for requests, and may not have seen one yet.
#define PROPERTY_AWAITS_REQUESTS "awaits_requests"

#define REQUEST_LIMIT 500000
#define LOSS_REQUESTS "requests that are counted but not listed"

// The value of LABEL_REQUEST: 16 hexadecimal digits. Profiles of many hosts and runs get merged, so
// the number must be as good as random, for example a hash of the socket and the Unix time.
struct request_id {
	char text[17];
};
struct request_id request_id_format(uint64_t number);

// Adds the request's duration to the distribution of its endpoint, whose labels are the request's
// without those of the thread. A recorder calls it once for every request.
void profile_count_request(struct profile *profile, const struct request *request);
// Adds only the row, in no particular order. At the limit, it counts as LOSS_REQUESTS instead.
void profile_add_request(struct profile *profile, const struct request *request);

// Finds the rows that samples belong to. Set `profile`, which must get no more rows, and leave the
// rest zero.
struct request_index {
	const struct profile *profile;
	struct map rows; // by the string id of LABEL_REQUEST: the row's index, plus 1
	uint32_t key;	 // the string id of LABEL_REQUEST itself
	bool built;
};

// Returns the row that this context names, or NULL.
const struct request *request_index_find(struct request_index *index, uint32_t context);
void request_index_clear(struct request_index *index);
#define cleanup_request_index_clear request_index_clear
