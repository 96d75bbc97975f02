#include "base/text.h"
#include "base/units.h"
#include "cli/config.h"
#include "cli/service_options.h"
#include "server/fleet_server.h"
#include "server/regressions.h"

struct settings {
	struct store_options store;
	struct http_options http;
	uint32_t regression_percent;
};

static const struct option_group serve_options = {
	"Fleet",
	(const struct option_spec[]){
		{"store", 0, "DIR|URL",
		 "where to keep the windows (required): a folder, or\n"
		 "clickhouse(s)://HOST:PORT/DATABASE. HOST may be several\n"
		 "nodes of a cluster, joined by commas",
		 FILLS_STRING(struct settings, store.location)},
		{"cluster", 0, "NAME", "the ClickHouse cluster whose shards share the data",
		 FILLS_STRING(struct settings, store.cluster)},
		{"store-header-file", 0, "FILE",
		 "send the headers in this file to ClickHouse, one 'Name:\n"
		 "value' a line, such as X-ClickHouse-User and\n"
		 "X-ClickHouse-Key",
		 FILLS_STRING(struct settings, store.header_file)},
		{"write-token-file", 0, "FILE",
		 "agents must send the token in this file; required unless the\n"
		 "server listens only on loopback",
		 FILLS_STRING(struct settings, http.write_token_file)},
		{"regression-above", 0, "PERCENT",
		 "report a new version of a service as a regression if its CPU\n"
		 "time grew by more than this (default 5)",
		 FILLS_COUNT(struct settings, regression_percent), .min = 1, .max = 99},
		{0},
	},
};

static const struct option_group resolution_options = {
	"Retention in ClickHouse",
	(const struct option_spec[]){
		{"hour-retention", 0, "DURATION",
		 "keep the sums of each hour for this long; older data has\n"
		 "only the sums of each day (default: --retention)",
		 FILLS_DURATION(struct store_options, hour_retention_ns), .min = 1,
		 .out_of_range = "it is zero"},
		{"ten-minute-retention", 0, "DURATION",
		 "keep the sums of each ten minutes for this long (default:\n"
		 "--hour-retention)",
		 FILLS_DURATION(struct store_options, ten_minute_retention_ns), .min = 1,
		 .out_of_range = "it is zero"},
		{"window-retention", 0, "DURATION",
		 "keep single windows, with their requests and pauses, for\n"
		 "this long (default: --ten-minute-retention)",
		 FILLS_DURATION(struct store_options, window_retention_ns), .min = 1,
		 .out_of_range = "it is zero"},
		{0},
	},
};

// Fills in the defaults. A coarser resolution is kept at least as long as a finer one.
static struct error *settle_retentions(struct store_options *store)
{
	const struct {
		const char *option;
		uint64_t *ns;
	} retentions[] = {{"retention", &store->retention_ns},
			  {"hour-retention", &store->hour_retention_ns},
			  {"ten-minute-retention", &store->ten_minute_retention_ns},
			  {"window-retention", &store->window_retention_ns}};
	for (size_t i = 1, given = 0; i < ARRAY_SIZE(retentions); i++) {
		uint64_t most_ns = *retentions[given].ns;
		if (*retentions[i].ns > most_ns)
			return error_hint(error_usage("--%s is longer than --%s, which is %s",
						      retentions[i].option,
						      retentions[given].option,
						      duration_format(most_ns).text),
					  "a coarser resolution must be kept at least as long as a "
					  "finer one");
		if (*retentions[i].ns)
			given = i;
		else
			*retentions[i].ns = most_ns;
	}
	return NULL;
}

static struct error *check_usage(const struct store_options *store,
				 const struct arguments *arguments)
{
	if (arguments->operands.count || arguments->after_dashes)
		return error_usage("serve takes only options");
	if (!store->location)
		return error_hint(
			error_usage("serve needs --store"),
			"give a folder for a small fleet, or clickhouse://HOST:8123/smolder");
	bool is_folder = !strstr(store->location, "://");
	if (is_folder && (store->cluster || store->header_file))
		return error_usage(
			"--cluster and --store-header-file are for a clickhouse:// store");
	if (is_folder && (store->window_retention_ns || store->ten_minute_retention_ns ||
			  store->hour_retention_ns))
		return error_hint(
			error_usage(
				"only a clickhouse:// store has a retention for each resolution"),
			"a folder has --retention and --roll-up-after");
	if (!is_folder && (store->max_bytes || store->roll_up_after_ns))
		return error_hint(
			error_usage("--max-size and --roll-up-after are for a store in a folder"),
			"in ClickHouse, --window-retention limits how long single windows are "
			"kept");
	return NULL;
}

static struct error *serve(const struct settings *settings)
{
	CLEANUP(fleet_server_destroy) struct fleet_server *server = NULL;
	struct error *err = fleet_server_start(&settings->store, &settings->http,
					       settings->regression_percent, &server);
	if (err)
		return err;
	fprintf(stderr, "Serving at %s\n", fleet_server_url(server));
	fleet_server_run(server);
	return NULL;
}

static struct error *run(int argc, char **argv, UNUSED int *status)
{
	struct settings settings = {
		.store = {.writable = true, .retention_ns = STORE_DEFAULTS.retention_ns},
		.http = {.listen = DEFAULT_LISTEN},
		.regression_percent = DEFAULT_REGRESSION_PERCENT,
	};
	struct store_options *store = &settings.store;
	CLEANUP(config_clear) struct config config = {0};
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	struct error *err = config_parse_command(
		&serve_command, (void *[]){&settings, store, store, &settings.http, &config}, argc,
		argv, &arguments);
	err = err ?: check_usage(store, &arguments) ?: settle_retentions(store);
	store->max_bytes = store->max_bytes ?: STORE_DEFAULTS.max_bytes;
	store->roll_up_after_ns = store->roll_up_after_ns ?: STORE_DEFAULTS.roll_up_after_ns;
	err = err ?: serve(&settings);
	VEC_FREE(&settings.http.allowed_hosts);
	return err;
}

const struct command serve_command = {
	.name = "serve",
	.summary = "collect the profiles of many agents, and serve one web UI for all",
	.usage = "--store DIR|URL [options]",
	.description =
		"Stores the windows that agents send with `smolder agent --push`, and serves the\n"
		"same web UI and API as an agent, for the whole fleet. A window that is sent\n"
		"twice counts once. The server needs no root. With ClickHouse as its store, it\n"
		"keeps no state of its own, so several servers can share a cluster.\n",
	.examples = "  smolder serve --store ./fleet                   a small fleet, on SQLite\n"
		    "  smolder serve --store clickhouse://ch1:8123/smolder --cluster main \\\n"
		    "      --listen :7117 --read-token-file read.token --write-token-file "
		    "write.token\n",
	.groups = {&serve_options, &retention_options, &resolution_options, &listen_options,
		   &config_options},
	.run = run,
};
