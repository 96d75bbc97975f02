// Tests that a server finds deploys in its store by itself, and reports them in the API and the
// metrics.
#include "base/json.h"
#include "base/text.h"
#include "support/await.h"
#include "support/cluster.h"
#include "support/deploys.h"
#include "support/server.h"
#include "support/windows.h"

#include <signal.h>

static void write_deploys(const struct store_options *options)
{
	CLEANUP(store_close) struct store *store = NULL;
	assert_ok(store_open(options, &store));
	uint64_t minute = clock_unix_ns() / DEPLOY_MINUTE_NS;
	struct simulation simulations[] = {
		{AWKWARD_NAME, "prod", 1, 10, 4, 10, CHANGE_SLOWER_METHOD, true},
		{AWKWARD_NAME, "staging", 2, 10, 4, 10, CHANGE_NOTHING, true},
		{"undone", NULL, 3, 20, 4, 20, CHANGE_NEW_METHOD, .rolled_back_after = 12},
		// It was deployed hours before the server started, and has more pods than are read.
		{"earlier", NULL, 4, 300, 36, 10, CHANGE_SLOWER_METHOD},
	};
	for (size_t i = 0; i < ARRAY_SIZE(simulations); i++) {
		simulations[i].start_ns = (minute - simulations[i].start_ns) * DEPLOY_MINUTE_NS;
		simulate_deploy(store, &simulations[i]);
	}
}

static const char *field(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key)) ?: "null";
}

// Returns a line for each deploy, once the server has judged them.
static const char *await_deploys(const struct server *server)
{
	struct json_object *reply;
	AWAIT(!text_equals(field(reply = json_tokener_parse(
					 run_ok(CURL "--fail %s/api/v1/regressions", server->url)),
				 "checked"),
			   "0"),
	      "no deploy was judged: %s", json_object_get_string(reply));
	struct json_object *deploys = json_object_object_get(reply, "deploys");
	const char *lines = "";
	for (size_t i = 0; i < json_object_array_length(deploys); i++) {
		struct json_object *row = json_object_array_get_idx(deploys, i);
		lines = format("%s%s/%s %s %s %s %s running=%s final=%s error=%s%s\n", lines,
			       field(row, "namespace"), field(row, "service"), field(row, "before"),
			       field(row, "after"), field(row, "verdict"), field(row, "basis"),
			       field(row, "running"), field(row, "final"), field(row, "error"),
			       strstr(field(row, "summary"), PLANTED_METHOD) ? " named" : "");
	}
	return lines;
}

static void expect_reports(const char *server_options)
{
	struct server server = server_start(server_options);
	cr_expect_str_eq(
		await_deploys(&server),
		"prod/" AWKWARD_NAME
		" 1.4 1.5 regression request running=true final=false error=null named\n"
		"staging/" AWKWARD_NAME
		" 1.4 1.5 clear request running=true final=false error=null\n"
		"/undone 1.4 1.5 regression cpu running=false final=false error=null named\n"
		"/earlier 1.4 1.5 regression cpu running=true final=true error=null named\n");
	const char *metrics = run_ok(CURL "--fail %s/metrics", server.url);
	const char *series =
		"\nsmolder_regression_percent{service_name=\"a'b\\\"c\\\\d; </script>"
		"\t\xc3\xa9\",service_namespace=\"prod\",before=\"1.4\",after=\"1.5\"} ";
	cr_assert_not_null(strstr(metrics, series), "%s", metrics);
	// The speeds of four hosts against four others make a standard error of 3.5%.
	double percent = strtod(strstr(metrics, series) + strlen(series), NULL);
	cr_expect(percent > 0 && percent < 10 + 4 * 3.5, "%g", percent);
	expect_contains(metrics, "\"staging\",before=\"1.4\",after=\"1.5\"} 0\n");
	expect_contains(metrics,
			"\"undone\",service_namespace=\"\",before=\"1.4\",after=\"1.5\"} 0\n");
	expect_contains(metrics, "\nsmolder_regression_check_failures_total 0\n");
	cr_expect_eq(child_stop(&server.child, SIGTERM).status, 0);
}

Test(regressions, a_server_reports_them_unasked)
{
	write_deploys(&(struct store_options){temp_path("fleet"), .writable = true});
	expect_reports("--store fleet");
	struct server tolerant = server_start("--store fleet --regression-above 30");
	expect_lacks(await_deploys(&tolerant), " regression ");
}

Test(regressions, clickhouse_gives_the_same_reports)
{
	struct test_cluster cluster = test_cluster_start();
	write_deploys(&(struct store_options){test_cluster_url(&cluster, 0), .writable = true,
					      .cluster = TEST_CLUSTER});
	expect_reports(test_cluster_options(&cluster, 0));
}
