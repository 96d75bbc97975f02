#include "profile/analysis/cause_tally.h"

#include "base/alloc.h"
#include "base/hash.h"

struct entry {
	struct cause cause;
	uint64_t call_ns, holder_ns; // the time of the call and of the holder that the cause names
	uint64_t longest_ns, typical_sum_ns;
	struct u64_vec times_ns;
	struct delays delays;
};

struct cause_tally {
	const struct profile *profile;
	VEC(struct entry) entries;
	struct map by_key;	   // an index into `entries`, plus 1
	struct map calls, holders; // time, by the entry's index and a string id
};

struct cause_tally *cause_tally_create(const struct profile *profile)
{
	struct cause_tally *tally = xcalloc(1, sizeof(*tally));
	tally->profile = profile;
	return tally;
}

void cause_tally_destroy(struct cause_tally *tally)
{
	if (!tally)
		return;
	VEC_FOREACH(entry, &tally->entries) {
		VEC_FREE(&entry->times_ns);
		VEC_FREE(&entry->delays);
	}
	VEC_FREE(&tally->entries);
	map_clear(&tally->by_key);
	map_clear(&tally->calls);
	map_clear(&tally->holders);
	free(tally);
}

// All waits for one peer are one cause, whichever method waited. A safepoint is one cause, wherever
// it stopped a thread.
static uint64_t key_of(const struct profile *profile, const struct request_part *part)
{
	uint64_t key[4] = {part->kind};
	if (part->kind == PART_WAIT) {
		key[1] = part->state;
		key[2] = (uintptr_t)profile_label(profile, part->labels, LABEL_PEER);
		if (!key[2] && part->state != STATE_SAFEPOINT)
			key[3] = profile_frame(profile, part->site.caller)->name;
	} else if (part->kind == PART_RUNNABLE) {
		key[1] = state_awaits_carrier(profile, part->labels);
	} else if (part->kind == PART_PAUSE && !pause_is_slow_to_reach(part->pause)) {
		key[1] = true;
		key[2] = part->pause->cause;
		key[3] = part->pause->gc_cause;
	}
	return hash_bytes(key, sizeof(key));
}

void parts_merge_by_cause(const struct profile *profile, struct request_parts *parts)
{
	request_parts_sort(parts);
	CLEANUP(map_clear) struct map places = {0};
	size_t count = 0;
	VEC_FOREACH(part, parts) {
		union map_value *place = map_insert(&places, key_of(profile, part));
		if (place->number) {
			parts->items[place->number - 1].ns += part->ns;
		} else {
			parts->items[count] = *part;
			place->number = ++count;
		}
	}
	parts->count = count;
	request_parts_sort(parts);
}

static struct entry *entry_for(struct cause_tally *tally, const char *service,
			       const struct request_part *part)
{
	uint64_t key = hash_seeded(&service, sizeof(service), key_of(tally->profile, part));
	union map_value *known = map_insert(&tally->by_key, key);
	if (!known->number) {
		VEC_PUSH(&tally->entries, {.cause = {service, *part}});
		known->number = tally->entries.count;
	}
	return &tally->entries.items[known->number - 1];
}

static void choose_examples(struct cause_tally *tally, struct entry *entry,
			    const struct request_part *part)
{
	uint64_t index = entry - tally->entries.items;
	uint32_t caller = profile_frame(tally->profile, part->site.caller)->name;
	if (caller && part->ns) {
		uint64_t *sum_ns = &map_insert(&tally->calls, index << 32 | caller)->number;
		entry->cause.calls += !*sum_ns;
		*sum_ns += part->ns;
		if (*sum_ns > entry->call_ns) {
			entry->call_ns = *sum_ns;
			entry->cause.part = *part;
		}
	}
	const char *holder = profile_label(tally->profile, part->labels, LABEL_HOLDER);
	if (holder && part->ns) {
		uint64_t *sum_ns =
			&map_insert(&tally->holders, hash_seeded(&holder, sizeof(holder), index))
				 ->number;
		entry->cause.holders += !*sum_ns;
		*sum_ns += part->ns;
		if (*sum_ns > entry->holder_ns) {
			entry->holder_ns = *sum_ns;
			entry->cause.held = *part;
		}
	}
}

static uint64_t extra_of(const struct request_part *part, const struct typical_request *typical)
{
	return part->ns - MIN(part->ns, typical_request_time_in(typical, part));
}

void cause_tally_add(struct cause_tally *tally, const char *service, const struct request *request,
		     struct request_parts *parts, const struct typical_request *typical)
{
	VEC_FOREACH(part, parts)
		choose_examples(tally, entry_for(tally, service, part), part);
	parts_merge_by_cause(tally->profile, parts);
	uint64_t delay_ns = 0;
	VEC_FOREACH(part, parts)
		delay_ns += extra_of(part, typical);
	VEC_FOREACH(part, parts) {
		struct entry *entry = entry_for(tally, service, part);
		uint64_t extra_ns = extra_of(part, typical);
		entry->cause.extra_ns += extra_ns;
		if (!extra_ns || extra_ns < delay_ns / 3)
			continue;
		VEC_PUSH(&entry->times_ns, part->ns);
		VEC_PUSH(&entry->delays,
			 {request->start_ns, request->start_ns + request->duration_ns, extra_ns});
		entry->typical_sum_ns += part->ns - extra_ns;
		if (extra_ns > entry->longest_ns) {
			entry->longest_ns = extra_ns;
			entry->cause.longest_start_ns = request->start_ns;
		}
	}
}

static int compare_causes(const void *left, const void *right)
{
	const struct cause *a = left, *b = right;
	return COMPARE(b->extra_ns, a->extra_ns)
		       ?: COMPARE(a->longest_start_ns, b->longest_start_ns);
}

void cause_tally_finish(struct cause_tally *tally, const struct delays *noise,
			struct slow_requests *report)
{
	static const struct delays no_noise;
	VEC_FOREACH(entry, &tally->entries) {
		struct cause *cause = &entry->cause;
		report->extra_ns += cause->extra_ns;
		cause->requests = entry->times_ns.count;
		if (!cause->requests)
			continue;
		VEC_SORT(&entry->times_ns, compare_u64);
		cause->median_ns = entry->times_ns.items[cause->requests / 2];
		cause->typical_ns = entry->typical_sum_ns / cause->requests;
		delays_reduce_to_occasions(&entry->delays);
		cause->occasions = entry->delays.count;
		// The kernel itself says that a thread was throttled, so that cannot be chance.
		cause->evidence = evidence_of(
			&entry->delays, cause->part.kind == PART_THROTTLED ? &no_noise : noise);
		VEC_PUSH(&report->causes, *cause);
	}
	VEC_SORT(&report->causes, compare_causes);
}
