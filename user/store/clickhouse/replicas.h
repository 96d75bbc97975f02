// Chooses among the replicas of one shard, and waits for them to copy each other's rows.
// ClickHouse does the copying, through its replicated tables. The back end calls this module from
// any thread, each with a `struct replica_link` of its own.
//
// Writers and readers both prefer the first replica, so that a reader usually sees a batch's tables
// fill in the order in which they are written.
#pragma once

#include "store/clickhouse/sql.h"

#define MAX_REPLICAS 32

struct replica {
	struct sql_server server;
	// Until this time on the monotonic clock, the replica is asked last, because it has kept a
	// caller waiting.
	_Atomic uint64_t slow_until_ns;
	atomic_bool is_set_up; // see migrate.h
};

struct replica_set {
	const char *database;
	const char *cluster; // or NULL for a single node
	size_t number;	     // of the shard, from 1
	VEC(struct replica) replicas;
	// Windows that start before this time are kept only in roll-ups, so a repeated window could
	// not be noticed.
	_Atomic uint64_t horizon_ns;
};

// What a replica has said of itself.
struct replica_state {
	unsigned tables;     // the set of tables that it has
	unsigned replicated; // those of them that are replicated
	bool is_cut_off;     // from Keeper
	uint64_t missing_parts, delay_s;
};

// One thread's connections to the replicas of a set. Set `set`, and leave the rest zero.
struct replica_link {
	struct replica_set *set;
	struct sql_connection *connections[MAX_REPLICAS];

	// These are set by replica_choose.
	struct replica *chosen;
	struct sql_connection *node; // the connection to the chosen replica
	struct replica_state state;
	bool may_be_behind; // it may lack windows that were acknowledged
	uint32_t failed;    // a bit for each replica that is not to be chosen again
};

void replica_link_clear(struct replica_link *link);
#define cleanup_replica_link_clear replica_link_clear

// The connection belongs to the link.
MUST_CHECK struct error *replica_connect(struct replica_link *link, const struct replica *replica,
					 struct sql_connection **ret);
// Lists the set's replicas in the order in which to try them, and returns how many there are.
size_t replicas_in_order(const struct replica_set *set, struct replica *ret[MAX_REPLICAS]);
// Marks the replica as slow for all threads, if a statement that began at `start_ns` has failed
// only after a long wait.
void replica_note_failure(struct replica *replica, uint64_t start_ns);
// Keeps the most informative of several replicas' errors. Any other error replaces one that only
// says that a replica is down.
void replica_keep_worst(struct error **kept, struct error *err);
MUST_CHECK struct error *replica_inspect(struct replica_link *link, struct replica *replica,
					 struct replica_state *ret);

// Chooses the replica to read from: the first that has all rows, or else the one that lacks the
// least. A second call leaves out the one that was chosen before.
MUST_CHECK struct error *replica_choose(struct replica_link *link);

// Returns once the chosen replica has every row that any replica had in these tables at the call.
MUST_CHECK struct error *replica_await_rows(struct replica_link *link, unsigned tables);
// Call it after inserts into these tables of `source`. It waits until the other replicas have the
// rows too, except for those that are down or far behind. It fails if `source` went down first.
// `may_be_empty` says that some of the inserts may have had no rows.
MUST_CHECK struct error *replicas_await_copies(struct replica_link *link, struct replica *source,
					       unsigned tables, bool may_be_empty);
