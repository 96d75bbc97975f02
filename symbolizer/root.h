// Opens files that a target controls, as the target sees them and without trusting them. Everything
// that reads a target's binaries, perf maps or counters calls it. It keeps no state, so any thread
// may call it.
#pragma once

#include "base/error.h"

#include <sys/types.h>

// Opens the root folder of a process. The descriptor stays usable after the process has gone.
MUST_CHECK struct error *root_open(pid_t pid, int *ret_fd);

// Opens a regular file for reading. Links cannot lead out of the root, and nothing else is ever
// opened for I/O, so a FIFO or a device can neither block nor act.
MUST_CHECK struct error *root_open_file(int root_fd, const char *path, int *ret_fd);
// Does the same, but refuses a link as the last part of the path. Use it for files in shared
// folders.
MUST_CHECK struct error *root_open_file_nofollow(int root_fd, const char *path, int *ret_fd);
