// Tests `smolder serve` as agents, scripts and people use it.
#include "base/clock.h"
#include "base/gzip.h"
#include "push/wire.h"
#include "support/folded.h"
#include "support/requests.h"
#include "support/server.h"
#include "support/window_details.h"

#include <signal.h>

#define FIXTURE SOURCE_DIR "/tests/fuzz/ingest/v1.bin"

Test(serve, counts_a_repeated_window_of_version_1_once_even_after_a_kill)
{
	for (int life = 0; life < 2; life++) {
		struct server server =
			server_start("--store fleet --retention 36500d --roll-up-after 9000d");
		cr_expect_eq(server_post(&server, FIXTURE, ""), 200);
		cr_expect_eq(server_post(&server, FIXTURE, ""), 200);
		cr_expect_str_eq(server_query(&server, "--by service -o collapsed").out,
				 "shop;main;parse 3\nshop;main;render 4\n");
		cr_expect_eq(child_stop(&server.child, life ? SIGTERM : SIGKILL).status,
			     life ? 0 : 128 + SIGKILL);
	}
}

Test(serve, keeps_the_requests_of_version_2_and_gives_them_to_a_reader)
{
	struct server server = server_start("--store fleet --retention 36500d");
	cr_expect_eq(server_post(&server, SOURCE_DIR "/tests/fuzz/ingest/v2.bin", ""), 200);
	CLEANUP(store_close) struct store *store = NULL;
	assert_ok(store_open(&(struct store_options){server.url}, &store));
	expect_fixture_2(store);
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
	cr_expect_eq(server_post_bytes(&server, body.items, body.count - 1), 400);
	body.items[body.count / 2] ^= 1;
	cr_expect_eq(server_post_bytes(&server, body.items, body.count), 400);
	cr_expect_eq(server_post_bytes(&server, "", 0), 400);
	cr_expect_eq(server_post_windows(&server, windows, ARRAY_SIZE(windows)), 413);
	run_ok("truncate -s 17M long; head -c 65M /dev/zero | gzip -1 >dense");
	cr_expect_eq(server_post(&server, "long", ""), 413);
	expect_contains(read_text(temp_path("reply")), "16");
	cr_expect_eq(server_post(&server, "dense", ""), 413);
	gzip_compress("\x08\x03", 2, &newer);
	cr_expect_eq(server_post_bytes(&server, newer.items, newer.count), 501);
	expect_contains(read_text(temp_path("reply")), "upgrade");

	windows[1].profile->start_ns = now_ns - 2 * 86400 * NS_PER_S;
	cr_expect_eq(server_post_windows(&server, windows, 2), 422);
	expect_contains(read_text(temp_path("reply")), "--retention");
	windows[1].profile->start_ns = now_ns + 2 * 86400 * NS_PER_S;
	cr_expect_eq(server_post_windows(&server, windows, 2), 422);
	windows[1].id.origin = 0;
	cr_expect_eq(server_post_windows(&server, windows, 2), 400);

	expect_contains(server_query(&server, "").err, "holds no window");
	cr_expect_eq(server_post_windows(&server, windows, 1), 200);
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
	expect_contains(server_query(&server, "--token-file read.token").err, "SSL_CERT_FILE");
	setenv("SSL_CERT_FILE", temp_path("cert.pem"), 1);
	const char *push = format("smolder convert in.folded --push %s", server.url);
	expect_contains(run("%s", push).err, "--push-token-file");
	expect_contains(run("%s --push-token-file read.token", push).err, "HTTP 401");
	run_ok("%s --push-token-file write.token", push);
	expect_contains(server_query(&server, "").err, "--token-file");
	cr_expect_eq(server_query(&server, "--token-file write.token").status, 1);
	cr_expect_str_eq(server_query(&server, "--token-file read.token -o collapsed").out,
			 "a;b 2\n");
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
	cr_assert_eq(server_post_windows(&server, &window, 1), 200);
	cr_assert_eq(server_query(&server, "-f in.pb.gz").status, 0);
	for (int i = 0; i < 2; i++)
		run_ok("smolder convert in.pb.gz --push %s --label 'build=it=\"7\"' -f copy.folded",
		       server.url);
	uint64_t total = folded_sum(read_text(temp_path("copy.folded")), "*");
	cr_expect_gt(total, 0);
	cr_expect_eq(
		folded_sum(server_query(&server, "--where 'build=it=\"7\"' -o collapsed").out, "*"),
		total);
}

Test(serve, its_systemd_unit_verifies)
{
	cr_expect_str_empty(run_ok(
		"sed \"s|/usr/bin/smolder|$(command -v smolder)|\" " SOURCE_DIR
		"/packaging/systemd/smolder-serve.service >smolder-serve.service && "
		"systemd-analyze verify --man=no smolder-serve.service 2>&1 | sed -n /smolder/p"));
}
