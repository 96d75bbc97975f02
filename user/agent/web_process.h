// The agent's web UI and API, in a process of their own that has given up root and can only read
// the store. If it dies, another takes its place. It ends when the agent does, however that ends.
#pragma once

#include "http/server.h"

struct web_process;

// Forks, so call it early: before any thread, store or large allocation. Nothing is served yet.
// `user` is who to become, if we are root.
MUST_CHECK struct error *web_process_create(const struct http_options *options, const char *folder,
					    const char *user, struct web_process **ret);
void web_process_destroy(struct web_process *web);

// Once the store exists. Returns when requests are answered.
MUST_CHECK struct error *web_process_start(struct web_process *web);
const char *web_process_url(const struct web_process *web);

// Readable when it wants the agent's metrics. Nothing else comes from it after the start.
int web_process_fd(const struct web_process *web);
// Neither blocks.
bool web_process_wants_metrics(struct web_process *web);
void web_process_send_metrics(struct web_process *web, const char *text, size_t size);
