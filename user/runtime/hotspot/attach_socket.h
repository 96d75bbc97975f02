// Finds a JVM's attach socket and connects to it. Only attach.c calls it, after deciding that this
// is safe. It keeps no state, and blocks the calling thread until the deadline at most.
#pragma once

#include "proc/process.h"

// Returns whether the JVM's /tmp holds a socket that the JVM's user made during the JVM's life.
bool attach_socket_exists(const struct process_status *jvm);

// Connects as the JVM's user, and checks that it is the JVM that listens. With `may_signal`, a JVM
// that has no socket is sent one SIGQUIT. `deadline_ns` is on the monotonic clock.
MUST_CHECK struct error *attach_socket_connect(const struct process_status *jvm, bool may_signal,
					       uint64_t deadline_ns, int *ret_fd);
