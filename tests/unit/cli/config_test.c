#include "cli/capture_options.h"
#include "cli/config.h"
#include "cli/service_options.h"
#include "http/server.h"
#include "store/store.h"
#include "support/check.h"

static const struct command command = {
	.name = "agent",
	.groups = {&target_option_group, &capture_option_group, &keeping_options, &listen_options,
		   &config_options},
};

// Each test is a process of its own.
static struct capture_options capture;
static struct store_options store;
static struct http_options http;
static struct config config;

static struct error *parse(const char *text, char *option, char *value)
{
	free(TAKE(config.text));
	char *argv[] = {"--config", (char *)temp_file(text), option, value, NULL};
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	return config_parse_command(&command,
				    (void *[]){&capture, &capture, &store, &http, &config},
				    option ? 4 : 2, argv, &arguments);
}

Test(config, keys_are_the_long_options)
{
	assert_ok(parse("\xef\xbb\xbf# mine = yes\r\n\n  max-size=2M \r\nstore = \" a#b \"\nall\n"
			"wakers = false\nallow-host = a\nallow-host = b=c",
			NULL, NULL));
	cr_expect_eq(store.max_bytes, 2 << 20);
	cr_expect_str_eq(store.location, " a#b ");
	cr_expect(capture.target.all && !capture.wakers);
	cr_assert_eq(http.allowed_hosts.count, 2);
	cr_expect_str_eq(http.allowed_hosts.items[1], "b=c");
}

Test(config, the_command_line_comes_on_top)
{
	assert_ok(parse("store = a\nmax-size = 1M\n", "--store", "b"));
	cr_expect_str_eq(store.location, "b");
	cr_expect_eq(store.max_bytes, 1 << 20);
	assert_ok(parse("interval = 1ms\n", "-F", "7"));
	cr_expect(capture.frequency == 7 && !capture.interval);
}

Test(config, a_mistake_is_named_by_its_line)
{
	expect_error(parse("all\nretenshun = 3d\n", NULL, NULL), ":2: unknown key 'retenshun'");
	expect_error(parse("\n\nmax-size = lots\n", NULL, NULL), ":3: bad --max-size");
	expect_error(parse("store\n", NULL, NULL), "needs a value");
	expect_error(parse("all = maybe\n", NULL, NULL), "true or false");
	expect_error(parse("config = other\n", NULL, NULL), "unknown key");
}

Test(config, lines_may_end_in_a_carriage_return_alone)
{
	assert_ok(parse("# mine\rread-token-file = token\r", NULL, NULL));
	cr_expect_str_eq(http.read_token_file, "token");
	expect_error(parse("all\r\n\r\nstore\r\n", NULL, NULL), ":3: store needs a value");
}

static void expect_store(const char *line, const char *location)
{
	store.location = NULL;
	assert_ok(parse(line, NULL, NULL));
	cr_expect_str_eq(store.location, location, "%s gave '%s'", line, store.location);
}

Test(config, a_comment_after_a_value_does_not_become_part_of_it)
{
	expect_store("store = /srv/a # the big disk\n", "/srv/a");
	expect_store("store = \"/srv/a\"\t# the big disk\n", "/srv/a");
	expect_store("store = \"/srv/a #1\" # the \"big\" disk\n", "/srv/a #1");
	expect_store("store = \"/srv/a\" # it was \"/srv/b\"\n", "/srv/a");
	expect_store("store = /srv/a # the 19\" rack\n", "/srv/a");
	assert_ok(parse("store = \"/srv/a #1\"\n", NULL, NULL));
	cr_expect_str_eq(store.location, "/srv/a #1");
}

Test(config, a_comment_may_follow_a_flag)
{
	assert_ok(parse("wakers # cost = small\nall = false # for now\n", NULL, NULL));
	cr_expect(capture.wakers && !capture.target.all);
}

Test(config, a_hash_within_a_value_stays)
{
	expect_store("store = http://db/smolder#main\n", "http://db/smolder#main");
	expect_store("store = ^[#a]+#$ # a pattern\n", "^[#a]+#$");
	expect_store("store = \"#1\"\n", "#1");
	expect_store("store = \"say \"hi\" #1\"\n", "say \"hi\" #1");
	expect_store("store = \"19\" #1\"\n", "19\" #1");
	expect_store("store = \"a\" #\"b\"\n", "a\" #\"b");
}

Test(config, a_hash_that_may_be_either_is_refused)
{
	expect_error(parse("store = name=\"a #1\"\n", NULL, NULL), ":1: this '#' may start");
	expect_error(parse("store = \"/srv/a # big\n", NULL, NULL), "double quotes");
	expect_error(parse("store = #1\n", NULL, NULL), "store needs a value");
	expect_error(parse("store = #1\n", NULL, NULL), "double quotes");
}

Test(config, a_pasted_no_break_space_is_named)
{
	expect_error(parse("store =\u00a0/srv/a\n", NULL, NULL), ":1: a no-break space");
	expect_error(parse("store = /srv/a\u00a0# big\n", NULL, NULL), ":1: a no-break space");
	expect_store("store = /srv/a\u00a0b\n", "/srv/a\u00a0b");
}

Test(config, keys_and_fixed_words_may_have_any_case)
{
	assert_ok(parse("Max-Size = 2M\nSTORE = /Srv\nWakers = TRUE\nALL = False\njava = PerfMap\n",
			NULL, NULL));
	cr_expect_eq(store.max_bytes, 2 << 20);
	cr_expect_str_eq(store.location, "/Srv");
	cr_expect(capture.wakers && !capture.target.all);
	cr_expect_eq(capture.runtime.java, JAVA_PERFMAP);
	assert_ok(parse("EVENT = wall\n", "-e", "cpu"));
	cr_expect_str_eq(capture.events, "cpu");
}

Test(config, events_may_have_any_case_but_functions_keep_theirs)
{
	assert_ok(parse(
		"event = "
		"CPU,Off-CPU,Alloc@1M,Page-Faults,llc-load-misses,JVM_Sleep,UProbe:libZ:Lock\n",
		NULL, NULL));
	cr_expect_str_eq(
		capture.events,
		"cpu,off-cpu,alloc@1M,page-faults,LLC-load-misses,JVM_Sleep,uprobe:libZ:Lock");
}

Test(config, a_narrower_target_on_the_command_line_replaces_all)
{
	assert_ok(parse("all\n", "--name", "Shop"));
	cr_expect(!capture.target.all);
	assert_ok(parse("all\n", "4711", "4712"));
	cr_expect(!capture.target.all);
}

Test(config, all_on_the_command_line_replaces_a_narrower_target)
{
	assert_ok(parse("name = Shop\npid = 1\ncgroup = /app\n", "-a", "-g"));
	cr_expect(capture.target.all);
	cr_expect(!capture.target.name && !capture.target.cgroup && !capture.target.pids.count);
}

Test(config, a_line_without_its_equals_sign_is_not_repeated)
{
	CLEANUP(error_destroy)
	struct error *err = parse("store: clickhouse://me:sesame@db/smolder\n", NULL, NULL);
	expect_contains(err->message, ":1: no '=' follows 'store'");
	expect_lacks(err->message, "sesame");
}
