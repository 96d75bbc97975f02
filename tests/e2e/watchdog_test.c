// Tests what the agent and the server tell systemd, through a socket of the test's own.
#include "base/text.h"
#include "support/agent.h"
#include "support/await.h"
#include "support/server.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

static int listen_at(const char *name)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address = {AF_UNIX};
	cr_assert_lt(strlen(name), sizeof(address.sun_path));
	memcpy(address.sun_path, name, strlen(name));
	if (*name == '@')
		address.sun_path[0] = '\0';
	cr_assert_eq(bind(fd, (struct sockaddr *)&address, sizeof(sa_family_t) + strlen(name)), 0);
	return fd;
}

// Returns the next message, or "" if there is none yet.
static const char *receive(int fd)
{
	char text[64];
	ssize_t size = recv(fd, text, sizeof(text), 0);
	return size > 0 ? format("%.*s", (int)size, text) : "";
}

static void await_message(int fd, const char *message)
{
	AWAIT(text_equals(receive(fd), message), "%s never came", message);
}

// Returns the body, followed by the status.
static const char *reply_to(const struct agent *agent, const char *path)
{
	return run_ok(CURL "-w '%%{http_code}' %s%s", agent->url, path);
}

static const char *health(const struct agent *agent)
{
	return reply_to(agent, "/healthz");
}

Test(watchdog, a_stuck_capture_loop_stops_the_pings_and_fails_the_health_check)
{
	int fd = listen_at(temp_path("notify"));
	struct child child =
		sandbox_start("env NOTIFY_SOCKET=$PWD/notify WATCHDOG_USEC=400000 " AGENT_COMMAND
			      " -e cpu --window 10m");
	await_message(fd, "READY=1");
	expect_contains(read_text(child.err_path), "Recording ");
	struct agent agent = agent_await(child);
	for (int i = 0; i < 3; i++)
		await_message(fd, "WATCHDOG=1");
	cr_expect_str_eq(health(&agent), "ok\n200");

	// Unlike SIGSTOP, this holds only the main thread.
	cr_assert_eq(ptrace(PTRACE_SEIZE, child.pid, 0, 0), 0);
	cr_assert_eq(ptrace(PTRACE_INTERRUPT, child.pid, 0, 0), 0);
	cr_assert_eq(waitpid(child.pid, NULL, __WALL), child.pid);
	while (*receive(fd))
		continue;
	const char *metrics = reply_to(&agent, "/metrics");
	expect_contains(metrics, "the recording process does not answer");
	expect_contains(metrics, "\n503");
	AWAIT(strstr(health(&agent), "503"), "/healthz still says %s", health(&agent));
	expect_contains(health(&agent), "the recording process does not answer");
	cr_expect_str_eq(receive(fd), "");

	cr_assert_eq(ptrace(PTRACE_DETACH, child.pid, 0, 0), 0);
	await_message(fd, "WATCHDOG=1");
	AWAIT(strstr(health(&agent), "ok\n200"), "/healthz still says %s", health(&agent));
	expect_contains(reply_to(&agent, "/metrics"), "smolder_agent_cpu_seconds_total");
	agent_stop(&agent);
}

Test(watchdog, the_server_reports_on_an_abstract_socket)
{
	const char *name = format("@%s", temp_path("notify"));
	int fd = listen_at(name);
	struct child server = child_start(
		"env NOTIFY_SOCKET=%s WATCHDOG_USEC=400000 " SERVER_COMMAND " --store fleet", name);
	await_message(fd, "READY=1");
	for (int i = 0; i < 3; i++)
		await_message(fd, "WATCHDOG=1");
	kill(server.pid, SIGTERM);
	await_message(fd, "STOPPING=1");
	cr_expect_eq(child_wait(&server).status, 0);
}

Test(watchdog, a_watchdog_that_is_meant_for_another_process_gets_no_pings)
{
	int fd = listen_at(temp_path("notify"));
	struct server server = server_await(child_start(
		"env NOTIFY_SOCKET=$PWD/notify WATCHDOG_USEC=1000 WATCHDOG_PID=%d " SERVER_COMMAND
		" --store fleet",
		getpid()));
	child_stop(&server.child, SIGTERM);
	cr_expect_str_eq(receive(fd), "READY=1");
	cr_expect_str_eq(receive(fd), "STOPPING=1");
}

Test(watchdog, both_units_ask_for_one)
{
	cr_expect_str_eq(
		run_ok("cat " SOURCE_DIR
		       "/packaging/systemd/*.service | grep -cE '^(Type=notify|WatchdogSec=.+)$'"),
		"4\n");
}
