// Forbids a process the system calls that could change a file by its path. The web process calls
// this before it starts any thread. An agent that runs without root cannot give that process
// another user, so the modes of the store's files do not protect them from it.
#pragma once

#include "base/error.h"

// Installs a permanent seccomp filter, and sets no_new_privs. Descriptors that are already open for
// writing stay writable.
MUST_CHECK struct error *read_only_enforce(void);
