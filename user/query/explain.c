#include "query/explain.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "profile/view/unknown_label.h"
#include "profile/view/where.h"
#include "query/kept.h"
#include "store/damage.h"

#include <errno.h>

struct time_text {
	char text[32];
};

static struct time_text format_time(uint64_t ns)
{
	struct time_text result;
	struct tm local;
	strftime(result.text, sizeof(result.text), "%F %T",
		 localtime_r(&(time_t){ns / NS_PER_S}, &local));
	return result;
}

static struct error *explain_no_windows(struct store *store)
{
	struct store_extent extent;
	struct error *err = store_extent(store, &extent);
	if (err)
		return err;
	if (!extent.end_ns)
		return error_hint(error_create("the store holds no window yet"),
				  "an agent writes a window at the end of each --window, by "
				  "default every 10 s");
	return error_hint(error_create("no window starts in that range"),
			  "the store spans %s to %s; an old window may be ten minutes long",
			  format_time(extent.start_ns).text, format_time(extent.end_ns).text);
}

static struct error *explain_no_samples(const struct query *query, const struct profile *overview)
{
	CLEANUP(free) char *names = xstrdup("");
	VEC_FOREACH(event, &overview->events) {
		CLEANUP(free) char *before = names;
		names = xasprintf("%s%s%s", before, *before ? ", " : "", event->name);
	}
	const struct event *event = query_pick_event(query, overview);
	if (!event)
		return error_hint(
			error_create("that range has no samples of '%s'", query_event_names(query)),
			"its events are: %s", names);
	if (query->view.slower_than)
		return error_hint(error_create("no '%s' sample of that selection belongs to a kept "
					       "request that was slower than %s",
					       event->name, query->view.slower_than),
				  "`smolder query -e wall` shows how long the requests took");
	if (query->view.where.count)
		return error_hint(error_create("no '%s' sample has those labels", event->name),
				  "`smolder query --labels` lists the labels and their values");
	return error_hint(error_create("no '%s' sample was taken in that range", event->name),
			  "try a longer range; the events of this range are: %s", names);
}

// If the store fails, this returns NULL too, because it only adds to a result or to another error.
static struct error *find_unknown_label(struct store *store, const struct query *query,
					const char *by)
{
	CLEANUP(profile_destroy) struct profile *labels = NULL;
	if ((!by && !query->view.where.count) ||
	    error_discard(query_overview(store, query, true, &labels)))
		return NULL;
	return unknown_label_explain(labels, &query->view.where, by);
}

// A condition such as KEY!=VALUE also selects samples if none has that label.
static bool may_name_unknown_label(struct store *store, const struct query *query,
				   const char *condition)
{
	CLEANUP(where_destroy) struct where *where = NULL;
	if (error_discard(where_parse(condition, &where)) || !where_matches(where, NULL))
		return false;
	struct store_query sums;
	struct time_range span;
	struct error *err = query_for_store(store, query, &sums, &span);
	sums.without_stacks = true;
	sums.labels = (struct string_vec){(const char *[]){where->key}, 1};
	CLEANUP(profile_destroy) struct profile *selected = NULL;
	return !error_discard(err ?: store_query(store, &sums, &selected)) &&
	       !query_result_has_label(selected, where->key);
}

char *explain_warn_of_labels(struct store *store, const struct query *query, const char *by,
			     const struct profile *result)
{
	bool is_doubtful = !result->samples.count || (by && !query_result_has_label(result, by));
	VEC_FOREACH(condition, &query->view.where)
		is_doubtful = is_doubtful || may_name_unknown_label(store, query, *condition);
	CLEANUP(error_destroy)
	struct error *unknown = is_doubtful ? find_unknown_label(store, query, by) : NULL;
	if (!unknown)
		return NULL;
	char *warning =
		xasprintf("%s; %s", unknown->message, unknown->hint ?: "check its spelling");
	if (query->warnings)
		intern_string(query->warnings, warning);
	return warning;
}

struct error *explain_damage(const struct profile *result, struct error *err)
{
	const char *first = result->warnings.count ? result->warnings.items[0] : "";
	if (!damage_is_warning(first) || damage_is_warning(err->message))
		return err;
	return error_wrap(err, "%s; apart from that", first);
}

static struct error *explain_missing_id(struct store *store, const struct query *query,
					const struct profile *overview)
{
	const char *condition = kept_find_id_condition(query);
	const struct event *event = query_pick_event(query, overview);
	struct store_query rows;
	struct time_range span;
	if (!condition || !event || error_discard(query_for_store(store, query, &rows, &span)))
		return NULL;
	rows.without_stacks = true;
	rows.details = 1U << DETAIL_REQUESTS;
	CLEANUP(profile_destroy) struct profile *found = NULL;
	if (error_discard(store_query(store, &rows, &found)))
		return NULL;
	if (found->requests.count || found->samples.count)
		return error_hint(error_create("the request with %s was kept, but no '%s' sample "
					       "of it is selected",
					       condition, event->name),
				  "`-e wall -o text` shows what is known of it");
	return error_hint(error_create("no request with %s was kept in that selection", condition),
			  "an agent with --requests keeps only the slowest requests of each window "
			  "and a few typical ones; `smolder query -e wall` lists the slowest");
}

struct error *explain_empty(struct store *store, const struct query *query)
{
	CLEANUP(profile_destroy) struct profile *overview = NULL;
	struct error *err = query_overview(store, query, false, &overview);
	if (err)
		return err;
	if (overview->end_ns)
		err = explain_missing_id(store, query, overview) ?: find_unknown_label(store, query, NULL) ?: explain_no_samples(query, overview);
	else
		err = explain_no_windows(store);
	err->errnum = ENODATA;
	return explain_damage(overview, err);
}

static struct error *explain_missing_label(struct store *store, const struct query *query,
					   const char *key)
{
	return find_unknown_label(store, query, key)
		       ?: error_hint(error_create("no selected sample has the label '%s'", key),
				     "--labels lists the labels that the selected samples have");
}

struct error *explain_empty_labels(struct store *store, const struct query *query,
				   const struct breakdown *labels)
{
	if (!labels->shares.count)
		return explain_empty(store, query);
	VEC_FOREACH(share, &labels->shares)
		if (!query->by || text_equals(share->key, query->by))
			return NULL;
	return explain_missing_label(store, query, query->by);
}

struct error *explain_empty_top(struct store *store, const struct query *query,
				const struct fleet_result *top)
{
	if (!top->overview.total)
		return explain_empty(store, query);
	if (!top->costs.count)
		return error_hint(error_create("no stack is left to rank"),
				  "-I and -X match a whole frame name; '*' is the wildcard");
	if (top->costs.count == 1 && !*top->costs.items->name)
		return explain_missing_label(store, query, top->key);
	return NULL;
}

struct error *explain_empty_outliers(struct store *store, const struct query *query,
				     const struct fleet_result *outliers)
{
	if (!outliers->overview.total)
		return explain_empty(store, query);
	if (!outliers->outliers.count)
		return find_unknown_label(store, query, outliers->key)
			       ?: error_create("no service runs on more than one %s, so there are "
					       "no peers",
					       outliers->key);
	return NULL;
}
