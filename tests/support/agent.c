#include "support/agent.h"

#include "support/await.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>

static int open_sandbox(void)
{
	static int fd = -1;
	if (fd >= 0)
		return fd;
	require_root();
	// As the first process, bash reaps the orphans.
	struct child init =
		child_start("unshare -pf --kill-child bash -c 'echo ready; sleep 86400; exit'");
	child_await(&init, "ready");
	fd = open(format("/proc/%d/ns/pid_for_children", init.pid), O_RDONLY | O_CLOEXEC);
	cr_assert_geq(fd, 0);
	return fd;
}

// The sandbox has a cgroup namespace too, so that the systemd unit that runs the tests does not
// give its name to the service.
struct child sandbox_start(const char *line_format, ...)
{
	FORMAT_TEXT(line, line_format);
	CLEANUP(close) int ours = open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC);
	cr_assert_eq(setns(open_sandbox(), CLONE_NEWPID), 0);
	struct child child = child_start("unshare --cgroup --mount-proc %s", line);
	cr_assert_eq(setns(ours, CLONE_NEWPID), 0);
	return child;
}

char *sandbox_run(const char *script_format, ...)
{
	FORMAT_TEXT(script, script_format);
	struct child child = sandbox_start("bash -eu %s", temp_file(script));
	struct outcome outcome = child_wait(&child);
	cr_assert_eq(outcome.status, 0, "%s:\n%.4000s", script, outcome.err);
	return outcome.out;
}

struct agent agent_await(struct child child)
{
	child_await(&child, "Recording ");
	const char *url = strstr(read_text(child.err_path), "Web UI at ");
	url = url ? url + strlen("Web UI at ") : "";
	return (struct agent){child, format("%.*s", (int)strcspn(url, "\n"), url)};
}

struct agent agent_start(const char *options_format, ...)
{
	FORMAT_TEXT(options, options_format);
	return agent_await(sandbox_start(AGENT_COMMAND " %s", options));
}

char *agent_stop(const struct agent *agent)
{
	struct outcome outcome = child_stop(&agent->child, SIGTERM);
	cr_assert_eq(outcome.status, 0, "the agent gave %d:\n%s", outcome.status, outcome.err);
	return outcome.err;
}

char *agent_get(const struct agent *agent, const char *path)
{
	struct outcome outcome = run(CURL "-g --fail-with-body '%s/%s'", agent->url, path);
	cr_assert_eq(outcome.status, 0, "%s: %s%s", path, outcome.out, outcome.err);
	return outcome.out;
}

double agent_metric(const struct agent *agent, const char *series)
{
	// The metrics agree with the store only while no window is on its way into the store.
	const char *metrics, *queued = "\nsmolder_windows_queued ";
	AWAIT(!strstr(metrics = agent_get(agent, "metrics"), queued) ||
		      strstr(metrics, format("%s0\n", queued)),
	      "the store never caught up:\n%s", metrics);
	const char *start = format("\nsmolder_%s ", series);
	const char *line = strstr(metrics, start);
	cr_assert_not_null(line, "no %s in:\n%s", series, metrics);
	return strtod(line + strlen(start), NULL);
}

void agent_await_metric(const struct agent *agent, const char *series, double at_least)
{
	// Each reading starts a curl, so they are further apart than those of AWAIT.
	for (struct await await = await_start(); agent_metric(agent, series) < at_least;
	     sleep_ms(90))
		cr_assert(await_pause(&await), "%s never reached %g:\n%s", series, at_least,
			  read_text(agent->child.err_path));
}

void agent_await_window(const struct agent *agent)
{
	const char *series = "windows_written_total";
	agent_await_metric(agent, series, agent_metric(agent, series) + 1);
}

pid_t agent_web_pid(const struct agent *agent)
{
	return (pid_t)strtol(run("pgrep -x smolder-web -P $(pgrep -P %d)", agent->child.pid).out,
			     NULL, 10);
}
