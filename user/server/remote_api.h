// Holds the routes through which `smolder query --store http://...` reads a store (store/remote.c).
// They run on the connection's thread, and their context is a `struct api`.
#pragma once

#include "http/server.h"

MUST_CHECK struct error *api_get_sums(void *api, const struct http_request *request,
				      struct http_reply *reply);
MUST_CHECK struct error *api_get_extent(void *api, const struct http_request *request,
					struct http_reply *reply);
