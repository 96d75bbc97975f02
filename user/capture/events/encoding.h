// Turns the name of a counter or of a tracepoint into what perf_event_open takes. The sources of
// those events use it on the capture thread, and `smolder stat` on its main thread.
#pragma once

#include "base/error.h"

#include <linux/perf_event.h>
#include <stdint.h>

// It sets `*canonical_name` only if the name is an alias, and returns false for an unknown name.
bool counter_encode(const char *name, struct perf_event_attr *attr, const char **canonical_name);

// Returns whether the event has the form CATEGORY:NAME or trace:CATEGORY:NAME.
bool tracepoint_is_named(const char *event);
MUST_CHECK struct error *tracepoint_find(const char *event, uint64_t *ret_id);
