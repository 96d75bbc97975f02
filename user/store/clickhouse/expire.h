// Drops the days of a shard that are past their retention, for each resolution. The back end calls
// it on the thread that maintains the store.
//
// A finer resolution is dropped only once its days are rolled up, and in two steps. First its
// horizon moves, which is the time before which queries must read coarser rows. The rows are
// dropped later, when no query from before the move can still be running.
#pragma once

#include "store/clickhouse/ledger.h"
#include "store/clickhouse/replicas.h"

// Returns the first midnight from which a retention keeps rows. A retention of 0 keeps all rows.
uint64_t expire_first_kept_ns(uint64_t retention_ns, uint64_t now_ns);

// It works on the link's chosen replica, and updates the horizons of `ledger`, which has all days.
MUST_CHECK struct error *expire_shard(struct replica_link *link, struct ledger *ledger,
				      const uint64_t retentions_ns[TIER_COUNT], uint64_t now_ns);
