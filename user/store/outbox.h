// Records in a writable SQLite store which windows each receiver of --push has acknowledged. A
// window is not rolled up before every receiver has acknowledged it. The agent's senders call this
// module, each from its own thread.
#pragma once

#include "store/store.h"

// Sets the list of receivers, each named by its URL without credentials. A new receiver starts with
// the next window that is written. A receiver that is not in the list is forgotten, and stops
// delaying roll-ups.
MUST_CHECK struct error *outbox_set_receivers(struct store *store, const struct string_vec *names);

// The oldest window after `after_sequence` that the receiver has not acknowledged, the same each
// time it is asked for. The caller owns `ret->profile`, which is NULL if there is none.
// If that window is damaged, the error has EBADMSG and `ret->id` names it.
MUST_CHECK struct error *outbox_peek(struct store *store, const char *receiver,
				     uint64_t after_sequence, struct window *ret);
// Durably marks this window and all earlier windows as acknowledged.
MUST_CHECK struct error *outbox_acknowledge(struct store *store, const char *receiver,
					    uint64_t sequence);
// Marks the next window as acknowledged although it cannot be sent, and counts it as dropped.
MUST_CHECK struct error *outbox_drop(struct store *store, const char *receiver, uint64_t sequence);

struct outbox_status {
	uint64_t waiting; // windows
	uint64_t dropped; // windows lost unsent to the retention, the size limit or damage
};

MUST_CHECK struct error *outbox_status(struct store *store, const char *receiver,
				       struct outbox_status *ret);
