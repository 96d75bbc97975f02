// Tells from a JVM's own records what kind of wait a thread is in, and for which lock. The HotSpot
// runtime calls this on the capture thread.
#pragma once

#include "runtime/runtime.h"

// Refines what the frames say about a wait. `kind` is an enum java_wait, and `klass` is the class
// of the monitor or of the park blocker.
void java_classify_wait(struct runtime *runtime, uint64_t kind, uint64_t klass,
			struct profile *names, struct wait_site *site);
