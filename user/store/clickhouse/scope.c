#include "store/clickhouse/scope.h"

#include "base/alloc.h"
#include "base/text.h"
#include "profile/view/where.h"
#include "store/backend.h"
#include "store/clickhouse/row_binary.h"
#include "store/clickhouse/sources.h"

// Adds `more` to `*text`, after the separator.
static void append(char **text, const char *separator, const char *more)
{
	CLEANUP(free) char *before = *text;
	*text = xasprintf("%s%s%s", before, separator, more);
}

static char *label_value(const char *key)
{
	CLEANUP(free) char *literal = sql_quote(key);
	return xasprintf("label_values[indexOf(label_keys, %s)]", literal);
}

static char *comparison(const char *expression, const char *relation, const char *value)
{
	CLEANUP(free) char *literal = sql_quote(value);
	return xasprintf("%s %s %s", expression, relation, literal);
}

struct matches {
	const struct where *where;
	FILE *list;
	size_t count;
	struct intern seen;
};

static void read_value(void *context, struct reader *row)
{
	struct matches *matches = context;
	CLEANUP(free) char *value = row_get_string(row);
	size_t seen = intern_count(&matches->seen);
	intern_string(&matches->seen, value);
	if (intern_count(&matches->seen) == seen || !where_matches(matches->where, value))
		return;
	CLEANUP(free) char *literal = sql_quote(value);
	fprintf(matches->list, "%s%s", matches->count++ ? "," : "", literal);
}

static struct error *add_matches(struct scope *scope, const struct where *where)
{
	CLEANUP(free) char *value = label_value(where->key), *list = NULL;
	size_t size;
	struct matches matches = {where, open_memstream(&list, &size)};
	SCOPE_FOREACH(shard, scope)
	shard_ask(shard, "SELECT DISTINCT %s FROM %s", value, shard->sources[SOURCE_SERIES]);
	struct error *err = readers_read(&scope->readers, read_value, &matches);
	fclose(matches.list);
	intern_clear(&matches.seen);
	CLEANUP(free) char *condition = xasprintf("%s IN (%s)", value, list);
	append(&scope->labels, " AND ", matches.count ? condition : "id != id");
	return err ?: where_check(where);
}

static void add_comparison(struct scope *scope, const struct where *where)
{
	bool is_service = text_equals(where->key, LABEL_SERVICE);
	CLEANUP(free) char *value = is_service ? xstrdup("service") : label_value(where->key);
	CLEANUP(free)
	char *condition = comparison(value, where->op == WHERE_EQUAL ? "=" : "!=", where->value);
	append(is_service ? &scope->service : &scope->labels, " AND ", condition);
}

// This runs twice. The comparisons come first, because the plan uses them, and the regular
// expressions need the plan.
static struct error *add_conditions(struct scope *scope, bool patterns)
{
	VEC_FOREACH(text, &scope->query->where) {
		CLEANUP(where_destroy) struct where *where = NULL;
		struct error *err = where_parse(*text, &where);
		if (!err && patterns && where->op == WHERE_MATCHES)
			err = add_matches(scope, where);
		if (err)
			return err;
		scope->needs_instances |= text_matches_any(where->key, schema_instance_labels);
		if (!patterns && where->op != WHERE_MATCHES)
			add_comparison(scope, where);
	}
	return NULL;
}

static char *group_of(const struct store_query *query)
{
	if (query->all_labels)
		return xstrdup("id");
	CLEANUP(free) char *parts = xstrdup("event");
	VEC_FOREACH(key, &query->labels) {
		CLEANUP(free) char *value = label_value(*key);
		append(&parts, ", ", value);
	}
	return xasprintf("cityHash64(%s)", parts);
}

static uint64_t end_of(const struct store_query *query)
{
	return query->to_ns ?: UINT64_MAX;
}

// A roll-up knows only when each process began and ended. That is too coarse for spans that do not
// tell processes apart, so those read single windows.
static uint64_t step_of(const struct store_query *query)
{
	return query->spans && !store_query_keeps_label(query, LABEL_PID) ? RESOLUTION_EXACT
									  : query->resolution_ns;
}

static void plan_shard(const struct scope *scope, struct shard_reader *shard)
{
	const struct store_query *query = scope->query;
	plan_clear(&shard->plan);
	plan_make(&shard->plan, &shard->ledger, query->from_ns, end_of(query), step_of(query));
	sources_write(scope, shard);
}

struct error *scope_plan(struct scope *scope)
{
	const struct store_query *query = scope->query;
	CLEANUP(free)
	char *days = xasprintf("day >= %s AND day <= %s", sql_day(query->from_ns / NS_PER_DAY).text,
			       sql_day((end_of(query) - 1) / NS_PER_DAY).text);
	SCOPE_FOREACH(shard, scope)
	if (shard_has(shard, TABLE_ROLL_UPS))
		shard->query = ledger_query(scope->database, days);
	struct error *err = readers_fetch(&scope->readers);
	SCOPE_FOREACH(shard, scope)
	{
		CLEANUP(vec_free) struct u64_vec numbers = {0};
		shard_numbers(shard, &numbers);
		ledger_clear(&shard->ledger);
		ledger_fill(&shard->ledger, &numbers);
		plan_shard(scope, shard);
	}
	return err;
}

void scope_avoid_roll_ups(const struct scope *scope, struct shard_reader *shard,
			  const struct u64_vec *times_ns)
{
	VEC_FOREACH(time_ns, times_ns) {
		if (*time_ns < shard->ledger.horizons_ns[TIER_WINDOWS])
			continue;
		for (enum tier tier = TIER_TEN_MINUTES; tier < TIER_COUNT; tier++) {
			struct bucket_vec buckets =
				ledger_slice(&shard->ledger, tier, *time_ns, *time_ns + 1);
			VEC_FOREACH(bucket, &buckets)
				bucket->is_current = false;
		}
	}
	plan_shard(scope, shard);
}

struct error *scope_init(struct scope *scope, const struct cluster *cluster,
			 const struct store_query *query)
{
	*scope = (struct scope){
		.database = cluster->database,
		.service = xstrdup("1"),
		.event = query->event ? comparison("event", "=", query->event) : xstrdup("1"),
		.labels = xstrdup("1"),
		.group = group_of(query),
		.readers = {.deadline_ns = query->deadline_ns, .max_bytes = query->max_memory},
		.query = query,
		.needs_instances = query->without_stacks || query->spans,
	};
	for (const char *const *key = schema_instance_labels; *key; key++)
		scope->needs_instances |= store_query_keeps_label(query, *key);
	struct error *err = add_conditions(scope, false) ?: readers_open(&scope->readers, cluster);
	return err ?: scope_plan(scope) ?: add_conditions(scope, true);
}

char *scope_kept_windows(const struct scope *scope, const struct shard_reader *shard)
{
	CLEANUP(plan_clear) struct plan plan = {0};
	uint64_t from_ns = MAX(scope->query->from_ns, shard->ledger.horizons_ns[TIER_WINDOWS]);
	plan_add(&plan, (struct piece){TIER_WINDOWS, from_ns, end_of(scope->query)});
	return plan_condition(&plan, PLAN_WINDOWS, BY_TIME);
}

static void warn_of_shard(const struct scope *scope, const struct shard_reader *shard,
			  struct profile *result)
{
	const struct replica_link *link = &shard->link;
	if (link->may_be_behind)
		profile_warn(result, STORE_CAVEAT "may lack windows of shard %zu: %s %s",
			     link->set->number, link->chosen->server.url.host,
			     link->state.is_cut_off
				     ? "cannot reach Keeper to learn of new ones"
				     : "has not yet copied all rows from another replica");
	const uint64_t *horizons_ns = shard->ledger.horizons_ns;
	enum tier tier = shard->plan.rounded_to;
	if (tier != TIER_WINDOWS)
		profile_warn(result,
			     STORE_CAVEAT "has its times rounded: before %s, the store keeps only "
					  "whole %s (UTC)",
			     damage_format_time(horizons_ns[tier - 1]).text,
			     schema_tiers[tier].name);
	const unsigned listed = 1U << DETAIL_CONTEXTS | 1U << DETAIL_REQUESTS | 1U << DETAIL_PAUSES;
	if (scope->query->details & listed && shard->plan.pieces.count &&
	    shard->plan.pieces.items[0].from_ns < horizons_ns[TIER_WINDOWS])
		profile_warn(result,
			     STORE_CAVEAT "has no single requests or pauses from before %s, "
					  "because they are past --window-retention",
			     damage_format_time(horizons_ns[TIER_WINDOWS]).text);
}

void scope_warn(const struct scope *scope, struct profile *result)
{
	// Callers show only the first few warnings, so these go before the windows' own.
	CLEANUP(vec_free) struct string_vec others = {0};
	VEC_APPEND(&others, result->warnings.items, result->warnings.count);
	result->warnings.count = 0;
	SCOPE_FOREACH(shard, scope)
	warn_of_shard(scope, shard, result);
	VEC_APPEND(&result->warnings, others.items, others.count);
}

void scope_clear(struct scope *scope)
{
	free(scope->service);
	free(scope->event);
	free(scope->labels);
	free(scope->group);
	readers_clear(&scope->readers);
}
