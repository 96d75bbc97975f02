// Serves the agent's web UI and API from a process that has given up root and can only read the
// store. The process is restarted if it dies, and it ends when the agent does, however that ends.
// The capture thread calls these functions, except for web_process_start, which the store's worker
// calls.
#pragma once

#include "base/clock.h"
#include "http/server.h"

struct web_process;

// Forks, so call it early: before any thread, store or large allocation. Nothing is served yet. If
// the agent runs as root, the process changes to `user`.
MUST_CHECK struct error *web_process_create(const struct http_options *options, const char *folder,
					    const char *user, struct web_process **ret);
// Ends the process and waits for it. Both functions accept NULL.
void web_process_stop(struct web_process *web);
void web_process_destroy(struct web_process *web);

// Call it once the store is open for writing. It returns when requests are answered. A later call
// only asks for a new process, which opens the store afresh.
MUST_CHECK struct error *web_process_start(struct web_process *web);
const char *web_process_url(const struct web_process *web);

// Call it at least this often, or /healthz says that the recording is stuck.
#define WEB_HEARTBEAT_NS (5 * NS_PER_S)
void web_process_beat(struct web_process *web, bool store_is_failing);

// This descriptor is readable when the web process wants the agent's metrics. That process sends
// nothing else after its start.
int web_process_fd(const struct web_process *web);
// Neither of these functions blocks.
bool web_process_wants_metrics(struct web_process *web);
void web_process_send_metrics(struct web_process *web, const char *text, size_t size);
