// Finds out a JVM's version and whether it can be attached to, from its shared counters or else
// from its memory. `smolder ps` and the checks before an attach call it. It keeps no state, so any
// thread may call it.
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct jvm_identity {
	char version[48];  // "17.0.15", "1.8.0_472"; "" while it starts
	int feature;	   // 17, 8
	char command[256]; // the main class or jar that the launcher named, or ""
	bool started;	   // known to have finished starting
	bool attach_disabled;
	bool reduced_signals; // -Xrs
};

// A JVM that is too young to tell gives EAGAIN.
MUST_CHECK struct error *jvm_identity_read(pid_t pid, struct jvm_identity *ret);
