// Tests facts that change during a recording, or that differ between its processes.

#include "support/folded.h"
#include "support/jdk.h"
#include "support/recorder.h"

#include <signal.h>

Test(changing_facts, a_caller_at_a_reused_address_gets_the_newer_name)
{
	require_root();
	struct child jit = child_start("$EXAMPLES/replaced 300");
	child_await(&jit, "ready");
	struct child recorder = recorder_start("-F 999 %d", jit.pid);
	double began = cpu_seconds(jit.pid);
	await_cpu(jit.pid, 0.5);
	kill(jit.pid, SIGUSR1);
	child_await(&jit, "replaced");
	double replaced = cpu_seconds(jit.pid);
	await_cpu(jit.pid, 1);
	kill(jit.pid, SIGSTOP);
	double share = 100 * (replaced - began) / (cpu_seconds(jit.pid) - began);
	char *folded = recorder_stop(&recorder);
	unlink(format("/tmp/perf-%d.map", jit.pid));

	// Four standard errors of 1,500 samples are 5 points, and the map is read every 10 ms.
	expect_near(folded_share(folded, "*;main;first;callback*", "*"), share, 10);
	expect_near(folded_share(folded, "*;main;second;callback*", "*"), 100 - share, 10);
}

static void expect_the_new_name(const char *renamer)
{
	require_root();
	struct child jvm = jdk_start(jdk_default(), format("Renamed %s go 300", renamer));
	struct child recorder = recorder_start("-F 999 -t %d", jvm.pid);
	await_cpu(jvm.pid, 0.5);
	run_ok("touch go");
	child_await(&jvm, "renamed");
	await_cpu(jvm.pid, 1);
	char *folded = recorder_stop(&recorder);
	cr_expect_gt(
		folded_share(folded, "[order-processor-new *Renamed.after*", "*Renamed.after*"), 90,
		"%s", folded);
	cr_expect_gt(folded_sum(folded, "[order-processor-old *Renamed.before*"), 0, "%s", folded);
}

Test(changing_facts, a_thread_that_renames_itself_has_its_new_name)
{
	expect_the_new_name("self");
}

Test(changing_facts, a_thread_that_another_renames_has_its_new_name)
{
	expect_the_new_name("other");
}

Test(changing_facts, the_report_of_two_jdks_names_both)
{
	require_root();
	struct child older = jdk_start(jdk_require(17), "Burn 300");
	struct child newer = jdk_start(jdk_require(25), "Burn 300");
	const char *title = run_ok("smolder -d 0.5 %d %d | sed -n 1,3p", older.pid, newer.pid);
	expect_contains(title, "HotSpot 17");
	expect_contains(title, "HotSpot 25");
}
