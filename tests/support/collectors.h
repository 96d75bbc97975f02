// Lists the garbage collectors of each JDK, with the modes that change how objects are read. The
// end-to-end tests that read Java objects go through them, on the test's own thread.
#pragma once

#include "support/jdk.h"

// These go before a collector's flags.
#define COLLECTOR_OPTIONS \
	"-XX:+UnlockExperimentalVMOptions -XX:+UnlockDiagnosticVMOptions " \
	"-XX:+IgnoreUnrecognizedVMOptions"

struct collector {
	const char *flags;
	int since, until;
	bool is_concurrent; // references stay stale after a collection
};

// Returns the JDK's first collector after `previous`, or NULL after the last. Start with NULL.
const struct collector *collector_next(const struct jdk *jdk, const struct collector *previous);
