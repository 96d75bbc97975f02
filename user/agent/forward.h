// Sends the store's windows to the receivers of `agent --push`, oldest first. Each receiver has a
// thread of its own that reads from the store, so none can delay sampling or another receiver. The
// store writer calls this module, on its worker thread unless a function says otherwise.
#pragma once

#include "push/receiver.h"
#include "store/store.h"

struct forwarder;

// Tells the store who the receivers are, even if there are none, and starts sending. New windows
// are sent after a random delay of up to `spread_ns`, so that a fleet does not arrive all at once.
MUST_CHECK struct error *forwarder_create(struct store *store, const struct push_targets *targets,
					  uint64_t spread_ns, struct forwarder **ret);
// Gives each receiver that still answers a few seconds to take the remaining windows.
void forwarder_destroy(struct forwarder *forwarder);
DEFINE_CLEANUP(forwarder_destroy, struct forwarder *)

// Tells the store again who the receivers are, after a new file has replaced a damaged one.
MUST_CHECK struct error *forwarder_register(struct forwarder *forwarder);
// Says that windows were written or have expired. It reads the store.
void forwarder_notify(struct forwarder *forwarder);
// Any thread may call this. It never waits for the store.
void forwarder_write_metrics(struct forwarder *forwarder, FILE *out);
