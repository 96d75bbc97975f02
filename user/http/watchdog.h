// Shuts down sockets whose peer takes too long. libmicrohttpd limits only the pause between two
// bytes, so a trickle would hold a connection for ever. Any thread may call these.
#pragma once

#include "base/error.h"

#include <stdint.h>

struct watchdog;

MUST_CHECK struct error *watchdog_create(uint64_t patience_ns, struct watchdog **ret);
void watchdog_destroy(struct watchdog *watchdog);

// Starts the socket's time anew. Release the socket before closing it.
void watchdog_watch(struct watchdog *watchdog, int fd);
void watchdog_release(struct watchdog *watchdog, int fd);
