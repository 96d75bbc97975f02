// The options that `agent` and `serve` share, and their config file.
#pragma once

#include "base/clock.h"
#include "cli/command.h"

// --listen, --read-token-file, --tls-cert-file, --tls-key-file and --allow-host. Its state is a
// `struct http_options`, in which the caller has set the default address.
extern const struct option_group listen_options;
// --store, --retention, --max-size and --roll-up-after. Its state is a `struct store_options`
// that starts as STORE_DEFAULTS.
extern const struct option_group keeping_options;
// The same without --store.
extern const struct option_group retention_options;
// --config. Its state is a `struct config`.
extern const struct option_group config_options;

#define DEFAULT_LISTEN "127.0.0.1:7117"
#define DEFAULT_STORE "/var/lib/smolder"

#define STORE_DEFAULTS \
	((struct store_options){.location = DEFAULT_STORE, \
				.writable = true, \
				.retention_ns = 14 * 86400 * NS_PER_S, \
				.max_bytes = 1 << 30, \
				.roll_up_after_ns = 86400 * NS_PER_S})

// Zero-initialise it. The options point into it, so it must outlive them.
struct config {
	char *text;
};

// command_parse for a command with `config_options` among its groups. The file's lines are
// applied first, in order, and then the command line.
MUST_CHECK struct error *config_parse_command(const struct command *command, void *const *states,
					      int argc, char **argv, struct arguments *ret);

static inline void cleanup_config_clear(struct config *config)
{
	free(config->text);
}
