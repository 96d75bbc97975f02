// An agent in a pid namespace of the test's own, where -a sees only what the test starts there.
// Each of these requires root.
#pragma once

#include "support/child.h"

// As child_start, in that namespace. The pid is the one that the test sees.
PRINTF_LIKE(1, 2) struct child sandbox_start(const char *format, ...);
// Runs a bash script there, which must succeed, and gives its output.
PRINTF_LIKE(1, 2) char *sandbox_run(const char *format, ...);

struct agent {
	struct child child;
	const char *url;
};

// Its store is the folder "store", its port a free one, and its windows short, unless the options
// say otherwise. Returns once it records.
#define AGENT_COMMAND "smolder agent --store store --listen 127.0.0.1:0 --window 200ms"
PRINTF_LIKE(1, 2) struct agent agent_start(const char *format, ...);
// For one that was started in another way.
struct agent agent_await(struct child child);
// It must end well. Gives its standard error.
char *agent_stop(const struct agent *agent);

// The body of a reply, which must be a success. `path` has no leading slash.
char *agent_get(const struct agent *agent, const char *path);
// The value of a series, named without "smolder_".
double agent_metric(const struct agent *agent, const char *series);
void agent_await_metric(const struct agent *agent, const char *series, double at_least);
// Waits until all that has happened so far is in the store.
void agent_await_window(const struct agent *agent);
// The process that answers requests, or 0 while there is none.
pid_t agent_web_pid(const struct agent *agent);
