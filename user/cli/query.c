#include "base/escape.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/fleet_query.h"
#include "cli/output.h"
#include "cli/service_options.h"
#include "format/text/by_time.h"
#include "query/by_time.h"
#include "query/explain.h"

#define LISTED_VALUES 20

struct settings {
	struct store_options store;
	struct query query;
	struct fleet_query fleet;
	bool lists_labels;
};

static const struct option_group query_options = {
	"Query",
	(const struct option_spec[]){
		{"store", 0, "DIR|URL",
		 "the store to read: an agent's folder, the http:// URL of an\n"
		 "agent or a server, or a clickhouse:// URL\n"
		 "(default " DEFAULT_STORE ")",
		 FILLS_STRING(struct settings, store.location)},
		{"token-file", 0, "FILE", "send the read token in this file to the agent or server",
		 FILLS_STRING(struct settings, store.token_file)},
		{"store-header-file", 0, "FILE",
		 "send the headers in this file, one 'Name: value' a line, to\n"
		 "a store at a URL",
		 FILLS_STRING(struct settings, store.header_file)},
		{"event", 'e', "EVENT,EVENT",
		 "the events to show. The default is cpu, or wall with\n"
		 "--slower-than or a trace id. If the range lacks that event,\n"
		 "it is the first event that the range holds",
		 FILLS_STRING(struct settings, query.events)},
		{"labels", 0, NULL,
		 "list the labels, each with its costliest values; with --by\n"
		 "LABEL, list all values of that label",
		 FILLS_FLAG(struct settings, lists_labels)},
		{0},
	},
};

struct listing {
	const struct breakdown *breakdown;
	const char *only_key; // or NULL
};

static struct error *write_labels(const void *context, FILE *out)
{
	const struct listing *listing = context;
	const struct breakdown *breakdown = listing->breakdown;
	for (size_t first = 0, count; first < breakdown->shares.count; first += count) {
		const struct share *shares = &breakdown->shares.items[first];
		count = breakdown_count_values(breakdown, shares);
		if (listing->only_key && !text_equals(listing->only_key, shares->key))
			continue;
		size_t listed = listing->only_key ? count : MIN(count, LISTED_VALUES);
		for (const struct share *share = shares; share < shares + listed; share++) {
			fprintf(out, "%6.1f%%  ",
				100.0 * (double)share->total / (double)MAX(breakdown->total, 1));
			escape_terminal(out, share->key);
			fputc('=', out);
			escape_terminal(out, share->value);
			fputc('\n', out);
		}
		if (listed < count)
			fprintf(out, "%9sand %zu more, which --by lists\n", "", count - listed);
	}
	return NULL;
}

static struct error *list_labels(struct store *store, const struct query *query,
				 const struct output *output)
{
	CLEANUP(breakdown_clear) struct breakdown breakdown = {0};
	struct error *err = breakdown_by_labels(store, query, false, &breakdown);
	err = err ?: explain_empty_labels(store, query, &breakdown);
	if (err)
		return err;
	print_query_warnings(query);
	return output_write(output, write_labels, &(struct listing){&breakdown, query->by});
}

static struct error *write_time_report(const void *context, FILE *out)
{
	const struct time_report *report = context;
	text_write_by_time(report->profile, &report->view, &report->rows, out);
	return NULL;
}

static struct error *list_times(struct store *store, const struct query *query,
				const struct output *output)
{
	CLEANUP(time_report_clear) struct time_report report = {0};
	struct error *err = query_by_time(store, query, query->view.by.step_ns, &report);
	if (err)
		return err;
	output_warnings(report.profile);
	return output_write(output, write_time_report, &report);
}

static struct error *check_usage(const struct settings *settings, const struct arguments *arguments,
				 struct outputs *outputs)
{
	if (arguments->operands.count || arguments->after_dashes)
		return error_hint(
			error_usage("query takes only options"),
			"name the store with --store, and a process with --where pid=PID");
	if (settings->lists_labels && fleet_query_is_asked(&settings->fleet))
		return error_usage("--labels does not go with --top, --outliers or --compare");
	const struct view *view = &settings->query.view;
	if (settings->lists_labels && (view->include.count || view->exclude.count))
		return error_hint(
			error_usage("--labels does not go with -I or -X"),
			"`--top LABEL` takes -I and -X, and lists the values of one label");
	if (view->by.time && (settings->lists_labels || fleet_query_is_asked(&settings->fleet)))
		return error_usage(
			"--by time does not go with --labels, --top, --outliers or --compare");
	struct error *err = outputs_prepare(outputs, getpid());
	if (!err && view->by.time &&
	    (outputs->prepared.count > 1 || !outputs->prepared.items[0].format->has_time_rows))
		return error_usage("on a store, --by time writes one table, as text");
	if (!err && settings->lists_labels &&
	    (outputs->prepared.count > 1 ||
	     !text_equals(outputs->prepared.items[0].format->name, "text")))
		return error_usage("--labels writes one list, as text");
	return err;
}

static struct error *run(int argc, char **argv, UNUSED int *status)
{
	struct settings settings = {.store.location = DEFAULT_STORE};
	struct query *query = &settings.query;
	CLEANUP(outputs_clear) struct outputs outputs = {0};
	CLEANUP(view_clear) struct view view = {0};
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	CLEANUP(store_close) struct store *store = NULL;
	struct error *err = command_parse(&query_command,
					  (void *[]){&settings, &settings.fleet, &outputs, &view},
					  argc, argv, &arguments);
	query->view = view;
	// The store must know the label, so the query groups by it instead of the view.
	query->by = TAKE(query->view.by.label);
	CLEANUP(intern_clear) struct intern warnings = {0};
	query->warnings = &warnings;
	err = err ?: check_usage(&settings, &arguments, &outputs);
	err = err ?: store_open(&settings.store, &store);
	if (err)
		return err;
	if (fleet_query_is_asked(&settings.fleet))
		return fleet_query_run(&settings.fleet, store, query, &outputs);
	if (view.by.time)
		return list_times(store, query, outputs.prepared.items);
	if (settings.lists_labels)
		return list_labels(store, query, outputs.prepared.items);

	VEC_FOREACH(output, &outputs.prepared)
		query_add_format(query, output->format);
	CLEANUP(profile_destroy) struct profile *profile = NULL;
	struct view rest;
	err = query_profile(store, query, &profile, &rest);
	return err ?: outputs_write(&outputs, profile, &rest);
}

const struct command query_command = {
	.name = "query",
	.summary = "show a profile of the past, from an agent's or a server's store",
	.usage = "[--store DIR|URL] [options]",
	.description =
		"Adds up the stored windows that start between --from and --to, or by default\n"
		"all windows, and writes them as one profile. An agent may write to the store\n"
		"meanwhile. Here, --from -15m counts back from now. --where takes the agent's\n"
		"labels: host, service, process, pid, pool, state, container, pod, and the\n"
		"labels that you added. If the agent runs with --requests, --where also takes\n"
		"endpoint, and the trace_id of a request that the agent kept.\n",
	.examples =
		"  sudo smolder query --from -15m                  what used the CPU\n"
		"  sudo smolder query --from -1h --by time         when it was bad\n"
		"  sudo smolder query --from -1h --slower-than p99 why requests were slow\n"
		"  sudo smolder query -e rss --from -6h --by time  when the memory grew\n"
		"  sudo smolder query --labels                     which services there are\n"
		"  sudo smolder query --from 03:00 --to 03:10 --where service=shop -f night.html\n"
		"  smolder query --store http://localhost:7117 -e wall --from -1h\n"
		"  smolder query --store http://fleet:7117 --from -1h --top method\n"
		"  smolder query --store http://fleet:7117 --where service=shop --compare "
		"version=4,5\n",
	.groups = {&query_options, &fleet_query_options, &output_options, &view_options},
	.run = run,
};
