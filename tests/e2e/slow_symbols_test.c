// A debuginfod server or a JVM that gives names late must cost neither windows nor samples.

#include "base/clock.h"
#include "base/file.h"
#include "support/agent.h"
#include "support/await.h"
#include "support/folded.h"
#include "support/jdk.h"
#include "support/mock.h"
#include "support/recorder.h"

#include <signal.h>

// Makes `burn`, whose symbols only the server has, and points Smolder at that server.
static struct mock serve_symbols_of_burn(void)
{
	require_root();
	run_ok("objcopy --only-keep-debug $EXAMPLES/burn symbols && strip -o burn $EXAMPLES/burn");
	struct mock server = mock_start();
	setenv("no_proxy", "*", 1);
	setenv("DEBUGINFOD_TIMEOUT", "3600", 1);
	setenv("DEBUGINFOD_CACHE_PATH", temp_path("cache"), 1);
	setenv("DEBUGINFOD_URLS", format("http://%s", server.authority), 1);
	return server;
}

// Requests for other files, such as libc, are refused at once.
static struct mock_request await_request_for_burn(const struct mock *server,
						  const struct child *client)
{
	const char *id = run_ok("readelf -n burn | awk '/Build ID/ { printf \"%%s\", $3 }'");
	struct mock_request request;
	while (mock_next(server, client, &request)) {
		if (strstr(request.target, id))
			return request;
		mock_reply(&request, 404, "", "");
	}
	cr_assert_fail("the server was not asked: %s", read_text(client->err_path));
	return request;
}

static void send_symbols(struct mock_request *request)
{
	char *bytes = NULL;
	size_t size = 0;
	assert_ok(file_read(temp_path("symbols"), 64 << 20, &bytes, &size));
	mock_reply_bytes(request, 200, "", bytes, size);
}

static char *stored_stacks(void)
{
	return run("smolder query --store store --total -o collapsed --where process=burn").out;
}

Test(slow_symbols, the_agent_goes_on_and_names_the_frames_once_it_can)
{
	struct mock server = serve_symbols_of_burn();
	struct agent agent = agent_start("-e cpu -F 999 --window 500ms");
	struct child burn = sandbox_start("./burn 600");
	struct mock_request request = await_request_for_burn(&server, &agent.child);

	// The server stays silent until the agent has stored the windows of this many seconds.
	const double silence = accepting() ? 15 : 3;
	double written = agent_metric(&agent, "windows_written_total");
	uint64_t asked_ns = clock_monotonic_ns();
	agent_await_metric(&agent, "windows_written_total", written + 2 * silence);
	// This could take twice as long only if the windows had become longer.
	cr_expect_lt((clock_monotonic_ns() - asked_ns) / 1e9, 2 * silence + 2);
	expect_contains(stored_stacks(), "[burn]");
	expect_contains(read_text(agent.child.err_path), "the debuginfod server was too slow");

	send_symbols(&request);
	AWAIT(strstr(stored_stacks(), "main;price;spin"), "no names came:\n%s", stored_stacks());
	kill(burn.pid, SIGSTOP);
	agent_await_window(&agent);
	double spent = cpu_seconds(burn.pid);
	expect_near(folded_sum(stored_stacks(), "*") / 1e9, spent, spent * 0.05);
	expect_lacks(stored_stacks(), "[lost]");
	cr_expect_str_empty(
		run(CURL "%smetrics | grep '^smolder_samples_lost_total.* [1-9]'", agent.url).out);
	agent_stop(&agent);
}

Test(slow_symbols, the_agent_stops_while_the_server_is_silent)
{
	struct mock server = serve_symbols_of_burn();
	struct agent agent = agent_start("-e cpu -F 999");
	sandbox_start("./burn 600");
	await_request_for_burn(&server, &agent.child);
	// libdebuginfod would wait for longer than any test may take.
	agent_stop(&agent);
	expect_contains(stored_stacks(), "[burn]");
}

Test(slow_symbols, a_recording_waits_for_them_at_its_end)
{
	struct mock server = serve_symbols_of_burn();
	struct child burn = child_start("./burn 600");
	child_await(&burn, "ready");
	struct child recorder = recorder_start("-F 999 %d", burn.pid);
	struct mock_request request = await_request_for_burn(&server, &recorder);
	await_cpu(burn.pid, 0.5);
	child_stop(&burn, SIGKILL);
	send_symbols(&request);
	while (mock_next(&server, &recorder, &request))
		mock_reply(&request, 404, "", "");
	const char *folded = child_wait(&recorder).out;
	cr_expect_gt(folded_sum(folded, "_start;*main;price;spin*"), 100, "%s", folded);
	cr_expect_lt(folded_share(folded, "*[burn]*", "*"), 1, "%s", folded);
}

Test(slow_symbols, the_agent_goes_on_while_a_hung_jvm_is_asked_for_its_perf_map)
{
	require_root();
	struct agent agent = agent_start("-e cpu --java perfmap");
	// The agent must first see the JVM when the JVM already hangs.
	kill(agent.child.pid, SIGSTOP);
	struct child jvm = sandbox_start(
		"%s/bin/java -XX:+UseSerialGC -XX:-TieredCompilation -Xbatch -XX:+SafepointTimeout "
		"-XX:SafepointTimeoutDelay=1000 -cp $EXAMPLES/java Unyielding",
		jdk_default()->home);
	child_await(&jvm, "ready");
	child_await(&jvm, "Timeout detected");
	kill(agent.child.pid, SIGCONT);
	const char *is_asked =
		format("test -e /proc/%d/root/tmp/.attach_pid$(awk '/NSpid/ { print $NF }' "
		       "/proc/%d/status)",
		       jvm.pid, jvm.pid);
	AWAIT(run("%s", is_asked).status == 0, "the JVM was not asked");
	agent_await_metric(&agent, "windows_written_total",
			   agent_metric(&agent, "windows_written_total") + 5);
	expect_lacks(read_text(agent.child.err_path), "cannot have pid");
	child_stop(&jvm, SIGKILL);
	agent_stop(&agent);
}
