// Creates the tables on the replicas of a shard, and brings older ones up to date. A writer calls
// it when it opens the store, and from any thread before it uses a replica that was down then.
//
// Every step is safe to repeat, and what is left to do is read from the list of tables. So several
// servers may migrate at once, and one that is killed on the way leaves nothing half done.
#pragma once

#include "store/clickhouse/replicas.h"

// Gives 0 if the database holds no store, and fails if that is from a newer Smolder.
MUST_CHECK struct error *migrate_read_version(struct sql_connection *node, const char *database,
					      uint64_t *ret);

// Sets up each replica whose `is_set_up` is false, and fails if one of them remains so. In a set
// of several, tables that are not replicated become so, with their rows.
MUST_CHECK struct error *migrate_replicas(struct replica_link *link);
