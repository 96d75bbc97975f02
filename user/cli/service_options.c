#include "cli/service_options.h"

#include "http/server.h"
#include "store/store.h"

const struct option_group listen_options = {
	"Web UI and API",
	(const struct option_spec[]){
		{"listen", 0, "HOST:PORT",
		 "serve the web UI and the API at this address; port 0 picks\n"
		 "a free port (default " DEFAULT_LISTEN ")",
		 FILLS_STRING(struct http_options, listen)},
		{"read-token-file", 0, "FILE",
		 "readers must send the token in this file; required unless\n"
		 "--listen is a loopback address",
		 FILLS_STRING(struct http_options, read_token_file)},
		{"tls-cert-file", 0, "FILE", "serve HTTPS with this certificate chain (PEM)",
		 FILLS_STRING(struct http_options, tls_cert_file)},
		{"tls-key-file", 0, "FILE", "the private key of that certificate (PEM)",
		 FILLS_STRING(struct http_options, tls_key_file)},
		{"allow-host", 0, "NAME",
		 "also accept requests that call the server by this host name;\n"
		 "repeatable",
		 FILLS_LIST(struct http_options, allowed_hosts)},
		{"public-metrics", 0, NULL, "answer /metrics without the read token",
		 FILLS_FLAG(struct http_options, public_metrics)},
		{"query-memory", 0, "SIZE",
		 "the most memory that all running queries may use together\n"
		 "(default 4G)",
		 FILLS_SIZE(struct http_options, query_memory), .min = 64 << 20,
		 .out_of_range = "queries need at least 64 MiB"},
		{0},
	},
};

static const struct option_spec keeping_specs[] = {
	{"store", 0, "DIR", "the folder that keeps the windows (default " DEFAULT_STORE ")",
	 FILLS_STRING(struct store_options, location)},
	{"retention", 0, "DURATION", "drop windows older than this (default 14d)",
	 FILLS_DURATION(struct store_options, retention_ns), .min = 1,
	 .out_of_range = "it is zero"},
	{"max-size", 0, "SIZE",
	 "drop the oldest windows to keep the store within this size\n"
	 "(default 1G)",
	 FILLS_SIZE(struct store_options, max_bytes), .min = 256 << 10,
	 .out_of_range = "a store needs at least 256 KiB"},
	{"roll-up-after", 0, "DURATION",
	 "merge windows of this age into one for each minute, and at\n"
	 "four times this age into one for each ten minutes\n"
	 "(default 1d)",
	 FILLS_DURATION(struct store_options, roll_up_after_ns), .min = 1,
	 .out_of_range = "it is zero"},
	{0},
};

const struct option_group keeping_options = {"Store", keeping_specs};
const struct option_group retention_options = {"Retention", keeping_specs + 1};
