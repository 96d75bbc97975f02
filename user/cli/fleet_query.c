#include "cli/fleet_query.h"

#include "base/alloc.h"
#include "base/escape.h"
#include "base/text.h"
#include "query/fleet.h"

#define DEFAULT_ROWS 20

static struct error *set(void *state, const char *name, const char *value)
{
	struct fleet_query *query = state;
	if (text_equals(name, "limit")) {
		struct error *err = count_parse(value, 1, UINT32_MAX, &query->limit);
		return err ? error_wrap(err, "bad --limit") : NULL;
	}
	if (fleet_query_is_asked(query))
		return error_usage("give only one of --top, --outliers and --compare");
	if (text_equals(name, "top"))
		query->top = value;
	else if (text_equals(name, "outliers"))
		query->outliers = true;
	else if (*value != '=' && strchr(value, '=') && strchr(strchr(value, '='), ','))
		query->compare = value;
	else
		return error_usage(
			"bad --compare: write LABEL=BEFORE,AFTER, such as version=1.4,1.5");
	return NULL;
}

const struct option_group fleet_query_options = {
	"Fleet questions",
	(const struct option_spec[]){
		{"top", 0, "LABEL",
		 "the costliest values of a label, such as service or host;\n"
		 "or, with `method`, the costliest methods"},
		{"outliers", 0, NULL, "the hosts that differ most from their peers in a service"},
		{"compare", 0, "LABEL=A,B",
		 "what changed from one value to another, as `smolder diff`"},
		{"limit", 0, "N", "rows of --top and --outliers (default 20)"},
		{0},
	},
	set,
};

bool fleet_query_is_asked(const struct fleet_query *query)
{
	return query->top || query->outliers || query->compare;
}

static const char *rate_unit(const struct event *event)
{
	static const char *const waits[] = {"wall", "offcpu", "lock", NULL};
	if (event->unit == UNIT_NANOSECONDS)
		return text_matches_any(event->name, waits) ? "threads" : "cores";
	return event->unit == UNIT_BYTES ? "bytes/s" : "events/s";
}

struct table {
	const struct fleet_answer *answer;
	const char *key;
	size_t limit;
};

static void write_title(const struct fleet_answer *answer, FILE *out)
{
	const struct breakdown *overview = &answer->overview;
	escape_terminal(out, overview->event->name);
	fprintf(out, ": %.3f %s on average over %s\n\n", fleet_rate(answer, overview->total, 0),
		rate_unit(overview->event),
		duration_format(overview->profile->end_ns - overview->profile->start_ns).text);
}

static void write_rest(size_t count, size_t limit, FILE *out)
{
	if (count > limit)
		fprintf(out, "and %zu more, which --limit lists\n", count - limit);
}

static struct error *write_top(const void *context, FILE *out)
{
	const struct table *table = context;
	const struct fleet_answer *answer = table->answer;
	bool methods = text_equals(table->key, BY_METHOD);
	write_title(answer, out);
	fprintf(out, "%7s %12s%s  %s\n", "share", rate_unit(answer->overview.event),
		methods ? " with callees" : "", table->key);
	for (size_t i = 0; i < MIN(answer->costs.count, table->limit); i++) {
		const struct cost *cost = &answer->costs.items[i];
		fprintf(out, "%6.1f%% %12.3f",
			100.0 * (double)cost->self / (double)answer->overview.total,
			fleet_rate(answer, cost->self, 0));
		if (methods)
			fprintf(out, " %12.3f", fleet_rate(answer, cost->total, 0));
		fputs("  ", out);
		escape_terminal(out, *cost->name ? cost->name : "(none)");
		fputc('\n', out);
	}
	write_rest(answer->costs.count, table->limit, out);
	return NULL;
}

static struct error *write_outliers(const void *context, FILE *out)
{
	const struct table *table = context;
	const struct fleet_answer *answer = table->answer;
	write_title(answer, out);
	fprintf(out, "%7s %12s %12s  %s (service): the method most in excess\n", "differs",
		rate_unit(answer->overview.event), "its peers", table->key);
	for (size_t i = 0; i < MIN(answer->outliers.count, table->limit); i++) {
		const struct outlier *row = &answer->outliers.items[i];
		CLEANUP(free)
		char *name = xasprintf("%s (%s)%s%s", row->name, row->service,
				       *row->method ? ": " : "", row->method);
		fprintf(out, "%6.1f%% %12.3f %12.3f  ", 100 * row->distance,
			fleet_rate(answer, row->weight, 0),
			fleet_rate(answer, row->peer_weight, 0));
		escape_terminal(out, name);
		if (*row->method)
			fprintf(out, ", %.1f%% against %.1f%%", 100 * row->share,
				100 * row->peer_share);
		fputc('\n', out);
	}
	write_rest(answer->outliers.count, table->limit, out);
	return NULL;
}

static struct error *tabulate(const struct fleet_query *query, struct store *store,
			      struct query question, const struct outputs *outputs)
{
	if (outputs->prepared.count > 1 ||
	    !text_equals(outputs->prepared.items->format->name, "text"))
		return error_hint(error_usage("--top and --outliers write one table, as text"),
				  "the API has them as JSON: /api/v1/top and /api/v1/outliers");
	question.by = query->top ?: question.by ?: LABEL_HOST;
	CLEANUP(fleet_answer_clear) struct fleet_answer answer = {0};
	struct error *err = (query->top ? fleet_top : fleet_outliers)(store, &question, &answer);
	if (err || !answer.overview.total)
		return err ?: query_explain_nothing(store, &question);
	if (query->outliers && !answer.outliers.count)
		return error_create("no service runs on more than one %s, so there are no peers",
				    question.by);
	if (query->top && !answer.costs.count)
		return error_hint(error_create("no stack is left to rank"),
				  "-I and -X match a whole frame name; '*' is the wildcard");
	if (query->top && answer.costs.count == 1 && !*answer.costs.items->name)
		return error_hint(error_create("no sample has the label '%s'", query->top),
				  "--labels lists them; `--top method` ranks methods");
	return output_write(outputs->prepared.items, query->top ? write_top : write_outliers,
			    &(struct table){&answer, question.by, query->limit ?: DEFAULT_ROWS});
}

struct comparison {
	struct fleet_answer costs;
	char *names[2]; // KEY=VALUE
	struct profile *profiles[2];
	struct diff *diff;
	struct view view;
	const struct format *format;
};

static void cleanup_comparison(struct comparison *comparison)
{
	fleet_answer_clear(&comparison->costs);
	diff_destroy(comparison->diff);
	for (size_t i = 0; i < 2; i++) {
		free(comparison->names[i]);
		profile_destroy(comparison->profiles[i]);
	}
}

static void write_side(const struct fleet_answer *costs, const char *name, const struct side *side,
		       FILE *out)
{
	double rate = fleet_rate(costs, side->weight, side->seconds);
	escape_terminal(out, name);
	fprintf(out, ": %.3f %s on %zu host%s, %.3f each\n", rate, rate_unit(costs->overview.event),
		side->hosts, side->hosts == 1 ? "" : "s", rate / (double)MAX(side->hosts, 1));
}

static struct error *write_comparison(const void *context, FILE *out)
{
	const struct comparison *comparison = context;
	const struct fleet_answer *costs = &comparison->costs;
	if (text_equals(comparison->format->name, "text") && costs->overview.event) {
		write_side(costs, comparison->names[0], &costs->before, out);
		write_side(costs, comparison->names[1], &costs->after, out);
		fputc('\n', out);
	}
	return comparison->format->write_diff(comparison->diff, &comparison->view, out);
}

static struct error *select_side(struct store *store, struct query question, const char *key,
				 const char *value, struct comparison *comparison, size_t side)
{
	comparison->names[side] = xasprintf("%s=%s", key, value);
	CLEANUP(free) char *condition = fleet_condition(key, value);
	CLEANUP(vec_free) struct string_vec where = {0};
	VEC_APPEND(&where, question.view.where.items, question.view.where.count);
	VEC_PUSH(&where, condition);
	question.view.where = where;
	struct error *err =
		query_answer(store, &question, &comparison->profiles[side], &comparison->view);
	return err ? error_wrap(err, "%s", comparison->names[side]) : NULL;
}

static struct error *compare(const char *text, struct store *store, struct query question,
			     const struct outputs *outputs)
{
	CLEANUP(free) char *copy = xstrdup(text);
	char *after = copy;
	const char *key = strsep(&after, "="), *before = strsep(&after, ",");
	CLEANUP(comparison) struct comparison comparison = {0};
	struct error *err = NULL;
	VEC_FOREACH(output, &outputs->prepared)
		err = err ?: format_check_diff(output->format);
	err = err ?: select_side(store, question, key, before, &comparison, 0);
	err = err ?: select_side(store, question, key, after, &comparison, 1);
	struct diff_options options = {.before_name = comparison.names[0],
				       .after_name = comparison.names[1]};
	question.by = key;
	err = err ?: fleet_compare(store, &question, before, after, &comparison.costs);
	err = err
		      ?: diff_create(comparison.profiles[0], comparison.profiles[1],
				     &comparison.view, &options, &comparison.diff);
	if (err)
		return err;
	output_warnings(comparison.diff->profile);
	VEC_FOREACH(output, &outputs->prepared) {
		comparison.format = output->format;
		err = err ?: output_write(output, write_comparison, &comparison);
	}
	return err;
}

struct error *fleet_query_run(const struct fleet_query *query, struct store *store,
			      const struct query *question, const struct outputs *outputs)
{
	if (query->compare)
		return compare(query->compare, store, *question, outputs);
	return tabulate(query, store, *question, outputs);
}
