// Makes windows that hold requests, contexts, distributions and pauses, and works out what a store
// should answer about them. The tests of the stores and of pushing use it.
#pragma once

#include "profile/model/request.h"
#include "support/windows.h"

// A few hundred requests of the service cart or shop. Their contexts have a request id, a trace id,
// and at times the key tenant. Some samples have no context. The caller owns the window.
struct profile *window_with_details(uint64_t seed, uint64_t start_ns);
// What the query selects from these windows, as details_describe gives it.
const char *details_expected(const struct window_vec *windows, const struct store_query *query);
// All samples and rows, as text that does not depend on their order.
const char *details_describe(const struct profile *profile);
// The store must hold just the window of the fixtures of version 2.
void expect_fixture_2(struct store *store);
// The store must answer the query as details_expected does.
void expect_details(struct store *store, const struct window_vec *windows,
		    const struct store_query *query);
