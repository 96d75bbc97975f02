// Drops the days of a shard that are past their retention, for each resolution. The back end calls
// it on the thread that maintains the store.
//
// A finer resolution goes only once its days are rolled up, and in two steps. Its horizon moves
// first, so that new queries read coarser rows. The rows go when no older query can still be
// running.
#pragma once

#include "store/clickhouse/ledger.h"
#include "store/clickhouse/replicas.h"

// The midnight from which on a retention keeps rows. A retention of 0 keeps all.
uint64_t expire_first_kept_ns(uint64_t retention_ns, uint64_t now_ns);

// It works on the link's chosen replica, and updates the horizons of `ledger`, which has all days.
MUST_CHECK struct error *expire_shard(struct replica_link *link, struct ledger *ledger,
				      const uint64_t retentions_ns[TIER_COUNT], uint64_t now_ns);
