// Applies one change to the labels of everything in a profile: its samples, requests, distributions
// and pauses. The agent, the stores and `convert --push` call it, on the thread that owns the
// profile.
#pragma once

#include "profile/model/profile.h"

// Calls `change` once for each label set that is in use, and puts the set that it returns in its
// place. Contexts stay as they are. Distributions that become equal are merged, but samples are
// not, so add no sample afterwards.
void profile_relabel(struct profile *profile,
		     uint32_t (*change)(void *context, struct profile *profile, uint32_t labels),
		     void *context);

// If one of these KEY=VALUE texts gives the label `host`, its value becomes PROPERTY_HOST too.
void profile_name_host(struct profile *profile, const struct string_vec *assignments);
