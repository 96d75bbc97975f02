#include "profile/model/endpoint_table.h"

#include "base/alloc.h"
#include "profile/model/distribution.h"
#include "profile/model/window.h"

#include <math.h>

const char *profile_service_of(const struct profile *profile, uint32_t labels)
{
	return profile_label(profile, labels, LABEL_SERVICE)
		       ?: profile_label(profile, labels, LABEL_PROCESS) ?: profile_string(profile, 0);
}

bool profile_has_requests(const struct profile *profile)
{
	const struct u32_vec *counts = &profile->distributions_by_kind;
	return profile->requests.count || (counts->count && counts->items[DISTRIBUTION_REQUESTS]);
}

// A profile holds each string once, so the two pointers tell the groups apart.
static struct endpoint_group *group_for(struct endpoint_table *table, struct intern *names,
					uint32_t labels)
{
	union map_value *known = map_insert(&table->by_labels, labels);
	if (!known->number) {
		const char *key[] = {profile_service_of(table->profile, labels),
				     profile_label(table->profile, labels, LABEL_ENDPOINT)
					     ?: MARKER_UNKNOWN};
		known->number = intern_add(names, key, sizeof(key)) + 1;
		if (known->number > table->groups.count)
			VEC_PUSH(&table->groups, {.service = key[0], .name = key[1]});
		table->several_services |= key[0] != table->groups.items[0].service;
	}
	return &table->groups.items[known->number - 1];
}

static int compare_durations(const void *left, const void *right)
{
	const struct request *a = *(const struct request *const *)left;
	const struct request *b = *(const struct request *const *)right;
	return COMPARE(a->duration_ns, b->duration_ns) ?: COMPARE(a->start_ns, b->start_ns);
}

struct endpoint_table *endpoint_table_create(const struct profile *profile)
{
	struct endpoint_table *table = xcalloc(1, sizeof(*table));
	table->profile = profile;
	CLEANUP(intern_clear) struct intern names = {0};
	VEC_FOREACH(row, &profile->distributions)
		if (row->kind == DISTRIBUTION_REQUESTS)
			histogram_merge(&group_for(table, &names, row->labels)->durations,
					&row->histogram);
	VEC_FOREACH(request, &profile->requests) {
		struct endpoint_group *group = group_for(table, &names, request->labels);
		VEC_PUSH(&group->listed, request);
	}
	VEC_FOREACH(group, &table->groups) {
		VEC_SORT(&group->listed, compare_durations);
		if (group->listed.count <= group->durations.count)
			continue;
		// The distribution was dropped at a limit, so the durations are counted again from
		// the rows.
		histogram_clear(&group->durations);
		VEC_FOREACH(request, &group->listed)
			histogram_add(&group->durations, (*request)->duration_ns, 1);
	}
	return table;
}

void endpoint_table_destroy(struct endpoint_table *table)
{
	if (!table)
		return;
	VEC_FOREACH(group, &table->groups) {
		histogram_clear(&group->durations);
		VEC_FREE(&group->listed);
	}
	VEC_FREE(&table->groups);
	map_clear(&table->by_labels);
	free(table);
}

size_t endpoint_table_index(const struct endpoint_table *table, const struct request *request)
{
	return map_find(&table->by_labels, request->labels)->number - 1;
}

uint64_t endpoint_group_percentile(const struct endpoint_group *group, double percent)
{
	size_t count = group->listed.count;
	if (!count || count != group->durations.count)
		return histogram_percentile(&group->durations, percent);
	size_t rank = (size_t)fmax(ceil((double)count * percent / 100 - 1e-9), 1);
	return group->listed.items[MIN(rank, count) - 1]->duration_ns;
}

uint64_t endpoint_group_count_above(const struct endpoint_group *group, uint64_t duration_ns)
{
	uint64_t listed = 0, counted = 0;
	VEC_FOREACH(request, &group->listed)
		listed += (*request)->duration_ns > duration_ns;
	if (group->listed.count == group->durations.count)
		return listed;
	VEC_FOREACH(bucket, &group->durations.buckets)
		if (MIN(histogram_middle_of(bucket->index), group->durations.max_ns) > duration_ns)
			counted += bucket->count;
	return MAX(listed, counted);
}
