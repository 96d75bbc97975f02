// The options for a store and for a web server, with their defaults. The commands `agent` and
// `serve` share them, and parse them on the main thread.
#pragma once

#include "base/clock.h"
#include "cli/options.h"

// --listen, --read-token-file, --tls-cert-file, --tls-key-file and --allow-host. Its state is a
// `struct http_options`, in which the caller has set the default address.
extern const struct option_group listen_options;
// --store, --retention, --max-size and --roll-up-after. Its state is a `struct store_options`
// that starts as STORE_DEFAULTS.
extern const struct option_group keeping_options;
// The same without --store.
extern const struct option_group retention_options;

#define DEFAULT_LISTEN "127.0.0.1:7117"
#define DEFAULT_STORE "/var/lib/smolder"

#define STORE_DEFAULTS \
	((struct store_options){.location = DEFAULT_STORE, \
				.writable = true, \
				.retention_ns = 14 * 86400 * NS_PER_S, \
				.max_bytes = 1 << 30, \
				.roll_up_after_ns = 86400 * NS_PER_S})
