#include "capture/held.h"

#include "base/file.h"
#include "base/units.h"
#include "runtime/messages.h"

#include <bpf/bpf.h>
#include <math.h>

// With fewer samples than this, the standard error of the total is above 10%.
#define FEW_SAMPLES 100
// No warning is given for 1/NEGLIGIBLE_PART of the result, or for the last 1/NEGLIGIBLE_PART of the
// recording.
#define NEGLIGIBLE_PART 20

// The totals of one pool's slots that are in use. A slot is stale if it was last seen before the
// last 1/NEGLIGIBLE_PART of the recording.
struct held_totals {
	uint64_t count, bytes, stale_bytes;
	uint64_t unchecked_bytes, stale_unchecked_bytes; // these are not among the others
};

static const struct trigger *trigger_of_pool(const struct trigger_vec *triggers,
					     enum held_pool pool)
{
	const struct trigger *trigger = triggers_find_with(
		triggers, pool == POOL_OBJECTS ? TRAIT_HELD : TRAIT_HELD_ON_REQUEST);
	return trigger && trigger->is_held ? trigger : NULL;
}

void held_choose(struct programs *programs, const struct trigger_vec *triggers)
{
	if (trigger_of_pool(triggers, POOL_OBJECTS)) {
		bpf_map__set_max_entries(programs->maps.held_slots, MAX_HELD_OBJECTS);
		bpf_map__set_max_entries(programs->maps.spare_objects, MAX_HELD_OBJECTS);
	}
	if (trigger_of_pool(triggers, POOL_BLOCKS)) {
		bpf_map__set_max_entries(programs->maps.held_slots,
					 MAX_HELD_OBJECTS + MAX_HELD_BLOCKS);
		bpf_map__set_max_entries(programs->maps.spare_blocks, MAX_HELD_BLOCKS);
		bpf_map__set_max_entries(programs->maps.held_blocks, MAX_HELD_BLOCKS);
	}
}

void held_add(struct held *held, const struct sample_message *message, const struct sample *sample)
{
	uint64_t ticket = message->ticket;
	if (ticket & TICKET_MAPPING) {
		held_mappings_add(&held->mappings, &message->header, ticket & ~TICKET_MAPPING,
				  sample);
		return;
	}
	VEC_EXTEND(&held->by_slot, TICKET_INDEX(ticket) + 1);
	// A thread can be preempted for so long that its slot's next sample comes first.
	struct held_sample *entry = &held->by_slot.items[TICKET_INDEX(ticket)];
	if (TICKET_SERIAL(ticket) > entry->serial)
		*entry = (struct held_sample){*sample, TICKET_SERIAL(ticket)};
}

void held_unmap(struct held *held, const struct unmap_message *message)
{
	held_mappings_remove(&held->mappings, &message->header, message->address, message->size);
}

// `lost` takes the place of each sample whose message did not arrive.
static struct held_totals add_pool(const struct held *held, enum held_pool pool, struct sample lost,
				   struct profile *profile)
{
	struct held_totals totals = {0};
	int map_fd = bpf_map__fd(held->programs->maps.held_slots);
	uint32_t first = POOL_FIRST_SLOT(pool);
	const struct control *control = programs_control(held->programs);
	uint64_t recent_ns =
		control->stop_ns - (control->stop_ns - control->start_ns) / NEGLIGIBLE_PART;
	uint32_t used = MIN(control->held.used[pool], POOL_SIZE(pool));
	for (uint32_t index = first; index < first + used; index++) {
		struct held_slot slot;
		if (bpf_map_lookup_elem(map_fd, &index, &slot) || slot.state == HELD_FREE)
			continue;
		uint64_t stale_bytes = slot.seen_ns < recent_ns ? slot.weight : 0;
		if (slot.state == HELD_UNCHECKED) {
			totals.unchecked_bytes += slot.weight;
			totals.stale_unchecked_bytes += stale_bytes;
			continue;
		}
		totals.count++;
		totals.bytes += slot.weight;
		totals.stale_bytes += stale_bytes;
		bool arrived = index < held->by_slot.count &&
			       held->by_slot.items[index].serial == slot.serial;
		lost.weight = slot.weight;
		profile_add_sample(profile, arrived ? held->by_slot.items[index].sample : lost);
	}
	return totals;
}

static void explain_objects(const struct held_totals *totals, const char *event,
			    struct profile *profile)
{
	uint64_t negligible = totals->bytes / NEGLIGIBLE_PART, count = totals->count;
	if ((count ? totals->stale_unchecked_bytes : totals->unchecked_bytes) > negligible)
		profile_warn(profile,
			     "%s leaves out the last %s that were allocated, because no collection "
			     "has told yet which of them are alive; " HINT_COLLECT_BEFORE_END,
			     event, size_format(totals->unchecked_bytes).text);
	if (totals->stale_bytes > negligible)
		profile_warn(profile,
			     "%s may be too high: %s of the reported %s may be garbage, because no "
			     "collection near the end checked them; " HINT_COLLECT_BEFORE_END,
			     event, size_format(totals->stale_bytes).text,
			     size_format(totals->bytes).text);
	if (count && count < FEW_SAMPLES)
		profile_warn(profile,
			     "%s is based on only %s sample%s, so its total can be off by %.0f%% "
			     "or more; "
			     "record for longer",
			     event, count_format(count).text, count == 1 ? "" : "s",
			     100 / sqrt((double)count));
}

// NUMA balancing makes pages absent for a while, in order to see which CPU touches them next.
static bool kernel_balances_numa(void)
{
	CLEANUP(free) char *setting = file_try_read("/proc/sys/kernel/numa_balancing");
	return setting && setting[0] != '0';
}

static void report_losses(const struct held *held, struct profile *profile)
{
	const struct held_counters *counters = &programs_control(held->programs)->held;
	profile_add_loss(profile, "too many live objects", counters->refused[POOL_OBJECTS]);
	profile_add_loss(profile, "object lost in a collection", counters->strayed);
	profile_add_loss(profile, "too many unfreed blocks", counters->refused[POOL_BLOCKS]);
	profile_add_loss(profile, "too many mappings", held->mappings.refused);
	profile_add_loss(profile, "munmap not reported", counters->unmaps_lost);
	profile_add_loss(profile, "allocator did not return", counters->returns_missed);
	if (counters->unreadable_marks && kernel_balances_numa())
		profile_warn(profile,
			     "%s may be too low: %s sampled objects count as dead because the "
			     "collector's marks for them could not be read, and "
			     "kernel.numa_balancing can cause that for live objects too",
			     trigger_of_pool(held->triggers, POOL_OBJECTS)->event.name,
			     count_format(counters->unreadable_marks).text);
	if (counters->strayed)
		profile_warn(profile,
			     "%s is too low: after a collection, %s sampled objects were not at "
			     "the addresses that the collector had recorded; please report this, "
			     "with the collector's flags",
			     trigger_of_pool(held->triggers, POOL_OBJECTS)->event.name,
			     count_format(counters->strayed).text);
	for (enum held_pool pool = 0; pool < POOL_COUNT; pool++)
		if (counters->refused[pool])
			profile_warn(
				profile,
				"%s is too low, because it can hold only %s samples at a time; "
				"give it a larger interval with -i",
				trigger_of_pool(held->triggers, pool)->event.name,
				count_format(POOL_SIZE(pool)).text);
}

void held_finish(struct held *held, struct profile *profile, uint64_t start_ns)
{
	for (enum held_pool pool = 0; pool < POOL_COUNT; pool++) {
		const struct trigger *trigger = trigger_of_pool(held->triggers, pool);
		if (!trigger)
			continue;
		uint32_t marker = profile_add_marker(profile, MARKER_LOST);
		struct sample lost = {.time_ns = start_ns,
				      .count = 1,
				      .event = trigger->index,
				      .stack = profile_add_stack(profile, &marker, 1)};
		struct held_totals totals = add_pool(held, pool, lost, profile);
		if (pool == POOL_OBJECTS)
			explain_objects(&totals, trigger->event.name, profile);
		else
			profile_set_property(profile, PROPERTY_LEAK, "true");
	}
	VEC_FOREACH(mapping, &held->mappings.ranges)
		profile_add_sample(profile, mapping->sample);
	report_losses(held, profile);
}

void held_clear(struct held *held)
{
	VEC_FREE(&held->by_slot);
	VEC_FREE(&held->mappings.ranges);
}
