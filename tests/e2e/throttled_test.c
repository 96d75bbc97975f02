// Tests time under a CPU quota, against the cgroup's own counters. tests/guest/throttled_test.sh
// covers cgroup v2 on an older kernel.

#include "support/await.h"
#include "support/cgroup.h"
#include "support/folded.h"
#include "support/recorder.h"

#include <signal.h>

TestSuite(throttled, .init = require_root);

// Starts a program that spins, in a cgroup of its own that may use a tenth of a CPU. The link
// "group" leads to that cgroup.
static struct child start_limited(void)
{
	const char *group = cgroup_create_for_cpu(10);
	run_ok("ln -s %s group", group);
	struct child spinner = child_start("sh -c 'while :; do :; done'");
	cgroup_add_process(group, spinner.pid);
	return spinner;
}

static void stop_spinner(pid_t pid)
{
	kill(pid, SIGSTOP);
	AWAIT(!run("grep -q '^State:.T' /proc/%d/status", pid).status, "%d runs on", pid);
}

static double throttled_ms(void)
{
	char *stat = run_ok("cat group/cpu.stat");
	return strstr(stat, "throttled_usec") ? number_after(stat, "throttled_usec") / 1e3
					      : number_after(stat, "throttled_time") / 1e6;
}

Test(throttled, the_time_is_what_the_cgroup_counted)
{
	struct child spinner = start_limited();
	pid_t pid = spinner.pid;
	stop_spinner(pid);
	struct child recorder = recorder_start("-e wall -f out.pb.gz -f - %d", pid);
	double before_ms = throttled_ms();
	kill(pid, SIGCONT);
	await_cpu(pid, 0.2);
	stop_spinner(pid);
	double counted_ms = throttled_ms() - before_ms;
	recorder_stop(&recorder);
	child_stop(&spinner, SIGKILL);

	char *folded =
		run_ok("smolder convert -o collapsed --state throttled --where cpu_quota=0.1 "
		       "out.pb.gz");
	double found_ms = (double)folded_sum(folded, "*") / 1e6;
	cr_log_info("found %.0f ms, counted %.0f ms", found_ms, counted_ms);
	// The cgroup counts a period only at its end, so one at each edge can differ.
	expect_near(found_ms, counted_ms, 200);
}

Test(throttled, cpu_and_doctor_name_the_quota)
{
	struct child spinner = start_limited();
	pid_t pid = spinner.pid;
	struct child recorder = recorder_start("%d", pid);
	await_cpu(pid, 0.1);
	char *warnings = child_stop(&recorder, SIGINT).err;
	char *findings = run("smolder doctor %d", pid).out;
	child_stop(&spinner, SIGKILL);
	expect_contains(warnings, "periods by its cgroup's quota of 0.1 CPUs");
	expect_contains(findings, "note  enough CPU within its quota of 0.1 CPUs\n");
	expect_contains(findings, "has been throttled in");
}

Test(throttled, a_busy_cpu_is_no_quota)
{
	struct child rival = child_start("taskset -c 0 timeout 100 sh -c 'while :; do :; done'");
	char *folded = run_ok("smolder -e wall -f out.pb.gz -- taskset -c 0 sh -c "
			      "'for i in $(seq 100000); do :; done'\n"
			      "smolder convert -o collapsed --state runnable out.pb.gz");
	child_stop(&rival, SIGTERM);
	cr_expect_gt(folded_sum(folded, "*"), 0);
	cr_expect_str_empty(run("smolder convert -o collapsed --state throttled out.pb.gz").out);
}
