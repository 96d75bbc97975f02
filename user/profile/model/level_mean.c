#include "profile/model/level_mean.h"

#include "base/hash.h"
#include "profile/model/window.h"

bool profile_has_levels(const struct profile *profile)
{
	VEC_FOREACH(event, &profile->events)
		if (event_is_level(event))
			return true;
	return false;
}

// A profile holds each string once, so its address stands for it.
static uint64_t key_of(const struct profile *profile, const struct sample *sample)
{
	const char *process[] = {profile_label(profile, sample->labels, LABEL_HOST),
				 profile_label(profile, sample->labels, LABEL_PID)};
	return hash_seeded(process, sizeof(process), sample->event);
}

void level_readings_note(struct level_readings *readings, const struct profile *profile)
{
	CLEANUP(map_clear) struct map bytes = {0};
	for (uint32_t event = 0; event < profile->events.count; event++) {
		if (!event_is_level(&profile->events.items[event]))
			continue;
		VEC_FOREACH(sample, &profile->samples)
			if (sample->event == event)
				map_insert(&bytes, key_of(profile, sample))->number +=
					sample->weight;
	}
	MAP_FOREACH(now, &bytes) {
		union map_value *before = map_insert(&readings->bytes, now->key);
		if (before->number != now->value.number)
			map_insert(&readings->counts, now->key)->number++;
		*before = now->value;
	}
}

void level_readings_average(const struct level_readings *readings, struct profile *profile)
{
	VEC_FOREACH(sample, &profile->samples) {
		const union map_value *found = map_find(&readings->counts, key_of(profile, sample));
		if (!found || found->number < 2)
			continue;
		uint64_t count = found->number;
		sample->weight = (sample->weight + count / 2) / count;
		sample->count = MAX((sample->count + count / 2) / count, 1);
		profile_set_property(profile, PROPERTY_AVERAGED, "true");
		profile_warn(
			profile,
			"several files hold '%s' of the same process, so this is their average; "
			"`smolder diff` compares two files",
			profile->events.items[sample->event].name);
	}
}
