// Turns successive readings of a JVM's counters into single safepoints. The durations are the JVM's
// own, so they agree with its log however late a reading comes. The HotSpot runtime calls this on
// the capture thread, and it reads nothing of the process.
#pragma once

#include "base/map.h"
#include "bpf/abi/pause.h"
#include "runtime/runtime.h"

enum safepoint_source {
	FROM_NOTHING,
	FROM_COUNTERS,
	FROM_OLD_COUNTERS, // up to JDK 12, sun.rt.safepointTime includes the time to reach one
	FROM_TIMESTAMPS,   // those that SafepointTracing keeps of the last safepoint
};

// The words of a `struct pause_reading`.
enum safepoint_word {
	WORD_COUNT,
	// Counters give these three sums.
	WORD_SYNC_TIME,
	WORD_SAFEPOINT_TIME,
	WORD_APPLICATION_TIME,
	// Timestamps take their places. The last two are 0 until their moment has come.
	WORD_BEGAN_AT = WORD_SYNC_TIME,
	WORD_SYNCHRONIZED_AT,
	WORD_ENDED_AT,
	// Any of the rest can be missing.
	WORD_STATE,
	WORD_OPERATION_TYPE,
	WORD_COLLECTIONS,
	WORD_FULL_COLLECTIONS,
};

// What a reading says, whatever its source.
struct safepoint_totals {
	uint64_t begun;
	uint64_t reach_ns; // of all that have been reached
	uint64_t ended_ns; // rises when one ends; it includes `reach_ns` only in old counters
	uint64_t clock_ns; // the JVM's time of the last beginning, synchronization or end
	uint32_t collections;
	uint64_t full_collections;
};

// Zero-initialise it. safepoint_places_find sets the members above the first blank line.
struct safepoints {
	enum safepoint_source source;
	struct map operations; // their names, by type or by vtable

	uint64_t started_ns;
	int64_t clock_offset_ns;	// from the JVM's time to ours
	struct safepoint_totals listed; // as of the last end
	struct safepoint_totals latest;
	bool is_open, is_reaching;
	uint64_t open_clock_ns;
	const char *cause; // of the safepoint that is open or about to begin, or NULL
	// With FROM_TIMESTAMPS, these are the safepoint that the timestamps belong to, and the sums
	// before it.
	uint64_t stamped_ns, earlier_reach_ns, earlier_ended_ns;
};

// Times are monotonic. What happened before the first reading is left out.
void safepoints_start(struct safepoints *safepoints, const struct pause_reading *reading,
		      uint64_t time_ns);
// Returns true, and fills `ret`, if a safepoint has ended since the last reading.
bool safepoints_add_reading(struct safepoints *safepoints, const struct pause_reading *reading,
			    uint64_t time_ns, struct runtime_pause *ret);
// Returns true, and fills `ret` as if it ended at `time_ns`, if a safepoint is in progress.
bool safepoints_find_open(const struct safepoints *safepoints, uint64_t time_ns,
			  struct runtime_pause *ret);
void safepoints_clear(struct safepoints *safepoints);
