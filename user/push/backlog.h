// Holds the requests of the services for which a receiver has answered 429, so that the other
// services can go on. Each service has its own order and its own backoff. receiver.c calls it, on
// the thread that pushes.
#pragma once

#include "push/protocol.h"

struct held_service {
	char *name;
	struct bodies bodies; // the oldest first; never empty
	size_t bytes;
	struct error *cause;	 // the latest refusal
	unsigned failures;	 // since its last success
	uint64_t due_ns;	 // monotonic
	uint64_t taken_at_first; // the backlog's `taken` at the first of those failures
};

// A zero-initialised backlog is empty. A pointer to a service is valid until a service is added or
// removed.
struct backlog {
	VEC(struct held_service) services;
	size_t bytes, count;
	uint64_t taken; // how many requests the receiver has accepted; the caller counts them
};

void backlog_clear(struct backlog *backlog);

// NULL if the service has nothing held.
struct held_service *backlog_find(const struct backlog *backlog, const char *service);
// Takes the body's bytes.
struct held_service *backlog_add(struct backlog *backlog, struct body *body);
// Notes a refusal, whose error it takes. `asked_ns` is the receiver's Retry-After.
void backlog_postpone(const struct backlog *backlog, struct held_service *service,
		      struct error *cause, uint64_t asked_ns);
// Removes the service too if that was its last body.
void backlog_remove_oldest(struct backlog *backlog, struct held_service *service);

// The service whose turn comes first, or NULL.
struct held_service *backlog_next(const struct backlog *backlog);
// Whether the receiver keeps refusing this service while it takes others.
bool backlog_is_singled_out(const struct backlog *backlog, const struct held_service *service);
