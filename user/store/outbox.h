// Records in a writable SQLite store which windows each receiver of --push has acknowledged. The
// others are not rolled up. The agent's senders call it, each from its own thread.
#pragma once

#include "store/store.h"

// Names every receiver, by its URL without credentials. A new one starts with the next window
// that is written. Those not named are forgotten, and hold nothing back any more.
MUST_CHECK struct error *outbox_set_receivers(struct store *store, const struct string_vec *names);

// The oldest window after `after_sequence` that the receiver has not acknowledged, the same each
// time it is asked for. The caller owns `ret->profile`, which is NULL if there is none.
// If that window is damaged, the error has EBADMSG and `ret->id` names it.
MUST_CHECK struct error *outbox_peek(struct store *store, const char *receiver,
				     uint64_t after_sequence, struct window *ret);
// Durably marks this window and all before it as done with.
MUST_CHECK struct error *outbox_acknowledge(struct store *store, const char *receiver,
					    uint64_t sequence);
// The same for the next window, when it cannot be sent. It counts as dropped.
MUST_CHECK struct error *outbox_drop(struct store *store, const char *receiver, uint64_t sequence);

struct outbox_status {
	uint64_t waiting; // windows
	uint64_t dropped; // unsent: by the retention, by the size limit, or as damaged
};

MUST_CHECK struct error *outbox_status(struct store *store, const char *receiver,
				       struct outbox_status *ret);
