// The same three threads read alike in every layout of a dump. tests/e2e/thread_dump_test.c has the
// dumps of real JVMs.
#include "support/formats.h"

static const char *const dumps[] = {
	"fuzz/thread_dump/thread_info.txt",	  "fuzz/thread_dump/visualvm.txt",
	"fuzz/thread_dump/jconsole.txt",	  "fuzz/thread_dump/mission_control.txt",
	"fuzz/thread_dump/dump_to_file.txt",	  "fuzz/thread_dump_json/jdk.json",
	"fuzz/thread_dump_json/spring_boot.json",
};

#define JDK_JSON blob_load("fuzz/thread_dump_json/jdk.json")

static char *in_state(const struct profile *profile, const char *state)
{
	struct view view = {.threads = true, .lines = true, .states = state};
	return blob_export(profile, "collapsed", &view).data;
}

static void expect_the_three(struct blob dump, int times, const char *what)
{
	struct profile *profile = blob_import(dump);
	cr_expect_str_empty(warnings_of(profile), "%s: %s", what, warnings_of(profile));
	cr_expect_eq(count_samples(profile), 3U * times, "%s", what);
	static const char *const expected[][2] = {
		{"running", "[main];shop/Main.main:9;shop/Cart.total:31"},
		{"monitor", "[say \"hi\" 2];java/lang/Thread.run:840;shop/Cart.add:18"},
		{"park", "[café];shop/Pool.take:7;jdk/internal/misc/Unsafe.park"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		char *got = in_state(profile, expected[i][0]);
		cr_expect_str_eq(got, format("%s %d\n", expected[i][1], times), "%s: %s", what,
				 got);
	}
}

Test(thread_dump, every_layout_gives_the_same_threads)
{
	for (size_t i = 0; i < ARRAY_SIZE(dumps); i++) {
		struct blob dump = blob_load(dumps[i]);
		expect_the_three(dump, 1, dumps[i]);
		struct blob windows =
			blob_join(blob_of("\xef\xbb\xbf"), blob_replace(dump, "\n", "\r\n"));
		expect_the_three(blob_gzip(blob_join(windows, windows)), 2, dumps[i]);
		dump.size = strlen(dump.data);
		while (dump.data[dump.size - 1] == '\n')
			dump.size--;
		expect_the_three(dump, 1, dumps[i]);
	}
}

Test(thread_dump, thread_info_after_a_loggers_prefix_or_in_a_list)
{
	struct blob dump = blob_load(dumps[0]);
	expect_the_three(blob_join(blob_of("["), blob_replace(dump, "\n\"", "\n, \"")), 1,
			 "a list");
	expect_the_three(blob_replace(dump, "\n\"", "\n10:00:00 WARN - \""), 1, "a log");
}

Test(thread_dump, spring_boot_1_has_only_the_array)
{
	struct blob dump = blob_replace(blob_load(dumps[6]), "{\"threads\":", "");
	expect_the_three(blob_replace(dump, "]}\n", "]\n"), 1, "an array");
}

Test(thread_dump, a_line_about_the_owner_does_not_end_the_thread)
{
	struct profile *profile = blob_import(
		blob_of("\"a\" id=1 state=RUNNABLE\n    at A.f(A.java:1)\n\n"
			"\"b\" id=2 state=BLOCKED\n    - waiting to lock <0x1b6d> (a A)\n"
			"     owned by a id=1\n    at A.g(A.java:2)\n"));
	cr_expect_str_eq(in_state(profile, "monitor"), "[b];A.g:2 1\n");
}

Test(thread_dump, the_frames_of_jhsdb_and_of_a_forced_jstack)
{
	static const char frames[] =
		" - java.lang.Thread.sleep(long) @bci=0 (Interpreted frame)\n"
		" - A.main(java.lang.String[]) @bci=3, line=9 (Compiled frame)\n";
	static const char *const headers[] = {
		"Thread 77: (state = BLOCKED)\n",
		"\"main\" #1 prio=5 tid=0x7f10 nid=77 waiting on condition [0x7f20]\n"
		"   java.lang.Thread.State: TIMED_WAITING (sleeping)\n"
		"   JavaThread state: _thread_blocked\n"};
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++)
		expect_contains(
			in_state(blob_import(blob_of(format("%s%s", headers[i], frames))), "sleep"),
			"tid=77];A.main:9;java/lang/Thread.sleep 1\n");
}

Test(thread_dump, a_stack_that_a_log_tore_apart_gets_a_warning)
{
	struct blob dump = blob_replace(blob_load("fuzz/thread_dump/server.txt"),
					"\tat shop.Main.main", "INFO served\n\tat shop.Main.main");
	expect_contains(warnings_of(blob_import(dump)), "1 line, from line 10");
}

Test(thread_dump, the_time_of_a_dump_to_file_is_utc)
{
	cr_expect_eq(blob_import(blob_load(dumps[4]))->start_ns, 1772791200250000000);
	cr_expect_eq(blob_import(JDK_JSON)->start_ns, 1772791200250000000);
}

Test(thread_dump, threads_that_are_counted_but_not_listed_get_a_warning)
{
	struct blob dump =
		blob_replace(JDK_JSON, "\"threadCount\": \"3\"", "\"threadCount\": 5003");
	expect_contains(warnings_of(blob_import(dump)), "counts 5,000 threads that it does not");
}

Test(thread_dump, json_after_http_headers)
{
	struct profile *profile = blob_import(blob_join(
		blob_of("HTTP/1.1 200\r\nContent-Length: 9\r\n\r\n"), blob_load(dumps[6])));
	cr_expect_eq(count_samples(profile), 3);
	expect_contains(warnings_of(profile), "skipped what is not JSON: 2 lines");
}

Test(thread_dump, json_that_is_cut_off_gives_the_whole_threads)
{
	struct blob dump = JDK_JSON;
	char *whole = collapsed_of(blob_import(dump));
	size_t first_end = strstr(dump.data, "\"tid\": \"14\"") - dump.data;
	for (dump.size -= 2; dump.size >= first_end; dump.size--) {
		struct profile *profile = blob_import(dump);
		expect_contains(warnings_of(profile), "cut off at byte");
		for (char *rest = collapsed_of(profile), *line; *(line = strsep(&rest, "\n"));)
			expect_contains(whole, format("%s\n", line));
	}
}

Test(thread_dump, no_break_spaces_and_colours_hide_no_thread_or_frame)
{
	struct blob dump = blob_load("fuzz/thread_dump/dump_to_file.txt");
	dump = blob_replace(dump, "say \"hi\" 2\" ", "say\u00a0\"hi\"\u00a02\"\u00a0");
	dump = blob_replace(dump, "(Thread.java:840)", "\x1b[1;32m(Thread.java:840)\x1b[0m");
	expect_the_three(dump, 1, "pasted");
}
