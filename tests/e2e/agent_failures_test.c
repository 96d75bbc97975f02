// Tests the failures that an agent must survive.
#include "base/clock.h"
#include "support/agent.h"
#include "support/await.h"
#include "support/folded.h"

#include <signal.h>

static char *sql(const char *folder, const char *statement)
{
	return run_ok("sqlite3 -readonly %s/smolder.db '%s'", folder, statement);
}

static double sql_number(const char *folder, const char *statement)
{
	return strtod(sql(folder, statement), NULL);
}

// tests/unit/store kills a writer a hundred times in the midst of writing.
Test(agent_failures, a_kill_loses_only_the_open_window)
{
	sandbox_start("$EXAMPLES/burn 600");
	uint64_t seed = 11, samples = 0;
	double windows = 0;
	for (int round = accepting() ? 100 : 8; round; round--) {
		struct agent agent = agent_start("-F 499 --window 100ms");
		sleep_ms(random_below(&seed, 500));
		// The agent answers between two of its steps, so this is the number of windows that
		// it has closed.
		windows += agent_metric(&agent, "windows_written_total");
		cr_assert_eq(agent_metric(&agent, "windows_held"), 0);
		double counted = round % 2 ? 0 : agent_metric(&agent, "stacks_total");
		sleep_ms(random_below(&seed, 100));
		cr_assert_eq(child_stop(&agent.child, SIGKILL).status, 128 + SIGKILL);

		struct outcome stored = run("smolder query --store store -o collapsed");
		cr_assert(!stored.status || !samples, "%s", stored.err);
		cr_assert_geq(folded_sum(stored.out, "*"), samples + (uint64_t)counted);
		samples = folded_sum(stored.out, "*");
		double found = sql_number("store", "SELECT count(*) FROM windows");
		cr_assert_geq(found, windows);
		windows = found;
		cr_assert_str_eq(sql("store", "PRAGMA integrity_check"), "ok\n");
	}
	cr_expect_gt(samples, 0);
}

Test(agent_failures, a_kill_takes_the_web_process_along)
{
	struct agent agent = agent_start("-e cpu");
	pid_t web = agent_web_pid(&agent);
	cr_assert_gt(web, 0);
	kill(agent.child.pid, SIGKILL);
	run_ok("while [ -e /proc/%d ]; do sleep 0.05; done", web);
}

Test(agent_failures, recording_outlives_the_web_process)
{
	struct agent agent = agent_start("-e cpu");
	pid_t web = agent_web_pid(&agent);
	cr_assert_gt(web, 0);
	kill(web, SIGKILL);
	child_await(&agent.child, " again\n");
	agent.url = run_ok("sed -n 's/Web UI at \\(.*\\) again/\\1/p' %s | tr -d '\\n'",
			   agent.child.err_path);
	agent_await_window(&agent);
	expect_contains(agent_stop(&agent), "the web UI's process ended (Killed)");
}

Test(agent_failures, a_full_disk_is_reported_and_the_windows_wait)
{
	run_ok("mkdir disk");
	struct agent agent =
		agent_await(sandbox_start("sh -c 'mount -t tmpfs -o size=4m none disk && "
					  "exec " AGENT_COMMAND " -F 499 --store disk/store'"));
	const char *inside = format("nsenter -t %d -m -r -w", agent.child.pid);
	agent_await_window(&agent);
	// A window does not wait for symbols, and burn's symbols would be loaded only after the
	// kernel's.
	AWAIT(strstr(agent_get(&agent, "api/v1/profile?format=collapsed"), "_sys_"),
	      "no system call has a name");
	cr_assert_neq(run("%s sh -c 'cat /dev/zero >disk/filler'", inside).status, 0);
	agent_await_metric(&agent, "windows_held", 1);
	sandbox_run("$EXAMPLES/burn 0.5");
	cr_expect_str_eq(agent_get(&agent, "healthz"), "ok\n");
	agent_await_metric(&agent, "windows_held", agent_metric(&agent, "windows_held") + 1);

	run_ok("%s rm disk/filler", inside);
	child_await(&agent.child, "being written again; 0 windows were lost");
	expect_contains(agent_get(&agent, "api/v1/profile?format=collapsed"), "main;price;spin");
	cr_expect_str_eq(run_ok("%s sqlite3 disk/store/smolder.db 'PRAGMA integrity_check; SELECT "
				"sum(a.end_ns != b.start_ns) FROM windows a, windows b "
				"WHERE b.id = a.id + 1'",
				inside),
			 "ok\n0\n");
	const char *log = agent_stop(&agent), *complaint = strstr(log, "the disk is full");
	cr_assert_not_null(complaint, "%s", log);
	expect_lacks(complaint + 1, "the disk is full");
}

// Only the agent's view of the time changes.
Test(agent_failures, a_clock_that_steps_either_way_costs_no_window)
{
	run_ok("echo +0 >offset");
	struct agent agent = agent_await(sandbox_start(
		"env LD_PRELOAD=$(echo /usr/lib/*/faketime/libfaketimeMT.so.1) FAKETIME_NO_CACHE=1 "
		"FAKETIME_TIMESTAMP_FILE=$PWD/offset FAKETIME_DONT_FAKE_MONOTONIC=1 "
		"ASAN_OPTIONS=verify_asan_link_order=0:${ASAN_OPTIONS-} " AGENT_COMMAND
		" -e cpu --retention 1h --roll-up-after 2s"));
	agent_await_window(&agent);
	const char *steps[][2] = {{"+30d", "stepped forward"}, {"-5m", "stepped back"}};
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		run_ok("echo %s >next && mv next offset", steps[i][0]);
		child_await(&agent.child, steps[i][1]);
		agent_await_metric(&agent, "windows_written_total",
				   agent_metric(&agent, "windows_written_total") + 3);
		cr_expect_eq(sql_number("store", "SELECT min(id) FROM windows"), 1);
	}
	cr_expect_eq(agent_metric(&agent, "clock_steps_total"), 2);
	agent_stop(&agent);
	cr_expect_gt(sql_number("store", "SELECT max(start_ns) FROM windows"),
		     clock_unix_ns() + 29 * 86400e9);
	cr_expect_lt(sql_number("store", "SELECT min(start_ns) FROM windows"),
		     clock_unix_ns() - 200e9);

	agent = agent_start("-e cpu");
	expect_contains(agent_stop(&agent), "ahead of the clock");
}

static void expect_refusal(const char *options, int status, const char *part)
{
	struct child child = sandbox_start(AGENT_COMMAND " -e cpu %s", options);
	struct outcome outcome = child_wait(&child);
	cr_expect_eq(outcome.status, status, "%s: %s", options, outcome.err);
	expect_contains(outcome.err, part);
}

Test(agent_failures, a_second_agent_and_a_newer_store_are_refused)
{
	struct agent agent = agent_start("-e cpu");
	expect_refusal("", 1, "another agent or server is writing to the store in store");
	expect_refusal(format("--store other --listen %s", agent.url + strlen("http://")), 1,
		       "is an agent running already?");
	agent_await_window(&agent);
	cr_expect_eq(agent_metric(&agent, "store_failures_total"), 0);
	agent_stop(&agent);

	run_ok("sqlite3 store/smolder.db 'PRAGMA user_version = 7'");
	expect_refusal("", 1, "smolder.db is from a newer Smolder: it has format 7");
}

Test(agent_failures, mistakes_are_usage_errors)
{
	expect_refusal("--window 1ms", 2, "from 100ms to 10m");
	expect_refusal("--label region", 2, "KEY=VALUE");
	expect_refusal("--retention 14", 2, "--retention");
	expect_refusal("--listen 7117", 2, "HOST:PORT");
	expect_refusal("--web-user root", 2, "does not run as root");
	expect_refusal("--store clickhouse://127.0.0.1:1/a", 2, "--push");
}
