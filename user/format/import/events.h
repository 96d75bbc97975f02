// Gives perf's events the names that Smolder has for them. The readers of `perf script` text and of
// JFR call it, on the thread that runs the import.
#pragma once

#include "format/import/span.h"
#include "profile/model/profile.h"

// Returns the event that perf calls `name`, in Smolder's spelling: cpu-clock:pppH is cpu, and
// cycles:uP is cycles:u. The profile owns the event's name.
struct event event_from_perf(struct profile *profile, struct span name);
