#include "profile/analysis/charge.h"

#include "base/text.h"

struct error *charge_parse(const char *text, enum charge *ret)
{
	if (text_equals(text, "application"))
		*ret = CHARGE_APPLICATION;
	else if (text_equals(text, "leaf"))
		*ret = CHARGE_LEAF;
	else
		return error_usage("a sample is charged to 'application' or 'leaf', not to '%s'",
				   text);
	return NULL;
}

struct charger charger_make(const struct profile *profile, enum charge charge)
{
	// The stacks of a level are not code, so a level is always charged to its leaf.
	bool is_level = profile->events.count && event_is_level(profile->events.items);
	return (struct charger){{profile}, {profile}, charge == CHARGE_LEAF || is_level};
}

void charger_clear(struct charger *charger)
{
	call_sites_clear(&charger->sites);
	classifier_clear(&charger->classifier);
}

const char *charger_method(struct charger *charger, const struct sample *sample)
{
	const struct profile *profile = charger->sites.profile;
	struct stack stack = profile_stack(profile, sample->stack);
	if (!stack.depth)
		return MARKER_UNKNOWN;
	if (charger->to_leaf)
		return profile_frame_name(profile, stack.frames[stack.depth - 1]);
	uint32_t caller = call_sites_find(&charger->sites, sample->stack).caller;
	if (!frame_kind_is_java(profile_frame(profile, caller)->kind)) {
		enum category category = classifier_sample(&charger->classifier, sample);
		if (category <= CATEGORY_VM)
			return category_name(category);
	}
	return profile_frame_name(profile, caller);
}
