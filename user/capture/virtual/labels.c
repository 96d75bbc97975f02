#include "capture/virtual/labels.h"

#include "base/hash.h"
#include "profile/model/spelling.h"

#include <inttypes.h>
#include <stdio.h>

static bool has_own_labels(struct virtual_labels *labels, struct profile *profile,
			   uint32_t process_labels, uint64_t id)
{
	if (!id || !labels->limit)
		return false;
	uint64_t key = hash_seeded(&id, sizeof(id), process_labels);
	if (labels->named.count < labels->limit)
		map_insert(&labels->named, key);
	if (map_find(&labels->named, key))
		return true;
	profile_warn(profile,
		     "only the first %zu virtual threads have their own names and ids; the later "
		     "ones have the name of their pool",
		     labels->limit);
	return false;
}

uint32_t virtual_labels_make(struct virtual_labels *labels, struct profile *profile,
			     uint32_t process_labels, const struct wait_site *site,
			     enum thread_state state, bool is_mounted)
{
	// The profile keeps the label set of each step, so the labels with many values come last.
	uint32_t set = profile_set_label(profile, process_labels, LABEL_VIRTUAL, "true");
	set = profile_set_label(profile, set, LABEL_STATE, state_name(state));
	if (site->idle && state == site->state)
		set = profile_set_label(profile, set, LABEL_IDLE, "true");
	if (!is_mounted)
		set = profile_set_label(profile, set, LABEL_UNMOUNTED, "true");
	else if (state_pins(state))
		set = profile_set_label(profile, set, LABEL_PINNED, "true");

	const char *name = profile_string(profile, site->virtual_name);
	if (!has_own_labels(labels, profile, process_labels, site->virtual_thread)) {
		CLEANUP(free) char *pool = spelling_pool(name);
		return profile_set_label(profile, set, LABEL_THREAD, pool);
	}
	char id[24];
	snprintf(id, sizeof(id), "%" PRIu64, site->virtual_thread);
	set = profile_set_label(profile, set, LABEL_THREAD, name);
	return profile_set_label(profile, set, LABEL_TID, id);
}

void virtual_labels_forget(struct virtual_labels *labels)
{
	map_clear(&labels->named);
}
