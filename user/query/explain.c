#include "query/explain.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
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
				  "an agent writes one at the end of each --window");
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
	if (query->view.where.count)
		return error_hint(error_create("no '%s' sample has those labels", event->name),
				  "`smolder query --labels` lists the labels and their values");
	return error_hint(error_create("no '%s' sample was taken in that range", event->name),
			  "try a longer one; its events are: %s", names);
}

struct error *explain_empty(struct store *store, const struct query *query)
{
	CLEANUP(profile_destroy) struct profile *overview = NULL;
	struct error *err = query_overview(store, query, &overview);
	if (err)
		return err;
	err = overview->end_ns ? explain_no_samples(query, overview) : explain_no_windows(store);
	if (overview->warnings.count && damage_is_warning(overview->warnings.items[0]))
		err = error_wrap(err, "%s; apart from that", overview->warnings.items[0]);
	err->errnum = ENODATA;
	return err;
}

struct error *explain_empty_labels(struct store *store, const struct query *query,
				   const struct breakdown *labels)
{
	if (!labels->shares.count)
		return explain_empty(store, query);
	bool is_known = !query->by;
	VEC_FOREACH(share, &labels->shares)
		is_known = is_known || text_equals(share->key, query->by);
	if (is_known)
		return NULL;
	return error_hint(error_create("no sample has the label '%s'", query->by),
			  "without --by, --labels lists them all");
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
		return error_hint(error_create("no sample has the label '%s'", top->key),
				  "--labels lists them; `--top method` ranks methods");
	return NULL;
}

struct error *explain_empty_outliers(struct store *store, const struct query *query,
				     const struct fleet_result *outliers)
{
	if (!outliers->overview.total)
		return explain_empty(store, query);
	if (!outliers->outliers.count)
		return error_create("no service runs on more than one %s, so there are no peers",
				    outliers->key);
	return NULL;
}
