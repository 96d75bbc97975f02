#include "query/kept.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/model/copy.h"
#include "profile/view/slower_than.h"
#include "store/details.h"

#define OF_REQUESTS (1U << DETAIL_CONTEXTS | 1U << DETAIL_REQUESTS | 1U << DETAIL_ENDPOINTS)
// No window is longer, whether it is an agent's or a roll-up.
#define LONGEST_WINDOW_NS (600 * NS_PER_S)

// Returns NULL for a malformed condition, which the store reports later.
static struct where *parse(const char *condition)
{
	struct where *where = NULL;
	error_discard(where_parse(condition, &where));
	return where;
}

const char *kept_find_id_condition(const struct query *query)
{
	VEC_FOREACH(condition, &query->view.where) {
		CLEANUP(where_destroy) struct where *where = parse(*condition);
		if (where && label_is_id(where->key) && !where_matches(where, NULL))
			return *condition;
	}
	return NULL;
}

// Finds a condition such as peer=HOST:PORT, which selects some samples of each request but leaves
// out no request.
static const char *find_partial_condition(const struct query *query)
{
	VEC_FOREACH(condition, &query->view.where) {
		CLEANUP(where_destroy) struct where *where = parse(*condition);
		if (where && !detail_has_label(DETAIL_REQUESTS, where->key))
			return *condition;
	}
	return NULL;
}

unsigned kept_choose_details(const struct query *query, const char *events)
{
	unsigned details = query->view.slower_than ? OF_REQUESTS : 0;
	if (!query->wants_tables)
		return details;
	bool wants_requests = query->wants_all_labels;
	CLEANUP(free) char *list = xstrdup(events);
	for (char *rest = list, *name; (name = strsep(&rest, ","));) {
		struct event event = event_from_descriptor(event_descriptor_named(name));
		wants_requests |= event_has(&event, TRAIT_ALL_TIME);
		// With a root frame for each value of a label, no sample's stack would match the
		// stack of a distribution.
		if (event_holds_waits(&event))
			details |= 1U << DETAIL_PAUSES |
				   (query->by || query->skips_waits ? 0 : 1U << DETAIL_WAITS);
	}
	if (wants_requests)
		details |= find_partial_condition(query) ? 1U << DETAIL_CONTEXTS : OF_REQUESTS;
	return details;
}

static bool needs_context(const struct profile *profile, const char *condition)
{
	CLEANUP(where_destroy) struct where *where = parse(condition);
	if (!where || where_matches(where, NULL) || !label_may_be_context(where->key))
		return false;
	VEC_FOREACH(sample, &profile->samples)
		if (profile_label(profile, sample->context, where->key))
			return true;
	return label_is_id(where->key);
}

static void narrow_to_requests(const struct profile *profile, struct store_query *rows)
{
	uint64_t from_ns = UINT64_MAX, to_ns = 0;
	VEC_FOREACH(request, &profile->requests) {
		from_ns = MIN(from_ns, request->start_ns);
		to_ns = MAX(to_ns, request->start_ns + request->duration_ns + 1);
	}
	rows->from_ns = MAX(rows->from_ns, from_ns - MIN(from_ns, LONGEST_WINDOW_NS));
	rows->to_ns = MIN(rows->to_ns ?: UINT64_MAX, to_ns);
}

static void add_requests_of_samples(struct copier *copier)
{
	struct profile *to = copier->to;
	CLEANUP(intern_clear) struct intern ids = {0};
	VEC_FOREACH(sample, &to->samples)
		intern_string(&ids, profile_label(to, sample->context, LABEL_REQUEST) ?: "");
	VEC_FOREACH(request, &copier->from->requests) {
		const char *id = profile_label(copier->from, request->context, LABEL_REQUEST);
		if (id && intern_find(&ids, id, strlen(id), &(uint32_t){0}))
			copier_request(copier, request);
	}
}

static bool has_same_label(const struct copier *copier, uint32_t from, uint32_t to, const char *key)
{
	return text_equals(profile_label(copier->from, from, key) ?: "",
			   profile_label(copier->to, to, key) ?: "");
}

static int compare_starts(const void *left, const void *right)
{
	return COMPARE(((const struct request *)left)->start_ns,
		       ((const struct request *)right)->start_ns);
}

static void add_pauses_of_requests(struct copier *copier)
{
	struct profile *to = copier->to;
	VEC_SORT(&to->requests, compare_starts);
	uint64_t longest_ns = 0;
	VEC_FOREACH(request, &to->requests)
		longest_ns = MAX(longest_ns, request->duration_ns);
	to->pauses.count = 0;
	VEC_FOREACH(pause, &copier->from->pauses) {
		uint64_t end_ns = pause->start_ns + pause->duration_ns;
		for (size_t i = VEC_COUNT_UP_TO(&to->requests, start_ns, end_ns);
		     i-- && to->requests.items[i].start_ns + longest_ns > pause->start_ns;) {
			const struct request *request = &to->requests.items[i];
			if (request->start_ns + request->duration_ns > pause->start_ns &&
			    has_same_label(copier, pause->labels, request->labels, LABEL_PID) &&
			    has_same_label(copier, pause->labels, request->labels, LABEL_HOST)) {
				copier_pause(copier, pause);
				break;
			}
		}
	}
}

static struct error *add_missing_rows(struct store *store, const struct store_query *sums,
				      struct profile *profile)
{
	CLEANUP(vec_free) struct string_vec others = {0};
	VEC_FOREACH(condition, &sums->where)
		if (!needs_context(profile, *condition))
			VEC_PUSH(&others, *condition);
	bool has_requests = profile->requests.count;
	if (others.count == sums->where.count || (!has_requests && !profile->samples.count))
		return NULL;
	struct store_query rows = *sums;
	rows.where = others;
	rows.event = ""; // no samples
	rows.details = (sums->details & 1U << DETAIL_PAUSES) | !has_requests << DETAIL_REQUESTS;
	if (has_requests)
		narrow_to_requests(profile, &rows);
	CLEANUP(profile_destroy) struct profile *found = NULL;
	struct error *err = store_query(store, &rows, &found);
	if (err)
		return err;
	CLEANUP(copier_clear) struct copier copier = {.to = profile, .from = found};
	add_requests_of_samples(&copier);
	add_pauses_of_requests(&copier);
	if (profile->requests.count > 1)
		profile_set_property(profile, PROPERTY_ONLY_LISTED_REQUESTS, "true");
	return NULL;
}

// Takes ownership of the text.
static void warn(const struct query *query, struct profile *profile, char *text)
{
	profile_warn(profile, "%s", text);
	if (query->warnings)
		intern_string(query->warnings, text);
	free(text);
}

static void warn_of_unkept_requests(const struct query *query, struct profile *profile)
{
	struct slower_than rule;
	if (error_discard(slower_than_parse(query->view.slower_than, &rule)))
		return;
	CLEANUP(endpoint_table_destroy)
	struct endpoint_table *table = endpoint_table_create(profile);
	uint64_t slow = 0, kept = 0;
	VEC_FOREACH(group, &table->groups) {
		uint64_t limit_ns = slower_than_limit_ns(&rule, group);
		slow += endpoint_group_count_above(group, limit_ns);
		VEC_FOREACH(request, &group->listed)
			kept += (*request)->duration_ns > limit_ns;
	}
	if (kept < slow)
		warn(query, profile,
		     xasprintf("about %s requests were slower than %s, and these are the samples "
			       "of only the %s that were kept whole",
			       count_format(slow).text, query->view.slower_than,
			       count_format(kept).text));
}

struct error *kept_complete(struct store *store, const struct query *query,
			    const struct store_query *sums, struct profile *profile)
{
	// A store is not meant to list every request, so those that it only counts are no loss.
	profile_drop_loss(profile, LOSS_REQUESTS);
	if (!(sums->details & 1U << DETAIL_REQUESTS))
		return NULL;
	if (profile->requests.count == REQUEST_LIMIT)
		warn(query, profile,
		     xasprintf(
			     "only %s of the kept requests were read; ask for a shorter range, or "
			     "select by a label",
			     count_format(REQUEST_LIMIT).text));
	struct error *err = add_missing_rows(store, sums, profile);
	if (err || !query->view.slower_than)
		return err;
	warn_of_unkept_requests(query, profile);
	const char *partial = find_partial_condition(query);
	if (partial && query->wants_tables)
		warn(query, profile,
		     xasprintf("%s leaves out samples but no requests, so more of each request's "
			       "time is unexplained",
			       partial));
	return NULL;
}

// A store does the same for a query that does not ask for contexts.
static void turn_contexts_into_labels(struct profile *profile, const struct string_vec *keys)
{
	VEC_FOREACH(sample, &profile->samples) {
		VEC_FOREACH(key, keys) {
			const char *value = profile_label(profile, sample->context, *key);
			if (value)
				sample->labels =
					profile_set_label(profile, sample->labels, *key, value);
		}
		sample->context = 0;
	}
}

struct error *kept_read_slow(struct store *store, const struct query *query,
			     const struct store_query *sums, struct profile **ret)
{
	CLEANUP(vec_free) struct string_vec labels = {0};
	const char *of_an_endpoint[] = {LABEL_SERVICE, LABEL_PROCESS, LABEL_ENDPOINT};
	VEC_APPEND(&labels, of_an_endpoint, ARRAY_SIZE(of_an_endpoint));
	VEC_APPEND(&labels, sums->labels.items, sums->labels.count);
	struct store_query detailed = *sums;
	detailed.labels = labels;
	detailed.details = OF_REQUESTS;
	CLEANUP(profile_destroy) struct profile *all = NULL;
	struct view slow = {.slower_than = query->view.slower_than, .merge_processes = true};
	struct error *err = query_read(store, query, &detailed, &all);
	err = err ?: kept_complete(store, query, &detailed, all) ?: view_apply(&slow, all, ret);
	if (!err)
		turn_contexts_into_labels(*ret, &sums->labels);
	return err;
}
