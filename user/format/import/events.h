// Gives perf's events the names that Smolder has for them. The readers of `perf script` text and of
// JFR call it, on the thread that runs the import.
#pragma once

#include "format/import/span.h"
#include "profile/model/profile.h"

// The event that perf calls `name`, spelled as Smolder does: cpu-clock:pppH is cpu, and cycles:uP
// is cycles:u. The name is the profile's.
struct event event_from_perf(struct profile *profile, struct span name);
