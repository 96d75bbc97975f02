#include "base/text.h"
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
		 "a folder, or clickhouse(s)://HOST:PORT/DATABASE;\nrequired",
		 FILLS_STRING(struct settings, store.location)},
		{"cluster", 0, "NAME", "the ClickHouse cluster whose shards share the data",
		 FILLS_STRING(struct settings, store.cluster)},
		{"store-header-file", 0, "FILE",
		 "holds lines of 'Name: value' for ClickHouse, such as\n"
		 "X-ClickHouse-User and X-ClickHouse-Key",
		 FILLS_STRING(struct settings, store.header_file)},
		{"write-token-file", 0, "FILE",
		 "holds the token that agents must send;\nrequired beyond loopback",
		 FILLS_STRING(struct settings, http.write_token_file)},
		{"regression-above", 0, "PERCENT",
		 "report a new version of a service whose CPU time grew\nby more than this "
		 "(default 5)",
		 FILLS_COUNT(struct settings, regression_percent), .min = 1, .max = 99},
		{0},
	},
};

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
	if (!is_folder && (store->max_bytes || store->roll_up_after_ns))
		return error_usage("--max-size and --roll-up-after are for a store in a folder");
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
		&serve_command, (void *[]){&settings, store, &settings.http, &config}, argc, argv,
		&arguments);
	err = err ?: check_usage(store, &arguments);
	store->max_bytes = store->max_bytes ?: STORE_DEFAULTS.max_bytes;
	store->roll_up_after_ns = store->roll_up_after_ns ?: STORE_DEFAULTS.roll_up_after_ns;
	err = err ?: serve(&settings);
	VEC_FREE(&settings.http.allowed_hosts);
	return err;
}

const struct command serve_command = {
	.name = "serve",
	.summary = "collect a fleet's profiles, with one web UI over all of them",
	.usage = "--store DIR|URL [options]",
	.description = "Takes the windows that `smolder agent --push` sends, each exactly once, "
		       "and answers the\n"
		       "agent's web UI and API for the whole fleet. It needs no root. On "
		       "ClickHouse it keeps\n"
		       "no state, so several servers can share a cluster.\n",
	.examples = "  smolder serve --store ./fleet                   a small fleet, on SQLite\n"
		    "  smolder serve --store clickhouse://ch1:8123/smolder --cluster main \\\n"
		    "      --listen :7117 --read-token-file read.token --write-token-file "
		    "write.token\n",
	.groups = {&serve_options, &retention_options, &listen_options, &config_options},
	.run = run,
};
