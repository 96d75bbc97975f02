#include "cli/fleet_query.h"

#include "base/alloc.h"
#include "base/escape.h"
#include "base/text.h"
#include "query/comparison.h"
#include "query/explain.h"

#define DEFAULT_ROWS 20

static struct error *refuse_second(const struct fleet_query *fleet)
{
	return fleet_query_is_asked(fleet)
		       ? error_usage("give only one of --top, --outliers and --compare")
		       : NULL;
}

static struct error *parse_top(void *state, const char *label)
{
	struct fleet_query *fleet = state;
	struct error *err = refuse_second(fleet);
	fleet->top = label;
	return err;
}

static struct error *parse_outliers(void *state, UNUSED const char *value)
{
	struct fleet_query *fleet = state;
	struct error *err = refuse_second(fleet);
	fleet->outliers = true;
	return err;
}

static struct error *parse_compare(void *state, const char *value)
{
	struct fleet_query *fleet = state;
	struct error *err = refuse_second(fleet);
	const char *equals = strchr(value, '=');
	if (!err && (!equals || equals == value || !strchr(equals, ',')))
		err = error_usage(
			"bad --compare: write LABEL=BEFORE,AFTER, such as version=1.4,1.5");
	fleet->compare = value;
	return err;
}

static struct error *parse_charge(void *state, const char *value)
{
	struct fleet_query *fleet = state;
	return charge_parse(value, &fleet->charge);
}

const struct option_group fleet_query_options = {
	"Fleet questions",
	(const struct option_spec[]){
		{"top", 0, "LABEL",
		 "rank the values of a label, such as service or host, by\n"
		 "their cost; `--top method` ranks methods",
		 .parse = parse_top},
		{"outliers", 0, NULL,
		 "list the hosts that differ most from the other hosts of\n"
		 "their service",
		 .parse = parse_outliers},
		{"compare", 0, "LABEL=A,B",
		 "show what changed from one value of a label to another, as\n"
		 "`smolder diff` does",
		 .parse = parse_compare},
		{"charge", 0, "application|leaf",
		 "count each sample for the application's method that is\n"
		 "nearest to the leaf (the default of --outliers), or for the\n"
		 "leaf itself (the default of --top method)",
		 .parse = parse_charge, .choices = WORDS("application", "leaf")},
		{"limit", 0, "N", "the most rows that --top and --outliers print (default 20)",
		 FILLS_COUNT(struct fleet_query, limit), .min = 1, .max = UINT32_MAX},
		{0},
	},
};

bool fleet_query_is_asked(const struct fleet_query *fleet)
{
	return fleet->top || fleet->outliers || fleet->compare;
}

void print_query_warnings(const struct query *query)
{
	for (uint32_t id = 0; id < intern_count(query->warnings); id++) {
		CLEANUP(error_destroy)
		struct error *warning =
			error_create("%s", (const char *)intern_data(query->warnings, id));
		output_warning(warning);
	}
}

struct table {
	const struct fleet_result *result;
	size_t limit;
};

// "1.250 cores", or for a level "512 MiB".
static void write_rate(const struct breakdown *overview, uint64_t weight, uint64_t running_ns,
		       FILE *out)
{
	fputs(breakdown_format_rate(overview, breakdown_rate(overview, weight, running_ns)).text,
	      out);
	if (!breakdown_is_of_level(overview))
		fprintf(out, " %s", breakdown_rate_unit(overview));
}

static void write_cell(const struct breakdown *overview, double rate, FILE *out)
{
	fprintf(out, " %12s", breakdown_format_rate(overview, rate).text);
}

static void write_title(const struct fleet_result *result, FILE *out)
{
	const struct breakdown *overview = &result->overview;
	escape_terminal(out, overview->event->name);
	fputs(": ", out);
	write_rate(overview, overview->total, overview->running_ns, out);
	fprintf(out, " on average over %s\n\n", duration_format(overview->running_ns).text);
}

static void write_rest(size_t count, size_t limit, FILE *out)
{
	if (count > limit)
		fprintf(out, "and %zu more, which --limit lists\n", count - limit);
}

static struct error *write_top(const void *context, FILE *out)
{
	const struct table *table = context;
	const struct fleet_result *result = table->result;
	const struct breakdown *overview = &result->overview;
	bool is_level = breakdown_is_of_level(overview);
	bool methods = text_equals(result->key, BY_METHOD);
	write_title(result, out);
	fprintf(out, "%7s %12s%s  %s\n", "share", breakdown_rate_unit(&result->overview),
		!methods   ? ""
		: is_level ? "   with parts"
			   : " with callees",
		methods && is_level ? "name" : result->key);
	bool ran_in_part = false;
	for (size_t i = 0; i < MIN(result->costs.count, table->limit); i++) {
		const struct cost *cost = &result->costs.items[i];
		ran_in_part |= cost->running_ns < result->overview.running_ns / 100 * 99;
		fprintf(out, "%6.1f%%", 100.0 * (double)cost->self / (double)overview->total);
		write_cell(overview, breakdown_rate(overview, cost->self, cost->running_ns), out);
		if (methods)
			write_cell(overview,
				   breakdown_rate(overview, cost->total, cost->running_ns), out);
		fputs("  ", out);
		escape_terminal(out, *cost->name ? cost->name : "(none)");
		if (cost->java_caller) {
			fputs("  ", out);
			escape_terminal(out, cost->java_caller);
		}
		fputc('\n', out);
	}
	write_rest(result->costs.count, table->limit, out);
	if (ran_in_part)
		fprintf(out,
			"\n"
			"Some rows ran for only a part of that time. Each %s covers the time for "
			"which its row ran.\n",
			is_level ? "average" : "rate");
	return NULL;
}

static struct error *write_outliers(const void *context, FILE *out)
{
	const struct table *table = context;
	const struct fleet_result *result = table->result;
	write_title(result, out);
	fprintf(out, "%7s %12s %12s  %s (service): the %s most in excess\n", "differs",
		breakdown_rate_unit(&result->overview), "its peers", result->key,
		breakdown_is_of_level(&result->overview) ? "part" : "method");
	for (size_t i = 0; i < MIN(result->outliers.count, table->limit); i++) {
		const struct outlier *row = &result->outliers.items[i];
		CLEANUP(free)
		char *name = xasprintf("%s (%s)%s%s", row->name, row->service,
				       *row->method ? ": " : "", row->method);
		fprintf(out, "%6.1f%%", 100 * row->distance);
		write_cell(&result->overview, row->rate, out);
		write_cell(&result->overview, row->peer_rate, out);
		fputs("  ", out);
		escape_terminal(out, name);
		if (*row->method)
			fprintf(out, ", %.1f%% against %.1f%%", 100 * row->share,
				100 * row->peer_share);
		fputc('\n', out);
	}
	write_rest(result->outliers.count, table->limit, out);
	return NULL;
}

static struct error *tabulate(const struct fleet_query *fleet, struct store *store,
			      struct query query, const struct outputs *outputs)
{
	if (outputs->prepared.count > 1 ||
	    !text_equals(outputs->prepared.items->format->name, "text"))
		return error_hint(error_usage("--top and --outliers write one table, as text"),
				  "the API has them as JSON: /api/v1/top and /api/v1/outliers");
	query.by = fleet->top ?: query.by;
	query.charge = fleet->charge;
	CLEANUP(fleet_result_clear) struct fleet_result result = {0};
	struct error *err = (fleet->top ? fleet_top : fleet_outliers)(store, &query, &result);
	err = err
		      ?: (fleet->top ? explain_empty_top : explain_empty_outliers)(store, &query,
										   &result);
	if (err)
		return err;
	print_query_warnings(&query);
	return output_write(outputs->prepared.items, fleet->top ? write_top : write_outliers,
			    &(struct table){&result, fleet->limit ?: DEFAULT_ROWS});
}

static void write_side(const struct breakdown *overview, const char *name, const struct side *side,
		       FILE *out)
{
	escape_terminal(out, name);
	fputs(": ", out);
	write_rate(overview, side->weight, side->running_ns, out);
	double on_a_host = breakdown_rate(overview, side->weight, side->host_running_ns);
	fprintf(out, " on %zu host%s, %s each\n", side->hosts, side->hosts == 1 ? "" : "s",
		breakdown_format_rate(overview, on_a_host).text);
}

struct comparison_output {
	const struct comparison *comparison;
	const struct format *format;
};

static struct error *write_comparison(const void *context, FILE *out)
{
	const struct comparison_output *output = context;
	const struct comparison *comparison = output->comparison;
	const struct fleet_result *costs = &comparison->costs;
	if (text_equals(output->format->name, "text") && costs->overview.event) {
		write_side(&costs->overview, comparison->names[0], &costs->before, out);
		write_side(&costs->overview, comparison->names[1], &costs->after, out);
		fputc('\n', out);
	}
	return output->format->write_diff(comparison->diff, &comparison->view, out);
}

static struct error *compare(const char *text, struct store *store, const struct query *query,
			     const struct outputs *outputs)
{
	CLEANUP(free) char *copy = xstrdup(text);
	char *after = copy;
	const char *key = strsep(&after, "="), *before = strsep(&after, ",");
	CLEANUP(comparison_clear) struct comparison comparison = {0};
	struct error *err = NULL;
	VEC_FOREACH(output, &outputs->prepared)
		err = err ?: format_check_diff(output->format);
	err = err ?: comparison_of_values(store, query, key, before, after, &comparison);
	if (err)
		return err;
	output_warnings(comparison.diff->profile);
	VEC_FOREACH(output, &outputs->prepared)
		err = err
			      ?: output_write(
					 output, write_comparison,
					 &(struct comparison_output){&comparison, output->format});
	return err;
}

struct error *fleet_query_run(const struct fleet_query *fleet, struct store *store,
			      const struct query *query, const struct outputs *outputs)
{
	if (fleet->compare)
		return compare(fleet->compare, store, query, outputs);
	return tabulate(fleet, store, *query, outputs);
}
