// Asks a JVM, by attaching, to write its perf map, for `--java perfmap`. It takes seconds to give
// up on a hung JVM, so the attach runs on a worker that exists only as long as the request. The
// HotSpot runtime calls these functions, on the capture thread.
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <sys/types.h>

struct map_request;

MUST_CHECK struct error *map_request_start(pid_t pid, struct map_request **ret);
// Returns whether the request has ended. If so, it frees the request, sets `*request` to NULL and
// gives the request's error or NULL.
bool map_request_finish(struct map_request **request, bool wait, struct error **ret_failure);
