// Tests the API of a live agent.
#include "base/cleanup.h"
#include "support/agent.h"
#include "support/folded.h"
#include "support/server.h"

#include <json-c/json.h>
#include <signal.h>

DEFINE_CLEANUP(json_object_put, struct json_object *)

#define SERVICE "a\"b'\\c<script>"
#define SERVICE_IN_URL "a%22b%27%5Cc%3Cscript%3E"

// Two services, burn and SERVICE, have run and ended.
static struct agent start_with_history(void)
{
	struct agent agent = agent_start("-F 499");
	sandbox_run("ln -s $EXAMPLES/burn other; OTEL_SERVICE_NAME=$(cat %s) bash -c './other 0.5; "
		    "sleep 1; exit' &\n"
		    "$EXAMPLES/burn 1; wait",
		    temp_file(SERVICE));
	agent_await_window(&agent);
	return agent;
}

static struct json_object *get_json(const struct agent *agent, const char *path)
{
	const char *text = agent_get(agent, path);
	struct json_object *json = json_tokener_parse(text);
	cr_assert_not_null(json, "%s", text);
	return json;
}

static struct json_object *at(struct json_object *json, const char *pointer)
{
	struct json_object *found = NULL;
	cr_assert_eq(json_pointer_get(json, pointer, &found), 0, "no %s in %s", pointer,
		     json_object_to_json_string(json));
	return found;
}

static uint64_t sum_of(struct json_object *numbers)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < json_object_array_length(numbers); i++)
		sum += json_object_get_uint64(json_object_array_get_idx(numbers, i));
	return sum;
}

Test(agent_api, every_route_agrees_with_query_and_labels_stay_text)
{
	struct agent agent = start_with_history();
	const char *where = "where=process=~^(burn|other)$";
	const char *folded = agent_get(
		&agent, format("api/v1/profile?%s&format=collapsed&total&by=service", where));
	cr_expect_str_eq(folded, run_ok("smolder query --store store '--%s' -o collapsed --total "
					"--by service",
					where));
	uint64_t total = folded_sum(folded, "*"), quoted = folded_sum(folded, SERVICE ";*");
	cr_assert(quoted > 0 && quoted < total);

	CLEANUP(json_object_put)
	struct json_object *timeline =
		get_json(&agent, format("api/v1/timeline?%s&by=service&limit=1&step=1s", where));
	uint64_t first = sum_of(at(timeline, "/series/0/weights"));
	cr_expect(first == quoted || first == total - quoted);
	cr_expect_eq(sum_of(at(timeline, "/other/weights")), total - first);

	CLEANUP(json_object_put)
	struct json_object *labels =
		get_json(&agent, "api/v1/labels?where=process=other&where=service=" SERVICE_IN_URL);
	cr_expect_eq(json_object_get_uint64(at(labels, "/total")), quoted);
	cr_expect_str_eq(json_object_get_string(at(labels, "/labels/4/key")), "service");
	cr_expect_str_eq(json_object_get_string(at(labels, "/labels/4/values/0/value")), SERVICE);
	expect_lacks(agent_get(&agent, "api/v1/profile?format=svg&by=service"), "c<script>");
	expect_lacks(agent_get(&agent, "api/v1/profile?format=html&by=service"), "c<script>");

	const char *base = run_ok("smolder query --store store -o collapsed --where process=other");
	expect_contains(
		agent_get(&agent, "api/v1/diff?where=process=burn&base_where=process=other"),
		format("base: %.0f samples", (double)folded_sum(base, "*")));
	expect_contains(run_ok(CURL "-I '%s/api/v1/profile?format=pprof&download'", agent.url),
			"filename=\"profile.pb.gz\"");
	expect_contains(agent_get(&agent, ""), "<title>Smolder</title>");

	static const char *const mistakes[][3] = {
		{"api/v1/profile?formt=svg", "400", "'formt'"},
		{"api/v1/profile?from=12", "400", "from"},
		{"api/v1/profile?where=service=none", "404", "has those labels"},
		{"api/v1/timeline?step=1ms", "400", "whole number of seconds"},
		{"api/v1/labels?reverse", "400", "does not take it"},
		{"api/v1/diff", "400", "base_from"},
		{"api/v2/profile", "404", "nothing at"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
		const char *reply =
			run_ok(CURL "-w 'status %%{http_code}' '%s/%s'", agent.url, mistakes[i][0]);
		expect_contains(reply, format("status %s", mistakes[i][1]));
		expect_contains(reply, mistakes[i][2]);
	}
	agent_stop(&agent);
}

static uint64_t count_whole(const char *folded)
{
	return folded_sum(folded, "*") - folded_sum(folded, "*[broken: *") -
	       folded_sum(folded, "*[truncated]*");
}

Test(agent_api, the_metrics_pass_promtool_and_count_what_is_stored)
{
	struct agent agent = start_with_history();
	run_ok(CURL "%s/metrics | promtool check metrics", agent.url);
	const char *query = "smolder query --store store -o collapsed";
	const char *before = run_ok("%s", query);
	double counted = agent_metric(&agent, "samples_total{event=\"cpu\"}");
	double whole = agent_metric(&agent, "stacks_whole_total");
	const char *after = run_ok("%s", query);
	cr_expect(counted >= folded_sum(before, "*") && counted <= folded_sum(after, "*"));
	cr_expect(whole > 0 && whole >= count_whole(before) && whole <= count_whole(after));
	cr_expect_eq(agent_metric(&agent, "samples_lost_total{cause=\"ring buffer full\"}"), 0);
	cr_expect_gt(agent_metric(&agent, "agent_cpu_seconds_total"), 0);
	cr_expect_gt(agent_metric(&agent, "agent_resident_bytes"), 1e6);
	agent_stop(&agent);
}

Test(agent_api, requests_are_answered_without_root_and_the_store_is_private)
{
	struct agent agent = agent_start("-e cpu");
	pid_t web = agent_web_pid(&agent);
	expect_contains(run_ok("ss -Hltnp src %s", agent.url + strlen("http://")),
			format("((\"smolder-web\",pid=%d,", web));
	cr_expect_str_eq(run_ok("grep -hE '^(Uid|CapPrm|NoNewPrivs)' /proc/%d/task/*/status | "
				"sort -u | xargs",
				web),
			 "CapPrm: 0000000000000000 NoNewPrivs: 1 Uid: 65534 65534 65534 65534\n");
	expect_lacks(run_ok("ls -l /proc/%d/fd", web), "bpf");
	cr_expect_str_eq(run_ok("stat -c %%a store store/* | xargs"), "700 600 600 600\n");
	agent_stop(&agent);
}

Test(agent_api, listening_beyond_loopback_needs_a_token)
{
	// This runs in an empty network namespace, so that nobody could connect even if the agent
	// did listen.
	struct child refused = sandbox_start("unshare -n " AGENT_COMMAND " --listen 0.0.0.0:7117");
	struct outcome outcome = child_wait(&refused);
	cr_expect_eq(outcome.status, 2);
	expect_contains(outcome.err, "needs --read-token-file");

	struct agent agent = agent_start("-e cpu --read-token-file %s", temp_file("secret\n"));
	const char *curl = CURL "-o /dev/null -w '%{http_code}'";
	cr_expect_str_eq(run_ok("%s %s/metrics", curl, agent.url), "401");
	cr_expect_str_eq(run_ok("%s -u :secret %s/api/v1/labels", curl, agent.url), "200");
	cr_expect_str_eq(run_ok("%s %s/healthz", curl, agent.url), "200");
	agent_stop(&agent);
}

Test(agent_api, metrics_may_be_public_and_a_query_stays_within_its_memory)
{
#ifdef __SANITIZE_ADDRESS__
	cr_skip_test("ASan needs more address space than the limit allows");
#endif
	if (getenv("PRODUCT_DIR"))
		cr_skip_test("TSan needs more address space than the limit allows");
	// These sums take more than an eighth of 64 MiB.
	struct server server = server_start("--store store");
	run_ok("seq -f 'main;a_method_with_a_long_name_%%.0f 1' 60000 | smolder convert - --push "
	       "%s",
	       server.url);
	child_stop(&server.child, SIGTERM);

	struct agent agent =
		agent_start("-e cpu --query-memory 64M --public-metrics --read-token-file %s",
			    temp_file("key"));
	const char *get = CURL "-o /dev/null -w '%{http_code}'";
	cr_expect_str_eq(run_ok("%s %s/api/v1/status", get, agent.url), "401");
	cr_expect_str_eq(run_ok("%s -u :key '%s/api/v1/profile?event=samples'", get, agent.url),
			 "422");
	expect_contains(run_ok("grep 'data size' /proc/%d/limits", agent_web_pid(&agent)),
			format(" %d ", (64 + 128) << 20));
	expect_contains(run_ok("grep 'data size' /proc/%d/limits", agent.child.pid), "unlimited");
	agent_await_window(&agent); // which reads /metrics without the token
	agent_stop(&agent);
}
