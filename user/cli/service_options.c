#include "cli/service_options.h"

#include "http/server.h"
#include "store/store.h"

const struct option_group listen_options = {
	"Web UI and API",
	(const struct option_spec[]){
		{"listen", 0, "HOST:PORT", "default " DEFAULT_LISTEN "; port 0 picks a free one",
		 FILLS_STRING(struct http_options, listen)},
		{"read-token-file", 0, "FILE",
		 "holds the token that readers must send;\nrequired beyond loopback",
		 FILLS_STRING(struct http_options, read_token_file)},
		{"tls-cert-file", 0, "FILE", "serve HTTPS with this certificate chain (PEM)",
		 FILLS_STRING(struct http_options, tls_cert_file)},
		{"tls-key-file", 0, "FILE", "and this key",
		 FILLS_STRING(struct http_options, tls_key_file)},
		{"allow-host", 0, "NAME", "another name by which clients call it; repeatable",
		 FILLS_LIST(struct http_options, allowed_hosts)},
		{"public-metrics", 0, NULL, "answer /metrics without the read token",
		 FILLS_FLAG(struct http_options, public_metrics)},
		{"query-memory", 0, "SIZE",
		 "the most that all queries may take together (default 4G)",
		 FILLS_SIZE(struct http_options, query_memory), .min = 64 << 20,
		 .out_of_range = "queries need at least 64 MiB"},
		{0},
	},
};

static const struct option_spec keeping_specs[] = {
	{"store", 0, "DIR", "where windows are kept (default " DEFAULT_STORE ")",
	 FILLS_STRING(struct store_options, location)},
	{"retention", 0, "DURATION", "drop windows older than this (default 14d)",
	 FILLS_DURATION(struct store_options, retention_ns), .min = 1,
	 .out_of_range = "it is zero"},
	{"max-size", 0, "SIZE", "and the oldest, to stay within this (default 1G)",
	 FILLS_SIZE(struct store_options, max_bytes), .min = 256 << 10,
	 .out_of_range = "a store needs at least 256 KiB"},
	{"roll-up-after", 0, "DURATION",
	 "merge windows this old into minutes, and at four times\n"
	 "the age into ten minutes (default 1d)",
	 FILLS_DURATION(struct store_options, roll_up_after_ns), .min = 1,
	 .out_of_range = "it is zero"},
	{0},
};

const struct option_group keeping_options = {"Store", keeping_specs};
const struct option_group retention_options = {"Retention", keeping_specs + 1};
