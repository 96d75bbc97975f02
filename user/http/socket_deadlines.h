// Shuts down a socket whose deadline has passed. The HTTP server needs this because libmicrohttpd
// limits only the pause between two bytes, so a very slow client could hold a connection for ever.
// The module has a thread of its own, and any thread may call it.
#pragma once

#include "base/error.h"

#include <stdint.h>

struct socket_deadlines;

MUST_CHECK struct error *socket_deadlines_create(uint64_t timeout_ns,
						 struct socket_deadlines **ret);
void socket_deadlines_destroy(struct socket_deadlines *deadlines);

// Sets the socket's deadline to one timeout from now. Cancel it before closing the socket.
void socket_deadlines_set(struct socket_deadlines *deadlines, int fd);
void socket_deadlines_cancel(struct socket_deadlines *deadlines, int fd);
