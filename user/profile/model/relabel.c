#include "profile/model/relabel.h"

#include "base/text.h"
#include "profile/model/distribution.h"
#include "profile/model/pause.h"
#include "profile/model/request.h"
#include "profile/model/window.h"

struct relabeler {
	struct profile *profile;
	uint32_t (*change)(void *context, struct profile *profile, uint32_t labels);
	void *context;
	struct u32_vec changed; // by the old set: the new one plus 1, or 0 until it is met
};

static void relabel(struct relabeler *relabeler, uint32_t *labels)
{
	uint32_t *known = &relabeler->changed.items[*labels];
	if (!*known)
		*known = relabeler->change(relabeler->context, relabeler->profile, *labels) + 1;
	*labels = *known - 1;
}

static void relabel_distributions(struct relabeler *relabeler)
{
	struct profile *profile = relabeler->profile;
	CLEANUP(vec_free) __typeof__(profile->distributions) rows = profile->distributions;
	profile->distributions = (__typeof__(rows)){0};
	intern_clear(&profile->distribution_keys);
	VEC_FREE(&profile->distributions_by_kind);
	VEC_FOREACH(row, &rows) {
		relabel(relabeler, &row->labels);
		profile_add_distribution(profile, row);
		histogram_clear(&row->histogram);
	}
}

void profile_relabel(struct profile *profile,
		     uint32_t (*change)(void *context, struct profile *profile, uint32_t labels),
		     void *context)
{
	struct relabeler relabeler = {profile, change, context};
	VEC_EXTEND(&relabeler.changed, intern_count(&profile->label_sets));
	VEC_FOREACH(sample, &profile->samples)
		relabel(&relabeler, &sample->labels);
	VEC_FOREACH(request, &profile->requests)
		relabel(&relabeler, &request->labels);
	VEC_FOREACH(pause, &profile->pauses) {
		relabel(&relabeler, &pause->labels);
		if (pause->late_labels)
			relabel(&relabeler, &pause->late_labels);
	}
	relabel_distributions(&relabeler);
	VEC_FREE(&relabeler.changed);
}

void profile_name_host(struct profile *profile, const struct string_vec *assignments)
{
	VEC_FOREACH(assignment, assignments)
		if (text_starts_with(*assignment, LABEL_HOST "="))
			profile_set_property(profile, PROPERTY_HOST,
					     *assignment + strlen(LABEL_HOST "="));
}
