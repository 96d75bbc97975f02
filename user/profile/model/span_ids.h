// Reads the ids of a span from a sample's context, for the receivers that store them as bytes. The
// OTLP writer and the code that pushes call it. It keeps no state, so any thread may call it.
#pragma once

#include "profile/model/profile.h"

struct span_ids {
	uint8_t trace_id[16], span_id[8];
};

// Returns false unless the context has both ids as OpenTelemetry spells them. Ids that come from a
// logging context or from a file can be any text.
bool span_ids_of(const struct profile *profile, uint32_t context, struct span_ids *ret);
