// Tests CPU profiles of programs whose answer is known by construction.

#include "support/folded.h"
#include "support/jdk.h"
#include "support/recorder.h"

#include <signal.h>

// The target is stopped at both edges, so that its CPU time in the window is known exactly.
static char *expect_50_30_20(pid_t pid, const char *options, const char *prefix)
{
	kill(pid, SIGSTOP);
	struct child recorder = recorder_start("-F 4000 --total %s %d", options, pid);
	double before = cpu_seconds(pid);
	kill(pid, SIGCONT);
	await_cpu(pid, 1.5);
	kill(pid, SIGSTOP);
	char *folded = recorder_stop(&recorder);
	double used = cpu_seconds(pid) - before;

	const char *all = format("*%smain;*", prefix);
	expect_near(folded_share(folded, format("*;%sprice*", prefix), all), 50, 3);
	expect_near(folded_share(folded, format("*;%srender*", prefix), all), 30, 3);
	expect_near(folded_share(folded, format("*;%saudit*", prefix), all), 20, 3);
	expect_near((double)folded_sum(folded, "*") / 1e9, used, 0.05 * used);
	return folded;
}

Test(cpu, c_without_frame_pointers_is_50_30_20_and_reaches_its_root)
{
	struct child burn = child_start("$EXAMPLES/burn 300");
	child_await(&burn, "ready");
	char *folded = expect_50_30_20(burn.pid, "", "");
	cr_expect_eq(folded_sum(folded, "_start;*;main*"), folded_sum(folded, "*"), "%s", folded);
}

Test(cpu, java_is_50_30_20)
{
	expect_50_30_20(jdk_start(jdk_default(), "Burn 300").pid, "", "Burn.");
}

Test(cpu, java_is_named_from_the_perf_map_that_it_is_asked_for)
{
	struct child burn = jdk_start(jdk_default(), "-XX:+PreserveFramePointer -XX:-Inline "
						     "-XX:-TieredCompilation -Xbatch Burn 300");
	char *folded = record_cpu(burn.pid, "-F 4000 --java perfmap", 1.5);
	unlink(format("/tmp/perf-%d.map", burn.pid));
	expect_near(folded_share(folded, "*;Burn.price*", "*;Burn.serve*"), 50, 3);
	expect_near(folded_share(folded, "*;Burn.render*", "*;Burn.serve*"), 30, 3);
	cr_expect_gt(folded_share(folded, "*;Burn.serve*", "*"), 90);
}

// A path's digits say which leaf it must end in.
static void expect_consistent_paths(char *folded, size_t at_least)
{
	size_t paths = 0;
	for (char *line; (line = strsep(&folded, "\n"));) {
		bool light = strstr(line, ";light;spin "), heavy = strstr(line, ";heavy;spin ");
		if (!light && !heavy)
			continue;
		int digits = 0, sum = 0;
		for (const char *at = line; (at = strstr(at, ";digit_")); at++, digits++)
			sum += at[strlen(";digit_")] - '0';
		cr_assert(digits == 5 && sum % 2 == light, "no such path: %s", line);
		paths++;
	}
	cr_expect_geq(paths, at_least);
}

Test(cpu, many_stacks_keep_their_own_time)
{
	require_root();
	struct outcome outcome = run("smolder -F 10000 --total -f out.folded -- $EXAMPLES/paths %d",
				     accepting() ? 30 : 3);
	char *folded = read_text(temp_path("out.folded"));
	double used = number_after(outcome.out, "cpu");
	expect_near((double)folded_sum(folded, "*") / 1e9, used, 0.05 * used);
	expect_near(folded_share(folded, "*;heavy;*", "*;digit_*"), 75, 3);
	expect_consistent_paths(folded, accepting() ? 45000 : 5000);
}

Test(cpu, what_a_small_ring_drops_is_counted)
{
	require_root();
	struct child paths = child_start("$EXAMPLES/paths 300");
	await_cpu(paths.pid, 0.05);
	kill(paths.pid, SIGSTOP);
	struct child recorder = child_start(
		"env SMOLDER_RING_SIZE=16k smolder -F 5000 --total -f out.folded -f out.txt %d",
		paths.pid);
	child_await(&recorder, "Recording ");
	double before = cpu_seconds(paths.pid);
	kill(recorder.pid, SIGSTOP);
	kill(paths.pid, SIGCONT);
	await_cpu(paths.pid, 0.5);
	kill(recorder.pid, SIGCONT);
	await_cpu(paths.pid, 0.5);
	kill(paths.pid, SIGSTOP);
	recorder_stop(&recorder);

	char *folded = read_text(temp_path("out.folded"));
	double used = cpu_seconds(paths.pid) - before;
	expect_near((double)folded_sum(folded, "*") / 1e9, used, 0.05 * used);
	cr_expect_gt(folded_sum(folded, "[lost]"), 400000000);
	expect_contains(read_text(temp_path("out.txt")), "ring buffer full");
	expect_consistent_paths(folded, 10);
}

Test(cpu, software_events_are_counted_by_stack)
{
	require_root();
	char *folded = run_ok("smolder -e context-switches -i 1 -f out.folded -- $EXAMPLES/waits "
			      "0.2 >/dev/null && cat out.folded");
	cr_expect_geq(folded_sum(folded, "*;short_waits;*"), 190, "%s", folded);
	// There is one fault for each of the 4,096 pages that dd fills, or for each huge page.
	folded = run_ok("smolder -e page-faults -i 1 -o collapsed -- "
			"dd if=/dev/zero of=/dev/null bs=16M count=1");
	cr_expect_geq(folded_sum(folded, "*read*"), 8, "%s", folded);
}
