#include "profile/analysis/typical_request.h"

#include "base/alloc.h"

static uint64_t key_of(const struct typical_request *typical, const struct request_part *part)
{
	if (part->kind != PART_WAIT)
		return part->kind;
	uint64_t caller = profile_frame(typical->profile, part->site.caller)->name;
	return caller << 16 | part->state << 8 | part->kind;
}

// The peer and the holder differ from request to request, so the part keeps no labels.
static void add(struct typical_request *typical, struct request_part part)
{
	if (!part.ns)
		return;
	union map_value *known = map_insert(&typical->by_key, key_of(typical, &part));
	if (known->number) {
		typical->parts.items[known->number - 1].ns += part.ns;
		return;
	}
	part.labels = 0;
	part.site = (struct call_site){.caller = part.site.caller};
	VEC_PUSH(&typical->parts, part);
	known->number = typical->parts.count;
}

void typical_request_add(struct typical_request *typical, const struct request *request,
			 const struct request_parts *samples)
{
	typical->count++;
	typical->blocked_ns += request->blocked_ns;
	add(typical, (struct request_part){PART_RUNNING, .ns = request->running_ns});
	add(typical, (struct request_part){PART_RUNNABLE, .ns = request->runnable_ns});
	add(typical, (struct request_part){PART_THROTTLED, .ns = request->throttled_ns});
	add(typical, (struct request_part){PART_UNFOLLOWED, .ns = request_unfollowed_ns(request)});
	VEC_FOREACH(sample, samples)
		if (sample->kind == PART_WAIT && request->blocked_ns)
			add(typical, *sample);
}

// The samples of all waits are scaled to the exact blocked time, unless they cover so little of it
// that they may not be representative.
void typical_request_finish(struct typical_request *typical)
{
	uint64_t sampled_ns = 0;
	VEC_FOREACH(part, &typical->parts)
		sampled_ns += part->kind == PART_WAIT ? part->ns : 0;
	double factor = 1;
	if (sampled_ns > typical->blocked_ns / 2)
		factor = (double)typical->blocked_ns / (double)sampled_ns;
	else
		add(typical,
		    (struct request_part){PART_UNSAMPLED, .ns = typical->blocked_ns - sampled_ns});
	VEC_FOREACH(part, &typical->parts)
		part->ns = (uint64_t)((double)part->ns * (part->kind == PART_WAIT ? factor : 1) /
				      (double)typical->count);
	typical->blocked_ns /= MAX(typical->count, 1);
	request_parts_sort(&typical->parts);
	VEC_FOREACH(part, &typical->parts)
		map_insert(&typical->by_key, key_of(typical, part))->number =
			part - typical->parts.items + 1;
}

uint64_t typical_request_time_in(const struct typical_request *typical,
				 const struct request_part *part)
{
	// A typical request's waits are mostly too short to get a sample, so unsampled time is
	// compared with all of its blocked time.
	if (part->kind == PART_UNSAMPLED)
		return typical->blocked_ns;
	const union map_value *known = map_find(&typical->by_key, key_of(typical, part));
	return known ? typical->parts.items[known->number - 1].ns : 0;
}

void typical_request_clear(struct typical_request *typical)
{
	VEC_FREE(&typical->parts);
	map_clear(&typical->by_key);
}
