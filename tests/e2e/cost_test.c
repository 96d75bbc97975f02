// Tests that Smolder spends CPU time only on its targets, and keeps to --max-cpu.
#include "base/clock.h"
#include "support/agent.h"
#include "support/folded.h"
#include "support/recorder.h"

#include <math.h>
#include <signal.h>

Test(cost, under_a_limit_there_are_fewer_samples_with_the_same_total)
{
	struct child burn = child_start("$EXAMPLES/burn 300");
	child_await(&burn, "ready");
	kill(burn.pid, SIGSTOP);
	struct child recorder =
		recorder_start("-F 10000 --max-cpu 0.2 -f run.pb.gz -f - %d", burn.pid);
	double before = cpu_seconds(burn.pid);
	kill(burn.pid, SIGCONT);
	await_cpu(burn.pid, 3);
	kill(burn.pid, SIGSTOP);
	double seconds = cpu_seconds(burn.pid) - before;
	recorder_stop(&recorder);
	child_stop(&burn, SIGKILL);

	const char *warnings = read_text(recorder.err_path), *said = strstr(warnings, "took up to");
	expect_contains(warnings, "to stay within --max-cpu 0.2");
	cr_assert(said);
	double longest_interval_s = number_after(said, "up to") / 10000;
	const char *totals = run_ok("smolder convert run.pb.gz --total -o collapsed");
	// The tolerance is four standard errors, plus what the clock misses in interrupts and at
	// each change of rate.
	expect_near(folded_sum(totals, "*") / 1e9, seconds,
		    4 * sqrt(seconds * longest_interval_s) + seconds / 20);
	const char *text = run_ok("smolder convert run.pb.gz");
	cr_expect_lt(number_after(run_ok("echo '%s' | tr -d ,", strstr(text, "cpu:")), "cpu:"),
		     seconds * 10000 * 0.7, "%s", text);
}

Test(cost, a_limit_must_be_a_percentage)
{
	const char *values[] = {"0", "-1", "101", "nan", "1x", "0,5", "''"};
	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		struct outcome outcome = run("smolder --max-cpu=%s -d 1 $$", values[i]);
		cr_expect_eq(outcome.status, 2, "%s", values[i]);
		expect_contains(outcome.err, "write it as 1 or 0.5");
	}
}

static double wake_ups(pid_t pid)
{
	return number_after(run_ok("tr '\\t' ' ' </proc/%d/status", pid),
			    "\nvoluntary_ctxt_switches:");
}

Test(cost, other_processes_do_not_wake_the_agent)
{
	struct child target = sandbox_start("bash -c 'echo $$ >pid; echo ready; exec sleep 300'");
	child_await(&target, "ready");
	struct agent agent = agent_start("-e cpu --window 10s $(cat pid)");
	uint64_t start_ns = clock_monotonic_ns();
	double before = wake_ups(agent.child.pid);
	sandbox_run("for i in $(seq 500); do /bin/true; done");
	double woken = wake_ups(agent.child.pid) - before;
	double seconds = (double)(clock_monotonic_ns() - start_ns) / NS_PER_S;
	// The agent wakes for its timer, and whenever a quarter of a buffer fills, which takes some
	// fifty processes.
	cr_expect_lt(woken, 100 + 20 * seconds);
	agent_stop(&agent);
}
