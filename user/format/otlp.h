// Encodes OpenTelemetry profiles, v1development, as in releases 1.9 to 1.11 of the protocol. The
// same bytes are a ProfilesData, for a file, and an ExportProfilesServiceRequest, for a receiver.
// The otlp format and the push to a collector call it, from any thread.
#pragma once

#include "profile/model/profile.h"

// Zeroed options are valid.
struct otlp_options {
	// The attributes of the resource, such as service.name and host.name. An empty value is
	// left out.
	const struct property *attributes;
	size_t attribute_count;
	// The 16 bytes of the first event's profile_id, or zeros for none. The ids of the other
	// events derive from it.
	uint64_t id[2];
	// Write the time of each sample, in place of one sum for each stack.
	bool timestamps;
	// Write weights in place of counts, as with --total.
	bool total;
};

// Appends the message to `out`, not gzipped: one resource, with a Profile for each event. The types
// of cpu and offcpu are those that Pyroscope expects.
void otlp_encode(const struct profile *profile, const struct otlp_options *options,
		 struct byte_vec *out);
