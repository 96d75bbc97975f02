#include "cli/service_options.h"

#include "base/text.h"
#include "base/units.h"
#include "http/server.h"
#include "store/store.h"

#define MIN_STORE_BYTES (256 << 10)

static struct error *set_listen(void *state, const char *name, const char *value)
{
	struct http_options *options = state;
	if (text_equals(name, "listen"))
		options->listen = value;
	else if (text_equals(name, "read-token-file"))
		options->read_token_file = value;
	else if (text_equals(name, "tls-cert-file"))
		options->tls_cert_file = value;
	else if (text_equals(name, "tls-key-file"))
		options->tls_key_file = value;
	else
		VEC_PUSH(&options->allowed_hosts, value);
	return NULL;
}

const struct option_group listen_options = {
	"Web UI and API",
	(const struct option_spec[]){
		{"listen", 0, "HOST:PORT", "default " DEFAULT_LISTEN "; port 0 picks a free one"},
		{"read-token-file", 0, "FILE",
		 "holds the token that readers must send;\nrequired beyond loopback"},
		{"tls-cert-file", 0, "FILE", "serve HTTPS with this certificate chain (PEM)"},
		{"tls-key-file", 0, "FILE", "and this key"},
		{"allow-host", 0, "NAME", "another name by which clients call it; repeatable"},
		{0},
	},
	set_listen,
};

static struct error *set_keeping(void *state, const char *name, const char *value)
{
	struct store_options *options = state;
	struct error *err = NULL;
	if (text_equals(name, "store")) {
		options->location = value;
	} else if (text_equals(name, "max-size")) {
		err = size_parse(value, &options->max_bytes);
		if (!err && options->max_bytes < MIN_STORE_BYTES)
			err = error_usage("a store needs at least %s",
					  size_format(MIN_STORE_BYTES).text);
	} else {
		uint64_t *ns = text_equals(name, "retention") ? &options->retention_ns
							      : &options->roll_up_after_ns;
		err = duration_parse(value, 0, ns);
		if (!err && !*ns)
			err = error_usage("it is zero");
	}
	return err ? error_wrap(err, "bad --%s", name) : NULL;
}

static const struct option_spec keeping_specs[] = {
	{"store", 0, "DIR", "where windows are kept (default " DEFAULT_STORE ")"},
	{"retention", 0, "DURATION", "drop windows older than this (default 14d)"},
	{"max-size", 0, "SIZE", "and the oldest, to stay within this (default 1G)"},
	{"roll-up-after", 0, "DURATION",
	 "merge windows this old into minutes, and at four times\n"
	 "the age into ten minutes (default 1d)"},
	{0},
};

const struct option_group keeping_options = {"Store", keeping_specs, set_keeping};
const struct option_group retention_options = {"Retention", keeping_specs + 1, set_keeping};
