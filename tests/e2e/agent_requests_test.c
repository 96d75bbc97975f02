// Tests an agent that keeps the requests of a real Tomcat and pushes them, against Tomcat's access
// log.
#include "base/text.h"
#include "support/agent.h"
#include "support/await.h"
#include "support/checkout.h"
#include "support/server.h"
#include "support/traced.h"

#include <signal.h>

#define REQUESTS 500

// Returns the trace id of the first request that the report lists, which is the slowest.
static const char *first_trace_id(const char *report)
{
	const char *id = strstr(report, "  trace_id=");
	cr_assert(id, "%s", report);
	return format("%.32s", id + strlen("  trace_id="));
}

static void check_store(const char *store, const struct checkout *checkout)
{
	const char *report = run_ok("smolder query --store %s -e wall", store);
	expect_contains(report, format("\n%d requests, ", REQUESTS));
	expect_contains(report, format(" %d ", REQUESTS / 5 * 4));
	expect_contains(report, "GET /orders/{id}\n");

	const char *slow_peer = format("127.0.0.1:%d", checkout->backend_ports[2]);
	const char *id = first_trace_id(run_ok(
		"smolder query --store %s --slower-than 190ms --where peer=%s", store, slow_peer));
	const char *logged = strstr(read_text(checkout->access_log), id);
	cr_assert(logged, "%s is not logged", id);
	const char *one = run_ok("smolder query --store %s --where trace_id=%s", store, id);
	expect_contains(one, "\n1 request, ");
	cr_expect_str_eq(first_trace_id(one), id);
	expect_contains(
		run_ok("smolder query --store %s --slower-than 190ms --peers -o collapsed", store),
		format("[peer %s]", slow_peer));
	expect_contains(run_ok("smolder query --store %s -e wall --by time", store),
			" requests      p50 ");
}

Test(agent_requests, all_are_counted_and_a_slow_one_is_found_by_its_trace_id, .init = require_root)
{
	struct checkout checkout = checkout_start(jdk_default(), "tomcat --traces --fault=backend");
	struct server server = server_start("--store fleet");
	struct agent agent = agent_await(
		child_start(AGENT_COMMAND " --window 1s --config %s --push %s %d",
			    temp_file("requests = true\n"), server.url, checkout.child.pid));
	checkout_load(&checkout, REQUESTS);
	agent_await_window(&agent);
	agent_await_metric(&agent, format("push_sent_windows_total{receiver=\"%s\"}", server.url),
			   agent_metric(&agent, "windows_written_total"));
	double windows = agent_metric(&agent, "windows_written_total");
	expect_lacks(agent_get(&agent, "metrics"), "not listed");
	agent_stop(&agent);
	child_stop(&checkout.child, SIGKILL);

	check_store("store", &checkout);
	check_store(server.url, &checkout);
	run_ok("smolder query --store store -e wall -f kept.pprof");
	cr_expect_leq(traced_read("kept.pprof")->requests.count, 9 * (windows + 1));
}

Test(agent_requests, kept_samples_have_the_right_keys_of_the_logging_context, .init = require_root)
{
	struct child example = traced_start(jdk_default(), "", "Traced 600 logback");
	struct agent agent = agent_await(child_start(AGENT_COMMAND " -F 99 --config %s %d",
						     temp_file("context = tenant\n"), example.pid));
	AWAIT(!run("smolder query --store store -e cpu --where tenant!= -I Traced.compute -o "
		   "collapsed")
		       .status,
	      "no kept sample has a tenant");
	agent_stop(&agent);
	run_ok("smolder query --store store -e cpu,wall --where tenant!= -f kept.pprof");
	cr_expect_gt(traced_check(traced_read("kept.pprof"), "agent").tenants, 0);
	expect_lacks(run_ok("smolder query --store store --labels"), "tenant");
}
