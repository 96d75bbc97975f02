#include "store/clickhouse/scope.h"

#include "base/alloc.h"
#include "base/text.h"
#include "profile/view/where.h"
#include "store/clickhouse/row_binary.h"
#include "store/clickhouse/schema.h"
#include "store/clickhouse/sql.h"

#include <inttypes.h>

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
};

static void read_value(void *context, struct reader *row)
{
	struct matches *matches = context;
	CLEANUP(free) char *value = row_get_string(row);
	if (!where_matches(matches->where, value))
		return;
	CLEANUP(free) char *literal = sql_quote(value);
	fprintf(matches->list, "%s%s", matches->count++ ? "," : "", literal);
}

static struct error *add_matches(struct scope *scope, struct client *node,
				 const struct store_query *query, const struct where *where)
{
	CLEANUP(free) char *value = label_value(where->key), *list = NULL;
	size_t size;
	struct matches matches = {where, open_memstream(&list, &size)};
	struct sql_select select = {query->deadline_ns, query->max_memory, read_value, &matches};
	struct error *err =
		sql_select(node, &select, "SELECT DISTINCT %s FROM %s.series%s WHERE %s AND %s",
			   value, scope->database, scope->suffix, scope->days, scope->event);
	fclose(matches.list);
	CLEANUP(free) char *condition = xasprintf("%s IN (%s)", value, list);
	append(&scope->labels, " AND ", matches.count ? condition : "id != id");
	return err ?: where_check(where);
}

static struct error *add_condition(struct scope *scope, struct client *node,
				   const struct store_query *query, const char *text)
{
	CLEANUP(where_destroy) struct where *where = NULL;
	struct error *err = where_parse(text, &where);
	if (err)
		return err;
	if (where->op == WHERE_MATCHES)
		return add_matches(scope, node, query, where);
	bool is_service = text_equals(where->key, LABEL_SERVICE);
	CLEANUP(free) char *value = is_service ? xstrdup("service") : label_value(where->key);
	CLEANUP(free)
	char *condition = comparison(value, where->op == WHERE_EQUAL ? "=" : "!=", where->value);
	append(is_service ? &scope->service : &scope->labels, " AND ", condition);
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

struct error *scope_init(struct scope *scope, const struct cluster *cluster, struct client *node,
			 const struct store_query *query)
{
	uint64_t last_ns = query->to_ns - 1;
	*scope = (struct scope){
		.database = cluster->database,
		.suffix = cluster->name ? DISTRIBUTED_SUFFIX : "",
		.days = xasprintf("day >= %s AND day <= %s",
				  sql_day(query->from_ns / NS_PER_DAY).text,
				  sql_day(last_ns / NS_PER_DAY).text),
		.service = xstrdup("1"),
		.event = query->event ? comparison("event", "=", query->event) : xstrdup("1"),
		.labels = xstrdup("1"),
		.group = group_of(query),
	};
	scope->times = xasprintf("%s AND start_ns >= %" PRIu64 " AND start_ns <= %" PRIu64,
				 scope->days, query->from_ns, last_ns);
	struct error *err = NULL;
	for (size_t i = 0; !err && i < query->where.count; i++)
		err = add_condition(scope, node, query, query->where.items[i]);
	return err;
}

void scope_clear(struct scope *scope)
{
	free(scope->days);
	free(scope->times);
	free(scope->service);
	free(scope->event);
	free(scope->labels);
	free(scope->group);
}
