// Declares the options for a store and for a web server, with their defaults. The commands `agent`
// and `serve` share them, and parse them on the main thread.
#pragma once

#include "base/clock.h"
#include "cli/options.h"

// This group has --listen and the other options of the web server. It fills a `struct
// http_options`, in which the caller has set the default address.
extern const struct option_group listen_options;
// This group has --store, --retention, --max-size and --roll-up-after. It fills a `struct
// store_options` that starts as STORE_DEFAULTS.
extern const struct option_group keeping_options;
// This group is keeping_options without --store.
extern const struct option_group retention_options;

#define DEFAULT_LISTEN "127.0.0.1:7117"
#define DEFAULT_STORE "/var/lib/smolder"

#define STORE_DEFAULTS \
	((struct store_options){.location = DEFAULT_STORE, \
				.writable = true, \
				.retention_ns = 14 * 86400 * NS_PER_S, \
				.max_bytes = 1 << 30, \
				.roll_up_after_ns = 86400 * NS_PER_S})
