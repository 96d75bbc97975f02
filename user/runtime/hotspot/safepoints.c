#include "runtime/hotspot/safepoints.h"

#include "base/text.h"
#include "profile/model/pause.h"

// The values of SafepointSynchronize::_state.
#define NOT_SYNCHRONIZED 0
#define SYNCHRONIZING 1
// This is what the logs of JDK 8 and 11 call a safepoint that only cleans up.
#define NO_OPERATION "no vm operation"
#define NO_GC_CAUSE "No GC"

static struct safepoint_totals sum_timestamps(struct safepoints *safepoints, const __u64 *words)
{
	uint64_t began_ns = words[WORD_BEGAN_AT], reached_ns = words[WORD_SYNCHRONIZED_AT];
	uint64_t ended_ns = words[WORD_ENDED_AT];
	if (began_ns != safepoints->stamped_ns) {
		safepoints->stamped_ns = began_ns;
		safepoints->earlier_reach_ns = safepoints->listed.reach_ns;
		safepoints->earlier_ended_ns = safepoints->listed.ended_ns;
	}
	bool is_reached = reached_ns >= began_ns, has_ended = is_reached && ended_ns >= reached_ns;
	return (struct safepoint_totals){
		// The id rises only when a safepoint has been reached.
		.begun = words[WORD_COUNT] + !is_reached,
		.reach_ns = safepoints->earlier_reach_ns + (is_reached ? reached_ns - began_ns : 0),
		.ended_ns = safepoints->earlier_ended_ns + (has_ended ? ended_ns - reached_ns : 0),
		.clock_ns = MAX(began_ns, MAX(reached_ns, ended_ns)),
	};
}

static bool counts_reach_apart(const struct safepoints *safepoints)
{
	return safepoints->source != FROM_OLD_COUNTERS;
}

static struct safepoint_totals totals_of(struct safepoints *safepoints, const __u64 *words)
{
	struct safepoint_totals totals = {words[WORD_COUNT], words[WORD_SYNC_TIME],
					  words[WORD_SAFEPOINT_TIME]};
	totals.clock_ns = words[WORD_APPLICATION_TIME] + totals.ended_ns +
			  (counts_reach_apart(safepoints) ? totals.reach_ns : 0);
	if (safepoints->source == FROM_TIMESTAMPS)
		totals = sum_timestamps(safepoints, words);
	totals.collections = words[WORD_COLLECTIONS];
	// It reads as 0 while its page is not in memory.
	totals.full_collections =
		MAX(words[WORD_FULL_COLLECTIONS], safepoints->latest.full_collections);
	return totals;
}

static const char *operation_of(const struct safepoints *safepoints,
				const struct pause_reading *reading)
{
	return map_get(&safepoints->operations,
		       safepoints->source == FROM_OLD_COUNTERS
			       ? reading->operation
			       : (uint32_t)reading->words[WORD_OPERATION_TYPE]);
}

void safepoints_start(struct safepoints *safepoints, const struct pause_reading *reading,
		      uint64_t time_ns)
{
	struct safepoint_totals totals = totals_of(safepoints, reading->words);
	uint32_t state = reading->words[WORD_STATE];
	safepoints->started_ns = time_ns;
	safepoints->clock_offset_ns = (int64_t)(time_ns - totals.clock_ns);
	safepoints->listed = safepoints->latest = totals;
	safepoints->is_open = state != NOT_SYNCHRONIZED;
	safepoints->is_reaching = state == SYNCHRONIZING;
	safepoints->listed.begun -= safepoints->is_open;
	safepoints->open_clock_ns = totals.clock_ns;
	safepoints->cause = safepoints->is_open ? operation_of(safepoints, reading) : NULL;
}

static void describe_collection(const struct safepoints *safepoints,
				const struct pause_reading *reading, struct runtime_pause *pause)
{
	const struct safepoint_totals *now = &safepoints->latest, *before = &safepoints->listed;
	char cause[PAUSE_TEXT_SIZE];
	snprintf(cause, sizeof(cause), "%.*s", PAUSE_TEXT_SIZE - 1, reading->text);
	if (now->collections == before->collections || !*cause || text_equals(cause, NO_GC_CAUSE))
		return;
	bool is_full = now->full_collections > before->full_collections;
	snprintf(pause->gc_cause, sizeof(pause->gc_cause),
		 is_full ? PAUSE_FULL_GC_PREFIX "%s)" : "%s", cause);
}

static struct runtime_pause make_pause(const struct safepoints *safepoints, uint64_t end_ns,
				       uint64_t duration_ns, uint64_t reach_ns)
{
	// Of a safepoint that was in progress at the first reading, only the rest counts.
	uint64_t known_ns = end_ns - MIN(safepoints->started_ns, end_ns);
	uint64_t cut_ns = duration_ns - MIN(known_ns, duration_ns);
	struct runtime_pause pause = {
		.start_ns = end_ns - (duration_ns - cut_ns),
		.reach_ns = MIN(reach_ns, duration_ns) - MIN(cut_ns, MIN(reach_ns, duration_ns)),
		.duration_ns = duration_ns - cut_ns,
		.count = safepoints->latest.begun -
			 MIN(safepoints->listed.begun, safepoints->latest.begun),
	};
	snprintf(pause.cause, sizeof(pause.cause), "%s", safepoints->cause ?: "");
	return pause;
}

// JDK 8 and 11 forget an operation before its safepoint ends. It is known only if a reading found
// it in progress, or in the queue when the VM thread woke up.
static void update_cause(struct safepoints *safepoints, const struct pause_reading *reading,
			 bool has_ended)
{
	const char *operation = operation_of(safepoints, reading);
	if (counts_reach_apart(safepoints)) {
		if (!has_ended || !safepoints->is_open ||
		    safepoints->latest.begun == safepoints->listed.begun + 1)
			safepoints->cause = operation;
	} else if (!has_ended && !safepoints->is_open) {
		safepoints->cause = operation ?: reading->on_resume ? NO_OPERATION : NULL;
	} else if (!has_ended && operation && safepoints->is_reaching) {
		safepoints->cause = operation;
	}
}

bool safepoints_add_reading(struct safepoints *safepoints, const struct pause_reading *reading,
			    uint64_t time_ns, struct runtime_pause *ret)
{
	if (time_ns < safepoints->started_ns)
		return false;
	struct safepoint_totals now = totals_of(safepoints, reading->words);
	const struct safepoint_totals *before = &safepoints->listed;
	if (now.reach_ns < before->reach_ns || now.ended_ns < before->ended_ns)
		return false;
	// A reading never comes before the event that it shows, and the reading after a safepoint's
	// end comes within microseconds. So the smallest difference is the offset between the
	// clocks.
	safepoints->clock_offset_ns =
		MIN(safepoints->clock_offset_ns, (int64_t)(time_ns - now.clock_ns));
	safepoints->latest = now;
	uint64_t reach_ns = now.reach_ns - before->reach_ns;
	uint64_t apart_ns = counts_reach_apart(safepoints) ? reach_ns : 0;
	bool has_ended = now.ended_ns > before->ended_ns;
	if (!has_ended && !safepoints->is_open && now.begun > before->begun) {
		safepoints->is_open = safepoints->is_reaching = true;
		safepoints->open_clock_ns = now.clock_ns - apart_ns;
	}
	update_cause(safepoints, reading, has_ended);
	safepoints->is_reaching &= !reach_ns;
	if (!has_ended)
		return false;

	*ret = make_pause(safepoints, now.clock_ns + safepoints->clock_offset_ns,
			  now.ended_ns - before->ended_ns + apart_ns, reach_ns);
	describe_collection(safepoints, reading, ret);
	if (now.collections != before->collections && text_equals(ret->cause, NO_OPERATION))
		*ret->cause = '\0';
	safepoints->listed = now;
	safepoints->is_open = safepoints->is_reaching = false;
	safepoints->cause =
		counts_reach_apart(safepoints) ? NULL : operation_of(safepoints, reading);
	return true;
}

bool safepoints_find_open(const struct safepoints *safepoints, uint64_t time_ns,
			  struct runtime_pause *ret)
{
	uint64_t start_ns = safepoints->open_clock_ns + safepoints->clock_offset_ns;
	if (!safepoints->is_open || start_ns >= time_ns)
		return false;
	uint64_t reach_ns = safepoints->latest.reach_ns - safepoints->listed.reach_ns;
	*ret = make_pause(safepoints, time_ns, time_ns - start_ns,
			  safepoints->is_reaching ? time_ns - start_ns : reach_ns);
	return true;
}

void safepoints_clear(struct safepoints *safepoints)
{
	MAP_FOREACH(entry, &safepoints->operations)
		free(entry->value.pointer);
	map_clear(&safepoints->operations);
}
