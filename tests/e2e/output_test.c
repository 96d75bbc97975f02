// Tests -f and -o, which every command shares.
#include "support/child.h"

static struct outcome convert(const char *options)
{
	return run("echo 'main;hot 3' | smolder convert - %s", options);
}

static void expect_refused(const char *options, int status, const char *part)
{
	struct outcome outcome = convert(options);
	cr_expect_eq(outcome.status, status, "%s: %s", options, outcome.err);
	expect_contains(outcome.err, part);
}

Test(output, the_format_follows_the_extension_unless_one_is_named)
{
	expect_contains(convert("").out, "Hottest methods");
	cr_expect_str_eq(convert("-o collapsed").out, "main;hot 3\n");
	expect_contains(convert("-f a.folded -f a.svg -f -").out, "Hottest methods");
	cr_expect_str_eq(read_text(temp_path("a.folded")), "main;hot 3\n");
	expect_contains(read_text(temp_path("a.svg")), "<svg");
	convert("-o collapsed -f b.txt");
	cr_expect_str_eq(read_text(temp_path("b.txt")), "main;hot 3\n");
	convert("-o collapsed -f c.svg -f c");
	expect_contains(read_text(temp_path("c.svg")), "<svg");
	cr_expect_str_eq(read_text(temp_path("c")), "main;hot 3\n");
}

Test(output, fills_in_the_pid_and_the_time)
{
	run_ok("mkdir out");
	convert("-f out/%p_%t_%%.txt");
	run_ok("ls out | grep -Ex '[0-9]+_[0-9]{8}-[0-9]{6}_%%\\.txt'");
}

Test(output, a_bad_output_fails_before_any_is_written)
{
	expect_refused("-f good.txt -f missing/a.svg", 1, "create its folder");
	expect_refused("-f good.txt -f a.png", 2, ".svg");
	expect_refused("-o perf.data", 2, "-f perf.data");
	cr_expect_neq(access(temp_path("good.txt"), F_OK), 0);
}

Test(output, the_others_are_written_when_one_fails)
{
	expect_refused("-f /dev/full -f a.folded", 1, "free some space");
	cr_expect_str_eq(read_text(temp_path("a.folded")), "main;hot 3\n");
	expect_refused("> /dev/full", 1, "cannot write to standard output");
}

Test(output, a_binary_format_is_kept_off_a_terminal)
{
	struct outcome outcome = run(
		"echo 'a 1' > a.folded; script -qec 'smolder convert -o pprof a.folded' /dev/null");
	cr_expect_eq(outcome.status, 2);
	expect_contains(outcome.out, "-f profile.pb.gz");
}

Test(output, a_view_that_shows_nothing_says_so)
{
	expect_refused("-I cold -o collapsed", 0, "no sample is left");
	expect_refused("-t", 0, "do not say which thread");
}
