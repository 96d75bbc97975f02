// Starts the example for trace ids (examples/traces/), and checks each sample of its profile
// against the ids that its stack spells. The end-to-end tests call it on the test's own thread.
#pragma once

#include "profile/model/profile.h"
#include "support/jdk.h"

// The options and class path for `java`, which the example's class follows. `first` goes before the
// stand-ins on the class path, and may be "".
const char *traced_options(const char *first);
// `arguments` are the JVM's flags, "Traced", its seconds and its own arguments.
struct child traced_start(const struct jdk *jdk, const char *first, const char *arguments);
// Records until the example has seen several more collections and has used some CPU time.
struct profile *traced_record(const struct child *example, const char *options);
struct profile *traced_read(const char *file);

// These count samples.
struct trace_tally {
	uint64_t computing, pausing; // with the right ids
	uint64_t stuck;		     // of those, in the wait that never ends
	uint64_t untraced;	     // rightly without any
	uint64_t tenants;	     // with the right value of that key
	uint64_t missing;	     // in a trace, but without ids
	uint64_t unmounted; // of virtual threads without a carrier, whose ids are never read
};

// Fails the test for a wrong id or value, and for a missing one that no loss accounts for. `what`
// names the case in the message.
struct trace_tally traced_check(const struct profile *profile, const char *what);
