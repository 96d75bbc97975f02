#include "query/fleet.h"

#include "base/alloc.h"
#include "base/map.h"
#include "base/text.h"
#include "format/text/sections.h"
#include "profile/analysis/totals.h"
#include "query/explain.h"

void fleet_result_clear(struct fleet_result *result)
{
	breakdown_clear(&result->overview);
	VEC_FREE(&result->costs);
	VEC_FREE(&result->outliers);
	intern_clear(&result->names);
}

char *fleet_condition_any(const char *key, const struct string_vec *values)
{
	CLEANUP(vec_free) VEC(char) pattern = {0};
	VEC_FOREACH(value, values) {
		if (value != values->items)
			VEC_APPEND(&pattern, "$|^", 3);
		for (const char *c = *value; *c; c++) {
			if (strchr("\\.[()*+?{|^$", *c))
				VEC_PUSH(&pattern, '\\');
			VEC_PUSH(&pattern, *c);
		}
	}
	VEC_PUSH(&pattern, '\0');
	return xasprintf("%s=~^%s$", key, pattern.items);
}

char *fleet_condition(const char *key, const char *value)
{
	// "=~" starts a regular expression, so such a value has to be written as one.
	return *value == '~' ? fleet_condition_any(key, &(struct string_vec){&value, 1})
			     : xasprintf("%s=%s", key, value);
}

struct error *fleet_select_overview(struct store *store, const struct query *query,
				    const char *const keys[2], struct fleet_result *result)
{
	struct store_query sums;
	struct time_range span;
	struct error *err = query_for_store(store, query, &sums, &span);
	if (err)
		return err;
	const char *labels[] = {LABEL_IDLE, LABEL_STATE, keys[0] ?: LABEL_IDLE,
				keys[1] ?: LABEL_IDLE};
	sums.labels = (struct string_vec){labels, ARRAY_SIZE(labels)};
	sums.without_stacks = true;
	result->range = (struct time_range){sums.from_ns, span.to_ns ?: 1};
	err = breakdown_select(store, query, &sums, &result->overview);
	if (err)
		return err;
	const char *by = text_equals(result->key, BY_METHOD) ? NULL : result->key;
	free(explain_warn_of_labels(store, query, by, result->overview.profile));
	return breakdown_read_times(store, query, &sums, &result->overview);
}

struct error *fleet_select_stacks(struct store *store, const struct query *query,
				  const struct fleet_result *result, const char *condition,
				  const char *key, struct profile **ret)
{
	CLEANUP(vec_free) struct string_vec where = {0};
	VEC_APPEND(&where, query->view.where.items, query->view.where.count);
	if (condition)
		VEC_PUSH(&where, condition);
	struct store_query sums;
	struct time_range span;
	struct error *err = query_for_store(store, query, &sums, &span);
	const char *labels[] = {LABEL_IDLE, LABEL_STATE, key ?: LABEL_IDLE};
	sums.labels = (struct string_vec){labels, ARRAY_SIZE(labels)};
	sums.where = where;
	sums.event = result->overview.event->name;
	// Time has passed since the overview, and a range such as -15m has moved.
	const struct profile *overview = result->overview.profile;
	sums.from_ns = result->range.from_ns;
	sums.to_ns = MAX(result->range.to_ns, MIN(sums.to_ns ?: UINT64_MAX,
						  MAX(overview->end_ns, overview->start_ns + 1)));
	CLEANUP(breakdown_clear) struct breakdown selected = {0};
	err = err ?: breakdown_select(store, query, &sums, &selected);
	if (err)
		return err;
	struct view view = query->view;
	view.from = view.to = view.states = view.slower_than = NULL;
	view.where = (struct string_vec){0};
	view.merge_processes = true;
	view.reverse = false;
	return view_apply(&view, selected.profile, ret);
}

// A category such as [gc] is not a frame of any stack, so its total is the weight charged to it.
static void rank_by_charge(const struct totals *totals, struct fleet_result *result)
{
	const struct profile *profile = totals->profile;
	CLEANUP(charger_clear) struct charger charger = charger_make(profile, CHARGE_APPLICATION);
	CLEANUP(map_clear) struct map charged = {0}; // by the address of the name
	CLEANUP(map_clear) struct map with_callees = {0};
	VEC_FOREACH(sample, &profile->samples)
		map_insert(&charged, (uintptr_t)charger_method(&charger, sample))->number +=
			sample->weight;
	VEC_FOREACH(method, &totals->methods) {
		union map_value *total = map_insert(
			&with_callees, (uintptr_t)profile_frame_name(profile, method->frame));
		total->number = MAX(total->number, method->total);
	}
	MAP_FOREACH(entry, &charged) {
		uint64_t self = entry->value.number;
		uint64_t total = map_insert(&with_callees, entry->key)->number;
		VEC_PUSH(&result->costs,
			 {intern_string(&result->names, (const char *)(uintptr_t)entry->key), self,
			  MAX(self, total), result->overview.running_ns});
	}
}

static struct error *rank_methods(struct store *store, const struct query *query,
				  struct fleet_result *result)
{
	CLEANUP(profile_destroy) struct profile *profile = NULL;
	struct error *err = fleet_select_stacks(store, query, result, NULL, NULL, &profile);
	if (err)
		return err;
	struct measure measure =
		measure_event(profile, &(struct view){.total = true}, 0, IDLE_KEPT);
	CLEANUP(totals_destroy) struct totals *totals = totals_create(&measure);
	if (query->charge == CHARGE_APPLICATION) {
		rank_by_charge(totals, result);
		return NULL;
	}
	CLEANUP(free) struct java_caller *callers = java_callers_find(totals);
	VEC_FOREACH(method, &totals->methods) {
		if (!method->self)
			continue;
		const char *name = profile_frame_name(profile, method->frame);
		CLEANUP(free)
		char *caller =
			text_describe_java_caller(totals, callers, method - totals->methods.items);
		VEC_PUSH(&result->costs, {intern_string(&result->names, name), method->self,
					  method->total, result->overview.running_ns,
					  caller ? intern_string(&result->names, caller) : NULL});
	}
	return NULL;
}

static struct error *rank_values(struct store *store, const struct query *query, const char *key,
				 struct fleet_result *result)
{
	CLEANUP(profile_destroy) struct profile *matching = NULL;
	bool needs_stacks = query->view.include.count || query->view.exclude.count;
	struct error *err =
		needs_stacks ? fleet_select_stacks(store, query, result, NULL, key, &matching)
			     : NULL;
	if (err)
		return err;
	const struct profile *profile = matching ?: result->overview.profile;
	VEC_FOREACH(sample, &profile->samples) {
		const char *value = profile_label(profile, sample->labels, key) ?: "";
		uint32_t id = intern_add(&result->names, value, strlen(value));
		VEC_EXTEND(&result->costs, id + 1);
		struct cost *cost = &result->costs.items[id];
		cost->name = intern_data(&result->names, id);
		cost->total = cost->self += sample->weight;
	}
	running_time_group(&result->overview.time, key, NULL);
	VEC_FOREACH(cost, &result->costs)
		cost->running_ns = running_time_of(&result->overview.time, cost->name, NULL);
	return NULL;
}

static int compare_costs(const void *left, const void *right)
{
	const struct cost *a = left, *b = right;
	return COMPARE(b->self, a->self) ?: strcmp(a->name, b->name);
}

struct error *fleet_top(struct store *store, const struct query *query, struct fleet_result *ret)
{
	const char *by = ret->key = query->by ?: LABEL_SERVICE;
	struct error *err = fleet_select_overview(store, query, (const char *[2]){by}, ret);
	if (err || !ret->overview.total)
		return err;
	if (text_equals(by, BY_METHOD))
		err = rank_methods(store, query, ret);
	else
		err = rank_values(store, query, by, ret);
	VEC_SORT(&ret->costs, compare_costs);
	return err;
}

static bool has_value(const struct profile *profile, const struct sample *sample, const char *key,
		      const char *value)
{
	return text_equals(profile_label(profile, sample->labels, key) ?: "", value);
}

static void count_side(const struct breakdown *overview, const char *key, struct side *side)
{
	const struct profile *profile = overview->profile;
	CLEANUP(map_clear) struct map hosts = {0};
	VEC_FOREACH(sample, &profile->samples) {
		if (!has_value(profile, sample, key, side->name))
			continue;
		side->weight += sample->weight;
		map_insert(&hosts, (uintptr_t)profile_label(profile, sample->labels, LABEL_HOST));
	}
	side->hosts = hosts.count;
	side->running_ns = running_time_of(&overview->time, side->name, NULL);
	side->host_running_ns = running_time_on_hosts(&overview->time, side->name);
}

struct error *fleet_compare(struct store *store, const struct query *query, const char *before,
			    const char *after, struct fleet_result *ret)
{
	const char *key = ret->key = query->by;
	if (!key || !before || !after)
		return error_usage("a comparison takes a label and two of its values");
	struct error *err =
		fleet_select_overview(store, query, (const char *[2]){key, LABEL_HOST}, ret);
	if (err)
		return err;
	ret->before.name = intern_string(&ret->names, before);
	ret->after.name = intern_string(&ret->names, after);
	running_time_group(&ret->overview.time, key, NULL);
	count_side(&ret->overview, key, &ret->before);
	count_side(&ret->overview, key, &ret->after);
	return NULL;
}
