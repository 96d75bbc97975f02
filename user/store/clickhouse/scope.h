// Turns what a query selects into pieces of SQL. The queries of this folder call it, on their own
// thread.
#pragma once

#include "store/clickhouse/cluster.h"

// All strings but the first two are owned.
struct scope {
	const char *database;
	const char *suffix; // makes a table's name that of the table over all shards
	char *days;	    // a condition for any table
	char *times;	    // for those with `start_ns`; it includes `days`
	char *service;	    // for those with `service`
	char *event;	    // for those with `event`
	char *labels;	    // for `series`
	char *group;	    // over `series`: equal where the result does not tell them apart
};

// Regular expressions are matched here, against the values that `node` lists, so that they mean
// the same in every store.
MUST_CHECK struct error *scope_init(struct scope *scope, const struct cluster *cluster,
				    struct client *node, const struct store_query *query);
void scope_clear(struct scope *scope);
#define cleanup_scope_clear scope_clear
