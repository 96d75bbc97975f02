#include "profile/model/distribution.h"

#include "base/text.h"

static const char *const kind_names[DISTRIBUTION_KIND_COUNT] = {
	[DISTRIBUTION_REQUESTS] = "requests",
	[DISTRIBUTION_WAITS] = "waits",
};

const struct distribution *profile_find_distribution(const struct profile *profile,
						     enum distribution_kind kind, uint32_t stack,
						     uint32_t labels)
{
	uint32_t key[] = {kind, stack, labels}, index;
	return intern_find(&profile->distribution_keys, key, sizeof(key), &index)
		       ? &profile->distributions.items[index]
		       : NULL;
}

static struct distribution *row_for(struct profile *profile, enum distribution_kind kind,
				    uint32_t stack, uint32_t labels, uint64_t count)
{
	uint32_t key[] = {kind, stack, labels}, index;
	if (intern_find(&profile->distribution_keys, key, sizeof(key), &index))
		return &profile->distributions.items[index];
	VEC_EXTEND(&profile->distributions_by_kind, DISTRIBUTION_KIND_COUNT);
	if (profile->distributions_by_kind.items[kind] >= DISTRIBUTION_LIMIT) {
		profile_add_loss(profile, LOSS_DISTRIBUTIONS, count);
		return NULL;
	}
	profile->distributions_by_kind.items[kind]++;
	index = intern_add(&profile->distribution_keys, key, sizeof(key));
	VEC_PUSH(&profile->distributions, {.kind = kind, .stack = stack, .labels = labels});
	return &profile->distributions.items[index];
}

struct distribution *profile_add_duration(struct profile *profile, enum distribution_kind kind,
					  uint32_t stack, uint32_t labels, uint64_t start_ns,
					  uint64_t duration_ns, uint64_t count)
{
	struct distribution *row = row_for(profile, kind, stack, labels, count);
	if (!row)
		return NULL;
	if (count && duration_ns > row->histogram.max_ns)
		row->longest_start_ns = start_ns;
	histogram_add(&row->histogram, duration_ns, count);
	return row;
}

void profile_add_distribution(struct profile *profile, const struct distribution *added)
{
	struct distribution *row =
		row_for(profile, added->kind, added->stack, added->labels, added->histogram.count);
	if (!row)
		return;
	if (added->histogram.max_ns > row->histogram.max_ns)
		row->longest_start_ns = added->longest_start_ns;
	row->estimated |= added->estimated;
	histogram_merge(&row->histogram, &added->histogram);
}

const char *distribution_kind_name(enum distribution_kind kind)
{
	return kind_names[kind];
}

enum distribution_kind distribution_kind_from_name(const char *name)
{
	enum distribution_kind kind = 0;
	while (kind < DISTRIBUTION_KIND_COUNT && !text_equals(kind_names[kind], name))
		kind++;
	return kind;
}
