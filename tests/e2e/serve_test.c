// `smolder serve` as agents, scripts and people meet it.
#include "base/clock.h"
#include "base/gzip.h"
#include "push/wire.h"
#include "support/fleet.h"
#include "support/folded.h"

#include <json-c/json.h>
#include <signal.h>

#define FIXTURE SOURCE_DIR "/tests/fuzz/ingest/v1.bin"

static int post(const struct server *server, const char *path, const char *options)
{
	return atoi(run_ok(CURL "-o reply -w '%%{http_code}' --data-binary @%s %s %s/api/v1/ingest",
			   path, options, server->url));
}

static int post_bytes(const struct server *server, const void *data, size_t size)
{
	FILE *file = fopen(temp_path("body"), "we");
	fwrite(data, 1, size, file);
	fclose(file);
	return post(server, "body", "");
}

static int post_windows(const struct server *server, const struct window *windows, size_t count)
{
	CLEANUP(vec_free) struct byte_vec body = {0};
	wire_encode(windows, count, &body);
	return post_bytes(server, body.items, body.count);
}

static struct outcome query(const struct server *server, const char *options)
{
	return run("smolder query --store %s %s", server->url, options);
}

Test(serve, counts_a_repeated_window_of_version_1_once_even_after_a_kill)
{
	for (int life = 0; life < 2; life++) {
		struct server server =
			server_start("--store fleet --retention 36500d --roll-up-after 9000d");
		cr_expect_eq(post(&server, FIXTURE, ""), 200);
		cr_expect_eq(post(&server, FIXTURE, ""), 200);
		cr_expect_str_eq(query(&server, "--by service -o collapsed").out,
				 "shop;main;parse 3\nshop;main;render 4\n");
		cr_expect_eq(child_stop(&server.child, life ? SIGTERM : SIGKILL).status,
			     life ? 0 : 128 + SIGKILL);
	}
}

Test(serve, a_body_that_is_damaged_or_too_large_stores_nothing)
{
	struct server server = server_start("--store fleet --retention 1d");
	uint64_t seed = 1, now_ns = clock_unix_ns();
	struct window windows[WIRE_MAX_WINDOWS + 1];
	for (size_t i = 0; i < ARRAY_SIZE(windows); i++)
		windows[i] = random_window(&seed, (struct window_id){1, i + 1}, now_ns);
	struct byte_vec body = {0}, newer = {0};
	wire_encode(windows, 2, &body);
	cr_expect_eq(post_bytes(&server, body.items, body.count - 1), 400);
	body.items[body.count / 2] ^= 1;
	cr_expect_eq(post_bytes(&server, body.items, body.count), 400);
	cr_expect_eq(post_bytes(&server, "", 0), 400);
	cr_expect_eq(post_windows(&server, windows, ARRAY_SIZE(windows)), 413);
	run_ok("truncate -s 17M long; head -c 65M /dev/zero | gzip -1 >dense");
	cr_expect_eq(post(&server, "long", ""), 413);
	expect_contains(read_text(temp_path("reply")), "16");
	cr_expect_eq(post(&server, "dense", ""), 413);
	gzip_compress("\x08\x02", 2, &newer);
	cr_expect_eq(post_bytes(&server, newer.items, newer.count), 501);
	expect_contains(read_text(temp_path("reply")), "upgrade");

	windows[1].profile->start_ns = now_ns - 2 * 86400 * NS_PER_S;
	cr_expect_eq(post_windows(&server, windows, 2), 422);
	expect_contains(read_text(temp_path("reply")), "--retention");
	windows[1].profile->start_ns = now_ns + 2 * 86400 * NS_PER_S;
	cr_expect_eq(post_windows(&server, windows, 2), 422);
	windows[1].id.origin = 0;
	cr_expect_eq(post_windows(&server, windows, 2), 400);

	expect_contains(query(&server, "").err, "holds no window");
	cr_expect_eq(post_windows(&server, windows, 1), 200);
	expect_contains(run_ok(CURL "%s/metrics", server.url),
			"\nsmolder_ingest_windows_total 1\n");
}

Test(serve, tokens_and_tls_guard_writing_and_reading)
{
	run_ok("echo writer >write.token; echo reader >read.token; echo 'a;b 2' >in.folded; "
	       "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "
	       "/CN=test "
	       "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem");
	struct server server = server_start(
		"--store fleet --write-token-file write.token --read-token-file read.token "
		"--tls-cert-file cert.pem --tls-key-file key.pem");
	expect_contains(server.url, "https://");
	expect_contains(query(&server, "--token-file read.token").err, "SSL_CERT_FILE");
	setenv("SSL_CERT_FILE", temp_path("cert.pem"), 1);
	const char *push = format("smolder convert in.folded --push %s", server.url);
	expect_contains(run("%s", push).err, "--push-token-file");
	expect_contains(run("%s --push-token-file read.token", push).err, "HTTP 401");
	run_ok("%s --push-token-file write.token", push);
	expect_contains(query(&server, "").err, "--token-file");
	cr_expect_eq(query(&server, "--token-file write.token").status, 1);
	cr_expect_str_eq(query(&server, "--token-file read.token -o collapsed").out, "a;b 2\n");
}

Test(serve, needs_no_root_and_reads_a_config_file)
{
	require_root();
	run_ok("mkdir home; cp \"$(command -v smolder)\" home; chmod 755 .; chown 65534 home; "
	       "printf 'store = home/fleet\\nlisten = 127.0.0.1:0\\n' >home/serve.conf; chmod a+rx "
	       "home/*");
	struct child child = child_start(AS_NOBODY " home/smolder serve --config home/serve.conf");
	child_await(&child, "Serving at http://127.0.0.1:");
	cr_expect_eq(child_stop(&child, SIGINT).status, 0);
}

Test(serve, outlives_a_hang_up_under_nohup_only)
{
	struct server server = server_await(child_start("nohup " SERVER_COMMAND " --store fleet"));
	kill(server.child.pid, SIGHUP);
	sleep_ms(200);
	cr_expect_str_eq(run_ok(CURL "%s/healthz", server.url), "ok\n");
	cr_expect_eq(child_stop(&server.child, SIGTERM).status, 0);
	server = server_await(
		child_start("env --default-signal=HUP " SERVER_COMMAND " --store fleet"));
	cr_expect_eq(child_stop(&server.child, SIGHUP).status, 0);
}

// Only the server's view of the time changes.
Test(serve, a_clock_that_steps_forward_expires_nothing)
{
	run_ok("echo +0 >offset; echo 'a;b 2' >in.folded");
	struct server server = server_await(child_start(
		"env LD_PRELOAD=$(echo /usr/lib/*/faketime/libfaketimeMT.so.1) FAKETIME_NO_CACHE=1 "
		"FAKETIME_TIMESTAMP_FILE=$PWD/offset FAKETIME_DONT_FAKE_MONOTONIC=1 "
		"ASAN_OPTIONS=verify_asan_link_order=0:${ASAN_OPTIONS-} " SERVER_COMMAND
		" --store fleet --retention 1h --roll-up-after 1s"));
	run_ok("smolder convert in.folded --push %s", server.url);
	run_ok("echo +30d >next && mv next offset");
	child_await(&server.child, "stepped forward");
	cr_expect_eq(child_stop(&server.child, SIGTERM).status, 0);
	cr_expect_str_eq(run_ok("smolder query --store fleet -o collapsed"), "a;b 2\n");
}

Test(serve, names_mistakes)
{
	expect_contains(run("smolder serve").err, "needs --store");
	expect_contains(run(SERVER_COMMAND " --store fleet --cluster main").err,
			"for a clickhouse:// store");
	expect_contains(run("smolder serve --listen 127.0.0.1:0 --store http://127.0.0.1:1").err,
			"can only be read");
	expect_contains(run("smolder convert x --label a=b").err, "--label is for --push");
	expect_contains(run("smolder convert x --push ftp://127.0.0.1").err, "pyroscope+http://");
	expect_contains(run("smolder query --store fleet --labels -I main").err, "--top LABEL");
	expect_contains(run("smolder query --store fleet --compare version").err,
			"LABEL=BEFORE,AFTER");
}

Test(serve, a_file_with_a_time_counts_once_and_may_be_written_too)
{
	struct server server = server_start("--store fleet");
	uint64_t seed = 2;
	struct window window = random_window(&seed, (struct window_id){1, 1}, clock_unix_ns());
	cr_assert_eq(post_windows(&server, &window, 1), 200);
	cr_assert_eq(query(&server, "-f in.pb.gz").status, 0);
	for (int i = 0; i < 2; i++)
		run_ok("smolder convert in.pb.gz --push %s --label 'build=it=\"7\"' -f copy.folded",
		       server.url);
	uint64_t total = folded_sum(read_text(temp_path("copy.folded")), "*");
	cr_expect_gt(total, 0);
	cr_expect_eq(folded_sum(query(&server, "--where 'build=it=\"7\"' -o collapsed").out, "*"),
		     total);
}

struct load {
	const char *service, *version, *method;
	unsigned host, percent_of_core, first_round;
};

// Two rounds of ten seconds. Version 2 starts with the second, and web-4 spins on a lock.
static void send_known_fleet(const struct server *server)
{
	static const struct load loads[] = {
		{"shop", "1", "render", 1, 100},  {"shop", "1", "render", 2, 100},
		{"shop", "1", "render", 3, 100},  {"shop", "1", "render", 4, 40},
		{"shop", "1", "spin", 4, 60},	  {"shop", "2", "render", 5, 150, 1},
		{"shop", "2", "parse", 5, 50, 1}, {"db", "9", "scan", 1, 50}};
	struct window windows[2];
	for (unsigned round = 0; round < 2; round++) {
		struct profile *profile = profile_create(RESOLUTION_NONE);
		profile->start_ns =
			round ? windows[0].profile->end_ns : clock_unix_ns() - 60 * NS_PER_S;
		profile->end_ns = profile->start_ns + 10 * NS_PER_S;
		profile_add_event(profile, &(struct event){"cpu", UNIT_NANOSECONDS, NS_PER_MS});
		for (const struct load *load = loads; load < loads + ARRAY_SIZE(loads); load++) {
			uint32_t labels = profile_set_label(profile, 0, LABEL_HOST,
							    format("web-%u", load->host));
			labels = profile_set_label(profile, labels, LABEL_SERVICE, load->service);
			labels = profile_set_label(profile, labels, "version", load->version);
			uint32_t frames[] = {
				profile_add_frame_text(profile, &(struct frame_text){"main"}),
				profile_add_frame_text(profile,
						       &(struct frame_text){load->method})};
			uint64_t count = load->percent_of_core * 100ULL;
			if (round >= load->first_round)
				profile_add_sample(
					profile,
					(struct sample){0, count, count * NS_PER_MS, 0,
							profile_add_stack(profile, frames, 2),
							labels});
		}
		windows[round] = (struct window){{7, round + 1}, profile};
	}
	cr_assert_eq(post_windows(server, windows, 2), 200);
}

// `pointer` is a JSON pointer into the reply.
static const char *api(const struct server *server, const char *route, const char *pointer)
{
	const char *text = run_ok(CURL "'%s/api/v1/%s'", server->url, route);
	struct json_object *value;
	cr_assert_eq(json_pointer_get(json_tokener_parse(text), pointer, &value), 0, "no %s in %s",
		     pointer, text);
	return json_object_get_string(value);
}

static void expect_fleet_answers(const char *options)
{
	struct server server = server_start(options);
	expect_contains(query(&server, "--top service").err, "holds no window");
	cr_expect_str_eq(api(&server, "outliers", "/rows"), "[ ]");
	send_known_fleet(&server);
	cr_expect_str_eq(query(&server, "--top service").out,
			 "cpu: 5.500 cores on average over 20 s\n\n"
			 "  share        cores  service\n"
			 "  90.9%        5.000  shop\n"
			 "   9.1%        0.500  db\n");
	expect_contains(query(&server, "--top method --limit 1").out,
			"  75.5%        4.150        4.150  render\nand 3 more");
	expect_contains(query(&server, "--top host -I spin").out,
			"  host\n  10.9%        0.600  web-4\n");
	expect_lacks(query(&server, "--top service -X scan").out, "db");
	expect_contains(query(&server, "--top method -I spi").err, "no stack is left");
	expect_contains(query(&server, "--top colour").err, "no sample has the label 'colour'");
	expect_contains(query(&server, "--outliers --limit 1").out,
			"web-4 (shop): spin, 60.0% against 0.0%\n");
	expect_contains(query(&server, "--outliers --where service=db").err, "no peers");
	const char *diff = query(&server, "--where service=shop --compare version=1,2").out;
	expect_contains(diff, "version=1: 4.000 cores on 4 hosts, 1.000 each\nversion=2: 2.000 "
			      "cores on 1 host, 2.000 each\n");
	expect_contains(diff, "parse");
	expect_contains(query(&server, "--compare version=1,2 -o svg").out, "<svg");
	expect_contains(query(&server, "--compare version=1,3").err, "version=3: no 'cpu' sample");

	cr_expect_str_eq(api(&server, "top?by=host", "/rows/0/name"), "web-1");
	cr_expect_str_eq(api(&server, "top?by=host", "/rows/0/rate"), "1.5");
	cr_expect_str_eq(api(&server, "top?by=method&where=service=db", "/rows/0/share"), "1");
	cr_expect_str_eq(api(&server, "outliers", "/rows/0/peers"), "4");
	expect_near(atof(api(&server, "outliers", "/rows/0/distance")), 0.6, 0.01);
	cr_expect_str_eq(api(&server, "compare?by=version&before=1&after=2", "/after/rate"), "2");
	expect_contains(api(&server, "compare?by=version", "/error"), "two of its values");
	cr_expect_str_eq(api(&server, "timeline?by=service&step=3600", "/series/1/total"),
			 "10000000000");
}

Test(serve, answers_fleet_questions_from_a_folder)
{
	expect_fleet_answers("--store fleet");
}

Test(serve, answers_fleet_questions_from_clickhouse)
{
	struct test_cluster cluster = test_cluster_start();
	expect_fleet_answers(test_cluster_options(&cluster, 0));
}

Test(serve, a_value_that_starts_with_a_tilde_is_no_pattern)
{
	struct server server = server_start("--store fleet");
	static const char *const pushes[][3] = {{"~(a+.[$", "web-1", "render"},
						{"~(a+.[$", "web-2", "spin"},
						{"~.", "web-3", "parse"},
						{"~b", "web-3", "scan"}};
	for (size_t i = 0; i < ARRAY_SIZE(pushes); i++)
		run_ok("echo 'main;%s 1000' | smolder convert - --push %s --label 'service=%s' "
		       "--label host=%s",
		       pushes[i][2], server.url, pushes[i][0], pushes[i][1]);
	expect_contains(query(&server, "--outliers").out,
			"web-2 (~(a+.[$): spin, 100.0% against 0.0%");
	const char *diff = query(&server, "--compare 'service=~.,~(a+.[$'").out;
	expect_contains(diff, "service=~.: ");
	expect_contains(diff, "parse");
	expect_lacks(diff, "scan");
}

Test(serve, its_systemd_unit_verifies)
{
	cr_expect_str_empty(run_ok(
		"sed \"s|/usr/bin/smolder|$(command -v smolder)|\" " SOURCE_DIR
		"/packaging/systemd/smolder-serve.service >smolder-serve.service && "
		"systemd-analyze verify --man=no smolder-serve.service 2>&1 | sed -n /smolder/p"));
}
