// Sums a shard's windows into ten minutes, those into hours, and those into days, inside
// ClickHouse. The back end calls it on the thread that maintains the store.
//
// A bucket is always summed anew from all of its finer rows, and the larger of two sums replaces
// the smaller. So it is safe to stop at any point, to repeat, and for several servers to work at
// once.
#pragma once

#include "store/clickhouse/ledger.h"
#include "store/clickhouse/replicas.h"

// A bucket is rolled up this long after its end, when most agents have sent its last windows.
#define ROLL_UP_DELAY_NS (120 * NS_PER_S)

// It works on the link's chosen replica, on the buckets from `from_ns` on, newest day first, and
// marks them as current in `ledger`. It starts nothing new after `stop_ns`, on the monotonic clock.
MUST_CHECK struct error *roll_up_shard(struct replica_link *link, struct ledger *ledger,
				       uint64_t from_ns, uint64_t now_ns, uint64_t stop_ns);
