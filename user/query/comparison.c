#include "query/comparison.h"

#include "base/alloc.h"

void comparison_clear(struct comparison *comparison)
{
	diff_destroy(comparison->diff);
	free(comparison->names[0]);
	free(comparison->names[1]);
	fleet_result_clear(&comparison->costs);
}

struct error *comparison_with_base(struct store *store, const struct query *query,
				   const struct view *base, bool absolute, struct comparison *ret)
{
	struct query later = *query;
	later.max_memory /= 2; // both sides are held at once
	later.wants_tables = later.wants_rates = false;
	struct query earlier = later;
	earlier.view.from = base->from ?: earlier.view.from;
	earlier.view.to = base->to ?: earlier.view.to;
	earlier.view.where = base->where.count ? base->where : earlier.view.where;

	CLEANUP(profile_destroy) struct profile *before = NULL;
	CLEANUP(profile_destroy) struct profile *after = NULL;
	struct error *err = query_profile(store, &earlier, &before, &ret->view);
	if (err)
		return error_wrap(err, "in the base");
	struct diff_options options = {
		.absolute = absolute, .before_name = "base", .after_name = "selection"};
	err = query_profile(store, &later, &after, &ret->view);
	return err ?: diff_create(TAKE(before), TAKE(after), &ret->view, &options, &ret->diff);
}

static struct error *select_value(struct store *store, struct query query, const char *key,
				  const char *value, struct profile **ret, struct view *ret_view)
{
	CLEANUP(free) char *condition = fleet_condition(key, value);
	CLEANUP(vec_free) struct string_vec where = {0};
	VEC_APPEND(&where, query.view.where.items, query.view.where.count);
	VEC_PUSH(&where, condition);
	query.view.where = where;
	query.max_memory /= 2;
	query.for_each_host = true;
	struct error *err = query_profile(store, &query, ret, ret_view);
	return err ? error_wrap(err, "%s=%s", key, value) : NULL;
}

struct error *comparison_of_values(struct store *store, const struct query *query, const char *key,
				   const char *before, const char *after, struct comparison *ret)
{
	ret->names[0] = xasprintf("%s=%s", key, before);
	ret->names[1] = xasprintf("%s=%s", key, after);
	struct diff_options options = {.before_name = ret->names[0], .after_name = ret->names[1]};
	struct query by_key = *query;
	by_key.by = key;

	CLEANUP(profile_destroy) struct profile *first = NULL;
	CLEANUP(profile_destroy) struct profile *second = NULL;
	struct error *err = select_value(store, *query, key, before, &first, &ret->view);
	err = err ?: select_value(store, *query, key, after, &second, &ret->view);
	err = err ?: fleet_compare(store, &by_key, before, after, &ret->costs);
	bool is_level = !err && event_is_level(second->events.items);
	CLEANUP(free) char *each_before = xasprintf("a host with %s", ret->names[0]);
	CLEANUP(free) char *each_after = xasprintf("a host with %s", ret->names[1]);
	if (is_level)
		options =
			(struct diff_options){.before_name = each_before, .after_name = each_after};
	return err ?: diff_create(TAKE(first), TAKE(second), &ret->view, &options, &ret->diff);
}
