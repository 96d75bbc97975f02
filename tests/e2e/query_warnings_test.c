// Tests what a query says about labels that do not exist and about damaged windows, in every kind
// of result. Also tests what /healthz and /metrics say about a store in trouble.
#include "support/await.h"
#include "support/requests.h"

#include <limits.h>
#include <sqlite3.h>

static const char *const routes[] = {"labels?", "timeline?", "top?", "outliers?",
				     "compare?by=host&before=a&after=b&"};

static void push(const struct server *server, const char *host)
{
	run_ok("echo 'main;work 10' | smolder convert - --push %s --label service=shop --label "
	       "host=%s",
	       server->url, host);
}

static const char *headers_of(const struct server *server, const char *route)
{
	return run_ok(CURL "-D - -o /dev/null '%s/api/v1/%s'", server->url, route);
}

Test(query_warnings, an_unknown_label_names_those_that_exist)
{
	struct server server = server_start("--store fleet");
	push(&server, "a");
	push(&server, "b");
	static const struct {
		const char *options;
		int status;
	} cases[] = {
		{"--where hots=a", 1},
		{"--where hots!=a", 0},
		{"--by hots", 0},
		{"--top hots", 1},
		{"--top host --where hots=a", 1},
		{"--top method --where hots=", 0},
		{"--labels --by hots", 1},
		{"--labels --where hots!=a", 0},
		{"--outliers --by hots", 1},
		{"--compare hots=a,b", 1},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct outcome outcome = server_query(&server, cases[i].options);
		cr_expect_eq(outcome.status, cases[i].status, "%s", cases[i].options);
		expect_contains(outcome.err, "no sample has the label 'hots'");
		expect_contains(outcome.err, "the labels are: host, service");
	}
	cr_expect_str_empty(server_query(&server, "--top host --where host!=a --where idle=").err);
	expect_contains(server_query(&server, "--where host=c").err, "has those labels");

	for (size_t i = 0; i < ARRAY_SIZE(routes); i++) {
		expect_contains(
			server_api(&server, format("%swhere=hots=a", routes[i]), "/warnings/0"),
			"host, service");
		cr_expect_str_eq(server_api(&server, routes[i], "/warnings"), "[ ]");
	}
	expect_contains(server_api(&server, "timeline?by=hots", "/warnings/0"), "host, service");
	expect_contains(server_api(&server, "profile?where=hots=a", "/hint"), "host, service");
	expect_contains(headers_of(&server, "profile?by=ho%0d%0ats"),
			"Smolder-Warning: no sample has the label 'ho??ts'");
}

static void change_store(const char *sql)
{
	sqlite3 *database;
	cr_assert_eq(sqlite3_open(temp_path("fleet/smolder.db"), &database), SQLITE_OK);
	sqlite3_busy_timeout(database, INT_MAX);
	cr_assert_eq(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK, "%s",
		     sqlite3_errmsg(database));
	sqlite3_close(database);
}

static const char *health_of(const struct server *server)
{
	return run_ok(CURL "-w '%%{http_code}' %s/healthz", server->url);
}

Test(query_warnings, a_server_that_cannot_store_windows_is_not_healthy)
{
	struct server server =
		server_start("--store fleet --retention 36500d --roll-up-after 9000d");
	const char *window = SOURCE_DIR "/tests/fuzz/ingest/v1.bin";
	change_store("CREATE TRIGGER refuse BEFORE INSERT ON windows BEGIN SELECT raise(ABORT, 'no "
		     "room'); END");
	cr_expect_eq(server_post(&server, window, ""), 503);
	expect_contains(health_of(&server), "windows cannot be stored");
	expect_contains(health_of(&server), "503");
	change_store("DROP TRIGGER refuse");
	cr_expect_eq(server_post(&server, window, ""), 200);
	cr_expect_str_eq(health_of(&server), "ok\n200");
	run_ok(CURL "%s/metrics | promtool check metrics", server.url);
}

Test(query_warnings, a_server_that_cannot_roll_up_is_degraded)
{
	struct server server = server_start("--store fleet --retention 36500d --roll-up-after 1s");
	change_store("CREATE TRIGGER refuse BEFORE DELETE ON windows BEGIN SELECT raise(ABORT, 'no "
		     "room'); END");
	cr_assert_eq(server_post(&server, SOURCE_DIR "/tests/fuzz/ingest/v1.bin", ""), 200);
	AWAIT(strstr(health_of(&server), "degraded: old windows"), "%s", health_of(&server));
	expect_lacks(run_ok(CURL "%s/metrics", server.url), "maintenance_failures_total 0\n");
	change_store("DROP TRIGGER refuse");
	AWAIT(!strcmp(health_of(&server), "ok\n200"), "%s", health_of(&server));
}
