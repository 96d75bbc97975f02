// Tells whose code a frame is, so that a report can name a line that the reader could change. The
// analyses and the text format call it. It keeps no state, so any thread may call it.
#pragma once

#include "profile/model/profile.h"

// The origins are in order, from the furthest from the application to the application itself.
enum origin {
	ORIGIN_NONE, // a marker or a class
	ORIGIN_KERNEL,
	ORIGIN_SYSTEM,	// the C library and the JVM
	ORIGIN_JDK,	// and the runtimes and standard libraries of other JVM languages and Python
	ORIGIN_LIBRARY, // a well-known server, driver, pool or framework
	ORIGIN_APPLICATION
};

// Java names may have slashes or dots.
enum origin origin_of_frame(const struct profile *profile, uint32_t frame);

// A report names the innermost frame of the highest rank. Any Java or Python frame says more than
// the native code around it.
unsigned origin_rank(enum origin origin, enum frame_kind kind);

// Returns the name of the application's outermost Java frame in the stack, without its package, or
// NULL.
const char *origin_first_application_frame(const struct profile *profile, uint32_t stack);
