// Holds the routes that say how the service and its store are doing: /api/v1/status, /healthz and
// /metrics. They run on the connection's thread, and their context is a `struct api`.
#pragma once

#include "http/server.h"

MUST_CHECK struct error *api_get_status(void *api, const struct http_request *request,
					struct http_reply *reply);
MUST_CHECK struct error *api_get_health(void *api, const struct http_request *request,
					struct http_reply *reply);
MUST_CHECK struct error *api_get_metrics(void *api, const struct http_request *request,
					 struct http_reply *reply);
