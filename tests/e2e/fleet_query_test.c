// Tests rankings, outliers and comparisons over a fleet whose costs are known.
#include "base/clock.h"
#include "support/cluster.h"
#include "support/folded.h"
#include "support/requests.h"

struct load {
	const char *service, *version, *method;
	unsigned host, percent_of_core, first_round;
};

// Sends two rounds of ten seconds. Version 2 starts with the second round, and web-4 spins on a
// lock.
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
	cr_assert_eq(server_post_windows(server, windows, 2), 200);
}

Test(fleet_query, a_native_leaf_shows_its_java_caller_in_text_only)
{
	struct server server = server_start("--store fleet");
	run_ok("printf '%%s\\n' 'Shop.main_[j];Zip.pack_[j];deflate 3' "
	       "'Shop.main_[j];Log.rotate_[j];deflate 1' 'Shop.main_[j] 1' | "
	       "smolder convert - --push %s",
	       server.url);
	const char *top = server_query(&server, "--top method").out;
	expect_contains(top, "  deflate  75% from Zip.pack\n");
	expect_contains(top, "  Shop.main\n");
	cr_expect_str_eq(server_api(&server, "top?by=method", "/rows/0/name"), "deflate");
}

static void expect_fleet_results(const char *options)
{
	struct server server = server_start(options);
	expect_contains(server_query(&server, "--top service").err, "holds no window");
	cr_expect_str_eq(server_api(&server, "outliers", "/rows"), "[ ]");
	send_known_fleet(&server);
	cr_expect_str_eq(server_query(&server, "--top service").out,
			 "cpu: 5.500 cores on average over 20 s\n\n"
			 "  share        cores  service\n"
			 "  90.9%        5.000  shop\n"
			 "   9.1%        0.500  db\n");
	expect_contains(server_query(&server, "--top method --limit 1").out,
			"  75.5%        4.150        4.150  render\nand 3 more");
	expect_contains(server_query(&server, "--top host -I spin").out,
			"  host\n  10.9%        0.600  web-4\n");
	expect_lacks(server_query(&server, "--top service -X scan").out, "db");
	expect_contains(server_query(&server, "--top method -I spi").err, "no stack is left");
	expect_contains(server_query(&server, "--top colour").err,
			"no sample has the label 'colour'");
	expect_contains(server_query(&server, "--outliers --limit 1").out,
			"web-4 (shop): spin, 60.0% against 0.0%\n");
	expect_contains(server_query(&server, "--outliers --where service=db").err, "no peers");
	const char *diff = server_query(&server, "--where service=shop --compare version=1,2").out;
	expect_contains(diff, "version=1: 4.000 cores on 4 hosts, 1.000 each\nversion=2: 2.000 "
			      "cores on 1 host, 2.000 each\n");
	expect_contains(diff, "parse");
	expect_contains(server_query(&server, "--compare version=1,2 -o svg").out, "<svg");
	expect_contains(server_query(&server, "--compare version=1,3").err,
			"version=3: no 'cpu' sample");

	cr_expect_str_eq(server_api(&server, "top?by=host", "/rows/0/name"), "web-1");
	cr_expect_str_eq(server_api(&server, "top?by=host", "/rows/0/rate"), "1.5");
	cr_expect_str_eq(server_api(&server, "top?by=method&where=service=db", "/rows/0/share"),
			 "1");
	cr_expect_str_eq(server_api(&server, "outliers", "/rows/0/peers"), "4");
	expect_near(atof(server_api(&server, "outliers", "/rows/0/distance")), 0.6, 0.01);
	cr_expect_str_eq(server_api(&server, "compare?by=version&before=1&after=2", "/after/rate"),
			 "2");
	expect_contains(server_api(&server, "compare?by=version", "/error"), "two of its values");
	cr_expect_str_eq(server_api(&server, "timeline?by=service&step=3600", "/series/1/total"),
			 "10000000000");
}

Test(fleet_query, ranks_and_compares_from_a_folder)
{
	expect_fleet_results("--store fleet");
}

Test(fleet_query, ranks_and_compares_from_clickhouse)
{
	struct test_cluster cluster = test_cluster_start();
	expect_fleet_results(test_cluster_options(&cluster, 0));
}

Test(fleet_query, a_value_that_starts_with_a_tilde_is_no_pattern)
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
	expect_contains(server_query(&server, "--outliers").out,
			"web-2 (~(a+.[$): spin, 100.0% against 0.0%");
	const char *diff = server_query(&server, "--compare 'service=~.,~(a+.[$'").out;
	expect_contains(diff, "service=~.: ");
	expect_contains(diff, "parse");
	expect_lacks(diff, "scan");
}
