// `agent --push`: a thread for each receiver sends what the store holds for it, oldest first.
// The agent only writes to its store, so no receiver can delay sampling.
#pragma once

#include "push/receiver.h"
#include "store/store.h"

struct forwarder;

// Tells the store who the receivers are, even if there are none, and starts sending. New windows
// go after a random delay of up to `spread_ns`, so that a fleet does not arrive all at once.
MUST_CHECK struct error *forwarder_create(struct store *store, const struct push_targets *targets,
					  uint64_t spread_ns, struct forwarder **ret);
// Gives receivers that are answering a few seconds to take what is left.
void forwarder_destroy(struct forwarder *forwarder);
DEFINE_CLEANUP(forwarder_destroy, struct forwarder *)

// A window was written. Never blocks.
void forwarder_notify(struct forwarder *forwarder);
// From any thread.
void forwarder_write_metrics(struct forwarder *forwarder, FILE *out);
