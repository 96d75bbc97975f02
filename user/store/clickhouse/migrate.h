// Creates the tables on the replicas of a shard, and brings older tables up to date. A writer calls
// it when it opens the store, and from any thread before it uses a replica that was down then.
//
// Every step is safe to repeat, and the list of tables says which steps are left. So several
// servers may migrate at once, and a server that is killed on the way leaves nothing half done.
#pragma once

#include "store/clickhouse/replicas.h"

// Gives 0 if the database holds no store. It fails if the store is from a newer Smolder.
MUST_CHECK struct error *migrate_read_version(struct sql_connection *node, const char *database,
					      uint64_t *ret);

// Sets up each replica whose `is_set_up` is false, and fails if one of them cannot be set up. If
// the shard has several replicas, plain tables become replicated tables and keep their rows.
MUST_CHECK struct error *migrate_replicas(struct replica_link *link);
