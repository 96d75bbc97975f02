// Runs an agent in the test's own pid namespace, where -a sees only what the test starts there.
// Each of these functions requires root.
#pragma once

#include "support/child.h"

// Works like child_start, but in that namespace. The pid is the one that the test sees.
PRINTF_LIKE(1, 2) struct child sandbox_start(const char *format, ...);
// Runs a bash script there, which must succeed, and gives its output.
PRINTF_LIKE(1, 2) char *sandbox_run(const char *format, ...);

struct agent {
	struct child child;
	const char *url;
};

// Unless the options say otherwise, the agent has the folder "store", a free port and short
// windows. agent_start returns once the agent records.
#define AGENT_COMMAND "smolder agent --store store --listen 127.0.0.1:0 --window 200ms"
PRINTF_LIKE(1, 2) struct agent agent_start(const char *format, ...);
// Waits for an agent that was started in another way.
struct agent agent_await(struct child child);
// Stops the agent, which must exit with success, and returns its standard error.
char *agent_stop(const struct agent *agent);

// Returns the body of a reply, which must be a success. `path` has no leading slash.
char *agent_get(const struct agent *agent, const char *path);
// Returns the value of a series, whose name is given without "smolder_".
double agent_metric(const struct agent *agent, const char *series);
void agent_await_metric(const struct agent *agent, const char *series, double at_least);
// Waits until all that has happened so far is in the store.
void agent_await_window(const struct agent *agent);
// Returns the process that answers requests, or 0 while there is none.
pid_t agent_web_pid(const struct agent *agent);
