#include "profile/model/pause.h"

#include "base/text.h"

void profile_add_pause(struct profile *profile, const struct pause *pause)
{
	if (profile->pauses.count < PAUSE_LIMIT)
		VEC_PUSH(&profile->pauses, *pause);
	else
		profile_add_loss(profile, LOSS_PAUSES, 1);
}

bool pause_is_gc(const struct profile *profile, const struct pause *pause)
{
	static const char *const operations[] = {
		"G1*",	      "*Collect*",   "Parallel*", "ZMark*", "ZRelocate*", "XMark*",
		"XRelocate*", "Shenandoah*", "CGC_*",	  "CMS_*",  NULL};
	return pause->gc_cause ||
	       text_matches_any(profile_string(profile, pause->cause), operations);
}

// Without the JVM's counters, only a collection that was asked for is known to be full.
bool pause_is_full_gc(const struct profile *profile, const struct pause *pause)
{
	static const char *const operations[] = {"*CollectFull", "*FullGC", "*SystemGC", NULL};
	return text_starts_with(profile_string(profile, pause->gc_cause), PAUSE_FULL_GC_PREFIX) ||
	       text_matches_any(profile_string(profile, pause->cause), operations);
}
