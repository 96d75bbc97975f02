// Sends windows to `smolder serve`, Pyroscope or an OTLP endpoint, each by its own limits and rules
// for trying again. The agent's senders and `smolder convert --push` call it, and a receiver serves
// one thread at a time.
#pragma once

#include "http/credentials.h"
#include "profile/model/window.h"

#include <stdatomic.h>

// The strings are borrowed, and must outlive the receiver.
struct push_target {
	const char *url; // http(s)://, pyroscope+http(s):// or otlp+http(s)://
	struct credentials credentials;
};

DEFINE_VEC(push_targets, struct push_target)

struct receiver;

// Does not connect yet. A receiver serves one thread at a time.
MUST_CHECK struct error *receiver_create(const struct push_target *target, struct receiver **ret);
void receiver_destroy(struct receiver *receiver);
DEFINE_CLEANUP(receiver_destroy, struct receiver *)

// Returns the receiver's URL without credentials.
const char *receiver_name(const struct receiver *receiver);
// How many windows one push may hold. If several are refused, none of them was stored.
size_t receiver_max_windows(const struct receiver *receiver);
// Counts the windows that the receiver has taken without their details, because it is an older
// Smolder.
uint64_t receiver_reduced_windows(const struct receiver *receiver);
// Makes the warning about those windows.
MUST_CHECK struct error *receiver_explain_reduction(const struct receiver *receiver);

struct push_failure {
	const struct error *cause;
	unsigned status;   // of the reply, or 0 if none came
	unsigned in_a_row; // from 1
	uint64_t wait_ns;
};

struct retry_policy {
	// Called when a request is worth repeating. Waits and returns true, or gives up.
	bool (*wait)(void *context, const struct push_failure *failure);
	// Gets what does not stop a push, such as a warning of the receiver.
	void (*warn)(void *context, const struct error *warning);
	void *context;
	const atomic_bool *cancelled; // ends a request that is under way; or NULL
};

// Returns NULL once the receiver has taken every request except those that are held (see struct
// receiver_backlog). The error has ECANCELED if `retry` gave up. Any other error means that the
// receiver refused something for good.
MUST_CHECK struct error *receiver_push(struct receiver *receiver, const struct window *windows,
				       size_t count, const struct retry_policy *retry);

// Pyroscope and OTLP receivers get a request for each service. After a 429, that service's requests
// are held in memory, and later pushes try them again.
struct receiver_backlog {
	uint64_t held;
	uint64_t throttled; // replies with 429 so far
	uint64_t lost;	    // held requests that were refused for good, or found no room
	bool may_pass;	    // a held service's 429 may still be temporary
};

struct receiver_backlog receiver_backlog(const struct receiver *receiver);
// Returns once nothing is held. It fails, with ECANCELED, if `retry` gives up.
MUST_CHECK struct error *receiver_flush(struct receiver *receiver,
					const struct retry_policy *retry);
