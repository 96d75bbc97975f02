// Takes from a process the system calls that could change a file by its path. The web process calls
// it before it starts a thread. An agent that runs without root cannot give that process another
// user, so the modes of the store's files do not keep it out.
#pragma once

#include "base/error.h"

// Installs a seccomp filter for good, and sets no_new_privs. Descriptors that are open for writing
// stay so.
MUST_CHECK struct error *read_only_enforce(void);
