// Declares what a kind of store implements. Each kind is a `struct store_backend` and a row in
// store.c, and its own struct starts with a `struct store`. Only store.c calls a back end, on its
// caller's thread, with the contracts of store/store.h.
#pragma once

#include "store/damage.h"
#include "store/store.h"

#include <stdatomic.h>

// Many warnings name a pid, so weeks of windows can have any number of them.
#define MAX_RESULT_WARNINGS 1000
// The warnings that store_is_caveat recognises start with these words.
#define STORE_CAVEAT "this answer "

struct store {
	const struct store_backend *backend; // set by store_open
	// The most damaged windows that a recent query has left out, and when that was.
	_Atomic uint64_t left_out, left_out_ns;
	_Atomic uint64_t replacements;
};

struct store_backend {
	const char *schemes[3]; // such as "clickhouse://", up to the first NULL
	struct error *(*open)(const struct store_options *options, struct store **ret);
	void (*close)(struct store *store);
	// Adds to `result`, which is empty and has the query's resolution, and to `damage`.
	struct error *(*query)(struct store *store, const struct store_query *query,
			       struct profile *result, struct damage *damage);
	struct error *(*extent)(struct store *store, struct store_extent *ret);
	// Counts the windows that the writer has found damaged. It may be NULL.
	struct error *(*count_damaged)(struct store *store, uint64_t *ret);
	// These two are NULL in a back end that only reads.
	struct error *(*write)(struct store *store, const struct window *windows, size_t count);
	struct error *(*maintain)(struct store *store, uint64_t now_ns);
};

extern const struct store_backend sqlite_backend, clickhouse_backend, remote_backend;

// Returns an error if the query is past its deadline or its memory limit, and NULL otherwise.
MUST_CHECK struct error *store_query_check(const struct store_query *query,
					   const struct profile *result);
bool store_query_keeps_label(const struct store_query *query, const char *key);
