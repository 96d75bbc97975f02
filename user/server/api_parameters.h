// Checks the parameters of a request to the API, and turns them into a query. The routes call it on
// the connection's thread.
#pragma once

#include "http/server.h"
#include "query/query.h"

// Its strings are the request's.
struct api_parameters {
	struct query query;
	const struct format *format; // or NULL
	bool download, absolute;
	uint64_t step_ns, limit;    // or 0
	const char *before, *after; // values of the label `by`, or NULL
	struct view base;	    // what base_from, base_to and base_where set
};

// `accepted` lists the allowed parameters, up to a NULL. The parameters event, from, to, where and
// slower-than are always allowed. In the list, ANY_VIEW_OPTION stands for all view options, and
// BY_TIME allows that value of `by`. A wrong parameter gives a usage error.
#define ANY_VIEW_OPTION ""
#define BY_TIME "by=time"
MUST_CHECK struct error *api_parameters_parse(const struct http_request *request,
					      const char *const *accepted,
					      struct api_parameters *ret);

static inline void cleanup_api_parameters_clear(struct api_parameters *parameters)
{
	view_clear(&parameters->query.view);
	view_clear(&parameters->base);
}
