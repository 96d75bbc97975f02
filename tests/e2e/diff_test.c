#include "support/jdk.h"
#include "support/recorder.h"

#include <signal.h>
#include <sys/resource.h>

static void write_pair(void)
{
	run_ok("printf 'main;kept 6000\\nmain;gone 4000\\n' > a.folded;"
	       "printf 'main;kept 14000\\nmain;new 6000\\n' > b.folded");
}

Test(diff, the_table_shows_what_grew_came_and_went)
{
	write_pair();
	run_ok("smolder convert b.folded -f b.pb.gz");
	expect_contains(run_ok("smolder diff a.folded b.pb.gz"),
			" before   after  change  in self  Grew\n"
			"      -   30.0%   +30.0    +30.0  new\n"
			"  60.0%   70.0%   +10.0    +10.0  kept\n"
			"\n"
			" before   after  change  in self  Shrank\n"
			"  40.0%       -   -40.0    -40.0  gone\n");
	expect_contains(run_ok("smolder diff --absolute - b.folded < a.folded"),
			"6,000      14,000      +8,000       +8,000  kept\n");
	expect_contains(run_ok("smolder diff a.folded a.folded"), "No method changed");
}

Test(diff, a_tripped_gate_still_writes_the_graph)
{
	write_pair();
	struct outcome diff = run("smolder diff --fail-above 20 a.folded b.folded -f d.svg");
	cr_expect_eq(diff.status, 3);
	cr_expect_str_eq(
		diff.err,
		"regression: new grew by 30.0 points, from 0.0% to 30.0% (--fail-above 20)\n");
	expect_contains(read_text(temp_path("d.svg")), "gone");
}

Test(diff, with_absolute_the_gate_judges_values)
{
	run_ok("printf 'main;a 5000\\nmain;b 5000\\n' >old; printf 'main;a 4600\\nmain;b 1000\\n' "
	       ">fast;"
	       "printf 'main;a 6000\\nmain;b 1000\\n' >mixed;"
	       "seq -f 'm%%.0f 100' 100 >flat; seq -f 'm%%.0f 120' 100 >slow");
	cr_expect_eq(run("smolder diff --fail-above 5 old fast").status, 3);
	cr_expect_eq(run("smolder diff --absolute --fail-above 5 old fast").status, 0);
	cr_expect_eq(run("smolder diff --fail-above 5 flat slow").status, 0);

	struct outcome even = run("smolder diff --absolute --fail-above 5 flat slow");
	cr_expect_eq(even.status, 3);
	cr_expect_str_eq(even.err, "regression: the total grew from 10,000 samples to 12,000 "
				   "samples, by 20.0% of the total before (--fail-above 5)\n");
	struct outcome mixed = run("smolder diff --absolute --fail-above 5 old mixed");
	cr_expect_eq(mixed.status, 3);
	cr_expect_str_eq(mixed.err, "regression: a grew from 5,000 samples to 6,000 samples, by "
				    "10.0% of the total before (--fail-above 5)\n");

	run_ok("echo 'web 7 1.0: 10 cpu-clock: 401136 z (/bin/web)' >timed");
	struct outcome unlike = run("smolder diff --total --absolute --fail-above 5 old timed");
	cr_expect_eq(unlike.status, 1);
	expect_contains(unlike.err, "different units");
}

Test(diff, a_gate_that_could_not_trip_says_so)
{
	struct outcome diff =
		run("echo 'a 9' > a.folded; smolder diff --fail-above 5 a.folded a.folded");
	cr_expect_eq(diff.status, 0);
	expect_contains(diff.err, "noise can hide");
}

Test(diff, mistakes_neither_pass_nor_look_like_a_regression)
{
	write_pair();
	const struct {
		const char *arguments;
		int status;
		const char *part;
	} cases[] = {
		{"a.folded", 2, "BEFORE AFTER"},
		{"a.folded missing.folded", 1, "missing.folded"},
		{"a.folded /dev/null", 1, "/dev/null"},
		{"a.folded b.folded -I nothing", 1, "that the view options select"},
		{"a.folded b.folded -e alloc", 1, "no event 'alloc'"},
		{"a.folded b.folded -f d.pb.gz", 2, "svg"},
		{"a.folded b.folded -o text -f b.folded", 2, "also an input"},
		{"a.folded b.folded --fail-above five", 2, "percentage points"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct outcome diff = run("smolder diff --fail-above 5 %s", cases[i].arguments);
		cr_expect_eq(diff.status, cases[i].status, "%s", cases[i].arguments);
		expect_contains(diff.err, cases[i].part);
	}
}

// Returns the highest peak of memory among this command and all that the test has run before.
static uint64_t peak_kib(const char *command)
{
	run_ok("smolder %s", command);
	struct rusage usage;
	getrusage(RUSAGE_CHILDREN, &usage);
	return usage.ru_maxrss;
}

Test(diff, many_distinct_names_take_little_more_memory_than_converting_them)
{
	run_ok("seq -f 'main;Old%%.0f.run 1' 100000 >a; seq -f 'main;New%%.0f.run 1' 100000 >b");
	uint64_t converting = peak_kib("convert a b -o text");
	uint64_t comparing = peak_kib("diff a b");
	cr_expect_leq(comparing, converting * 3 / 2, "%lu against %lu KiB", comparing, converting);
}

// Each recording is of a JVM of its own, and ends at 4,000 samples however little CPU it gets. It
// has only Java frames, because other programs' interrupts really do vary between recordings.
static void record_burn(const char *file, int audit_percent)
{
	struct child burn = jdk_start(jdk_default(), format("Burn 170 %d", audit_percent));
	struct child smolder = child_start("smolder --java-only -F 4000 -f %s %d", file, burn.pid);
	child_await(&smolder, "Recording");
	await_cpu(burn.pid, 1);
	cr_assert_eq(child_stop(&smolder, SIGINT).status, 0);
	child_stop(&burn, SIGTERM);
}

Test(diff, an_unchanged_program_never_trips_the_gate_and_ten_points_always_do, .init = require_root)
{
	for (int pair = 0; pair < (accepting() ? 20 : 1); pair++) {
		record_burn("before.pb.gz", 20);
		record_burn("same.pb.gz", 20);
		record_burn("slower.pb.gz", 30);
		struct outcome same = run("smolder diff --fail-above 5 before.pb.gz same.pb.gz");
		cr_expect_eq(same.status, 0, "%s%s", same.out, same.err);
		expect_lacks(same.err, "noise can hide");
		struct outcome slower =
			run("smolder diff --fail-above 5 before.pb.gz slower.pb.gz");
		cr_expect_eq(slower.status, 3, "%s", slower.out);
		expect_contains(slower.err, "regression: Burn.audit grew");
	}
}
