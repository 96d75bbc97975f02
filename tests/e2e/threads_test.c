#include "support/jdk.h"

#include <signal.h>

// Returns sorted lines of WAITER>OWNER.
static char *cycles_by_smolder(pid_t pid)
{
	return run_ok("smolder threads %d | sed -n 's/^  \"\\(.*\\)\" .*held by "
		      "\"\\(.*\\)\"$/\\1>\\2/p' | sort",
		      pid);
}

// jstack also lists the threads that are queued behind a cycle, and Stuck has none of those.
static char *cycles_by_jstack(const struct jdk *jdk, pid_t pid)
{
	return run_ok("%s/bin/jstack %d | awk -F'\"' '/^\".*\":$/ { waiter = $2 } "
		      "/which is held by/ { print waiter \">\" $2 }' | sort",
		      jdk->home, pid);
}

static void expect_whole_dump(const char *dump)
{
	expect_contains(dump, "\nDeadlock 2:\n");
	expect_lacks(dump, "Deadlock 3");
	expect_contains(dump, "  \"transfer-out\" waits for the monitor of Stuck$Ledger@");
	expect_contains(
		dump,
		"  \"restock\" is parked on java.util.concurrent.locks.ReentrantLock$NonfairSync@");
	expect_contains(dump, "held by \"cache-refresher\"\n    Stuck.lookUp (Stuck.java:");
	expect_contains(dump, "of CPU, blocks 2 threads\n");
	expect_contains(dump, "\"postman of the café ☕\" tid=");
	expect_contains(dump, "waits to be notified on Stuck$Mailbox@");
	expect_contains(dump, "    Stuck.restock (Stuck.java:46)\n");
	expect_contains(dump, "    java/lang/Thread.run (Thread.java:");
	expect_contains(dump, "\n4 threads with the same stack:\n\"pool-1-thread-1\"");
	expect_lacks(dump, "could not be read");
	expect_lacks(dump, "[unknown]");
}

JDK_TEST(threads, names_the_cycles_that_jstack_does_even_when_stopped)
{
	struct child jvm = jdk_start(jdk, "-Xshare:auto Stuck");
	expect_whole_dump(run_ok("smolder threads %d", jvm.pid));
	char *cycles = cycles_by_smolder(jvm.pid);
	cr_expect_str_eq(cycles, "order>restock\nrestock>order\ntransfer-in>transfer-out\ntransfer-"
				 "out>transfer-in\n");

	kill(jvm.pid, SIGSTOP);
	char *stopped =
		run_ok("until grep -q stopped /proc/%d/status; do :; done; smolder threads %d",
		       jvm.pid, jvm.pid);
	expect_contains(stopped, "stopped by a signal");
	expect_whole_dump(stopped);
	kill(jvm.pid, SIGCONT);

	cr_expect_str_eq(cycles_by_jstack(jdk, jvm.pid), cycles);
	cr_expect_str_eq(child_stop(&jvm, SIGTERM).out, "ready\n");
}

Test(threads, finds_owners_under_other_collectors_and_locking_modes)
{
	static const struct {
		int version;
		const char *flags;
	} cases[] = {
		{17, "-XX:+UseZGC"},
		{21, "-XX:+UnlockExperimentalVMOptions -XX:LockingMode=2"},
		{25, "-XX:+UseZGC"},
		{25, "-XX:+UseCompactObjectHeaders"},
		{25, "-XX:LockingMode=1"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct child jvm = jdk_start(jdk_require(cases[i].version),
					     format("%s Stuck", cases[i].flags));
		expect_whole_dump(run_ok("smolder threads %d", jvm.pid));
		child_stop(&jvm, SIGTERM);
	}
}

Test(threads, shows_where_a_thread_is_that_runs_or_was_stopped_running)
{
	require_root();
	struct child jvm = jdk_start(jdk_default(), "Burn 600");
	for (int stopped = 0; stopped < 2; stopped++) {
		char *first = run_ok("smolder threads %d | awk -v RS= 'NR == 2'", jvm.pid);
		expect_contains(first, "\"main\" tid=");
		expect_contains(first, " running, ");
		expect_contains(first, "    Burn.main (Burn.java:");
		kill(jvm.pid, SIGSTOP);
	}
}

Test(threads, finds_the_thread_that_keeps_a_jvm_from_its_safepoint)
{
	require_root();
	struct child jvm = jdk_start(jdk_default(),
				     "-XX:+UseSerialGC -XX:-TieredCompilation -Xbatch Unyielding");
	char *dump = "";
	for (int i = 0; i < 100 && !strstr(dump, "1 running, 2 safepoint"); i++)
		dump = run_ok("smolder threads %d", jvm.pid);
	expect_contains(dump, "1 running, 2 safepoint");
	expect_contains(dump, "no deadlock\n\n\"culprit\" tid=");
	expect_contains(dump, "of CPU\n    Unyielding.churn");
	expect_contains(dump, "of CPU\n    Unyielding.count (Unyielding.java:");
}

Test(threads, wakes_no_thread_and_needs_no_root)
{
	run_ok("cp $EXAMPLES/java/Stuck*.class $(command -v smolder) . && chmod a+rx . smolder && "
	       "chmod a+r *");
	const char *user = geteuid() ? "" : AS_NOBODY;
	struct child jvm = child_start("%s %s/bin/java -cp . Stuck", user, jdk_default()->home);
	child_await(&jvm, "ready");
	const char *switches = format("grep -l -e pool- -e postman /proc/%d/task/*/comm | sed "
				      "s/comm$/status/ | xargs grep ctxt",
				      jvm.pid);
	char *before = run_ok("%s", switches);
	struct outcome outcome = run("%s ./smolder threads %d", user, jvm.pid);
	// Yama can keep a user from reading their own processes.
	if (atoi(run("cat /proc/sys/kernel/yama/ptrace_scope").out))
		expect_contains(outcome.err, "sudo");
	else
		expect_whole_dump(outcome.out);
	cr_expect_str_eq(run_ok("%s", switches), before);
	child_stop(&jvm, SIGTERM);
}

Test(threads, says_why_not)
{
	expect_contains(run("smolder threads $$; :").err, "not a JVM");
	expect_contains(run("smolder threads 2147483647").err, "smolder ps");
	cr_expect_eq(run("smolder threads").status, 2);
	cr_expect_eq(run("smolder threads NoSuchMain%d", getpid()).status, 2);
}
