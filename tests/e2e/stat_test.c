// Tests `smolder stat` against the kernel's own counts, the JVM's counts, and perf.
#include "support/agent.h"
#include "support/await.h"
#include "support/folded.h"
#include "support/jdk.h"
#include "support/recorder.h"

#include <signal.h>

// Returns the first field of this event's line in the output of -x.
static double field(const char *fields, const char *event)
{
	const char *line = strstr(fields, format(",%s,", event));
	cr_assert_not_null(line, "no %s in:\n%s", event, fields);
	while (line > fields && line[-1] != '\n')
		line--;
	return strtod(line, NULL);
}

// A COMMAND that is given beside a pid starts after the counting has started, so it can start the
// JVM's work.
JDK_TEST(stat, counts_the_allocation_and_the_collections_of_a_jvm)
{
	require_root();
	run_ok("mkfifo input");
	struct child java = child_start(
		"%s/bin/java -Xmx64m -Xmn16m -XX:+UseSerialGC -verbose:gc -cp $EXAMPLES/java "
		"Allocate 100 <>input",
		jdk->home);
	child_await(&java, "ready");
	struct outcome stat = run("smolder stat -x, %d -- sh -c 'echo >input; "
				  "until grep -q allocated %s; do sleep 0.02; done'",
				  java.pid, java.out_path);
	const char *said = strstr(read_text(java.out_path), "ready");
	double bytes = number_after(said, "allocated"), collections = 0;
	for (const char *at = said; (at = strstr(at, "Allocation Failure")); at++)
		collections++;
	// Printing the result allocates a little too.
	expect_near(field(stat.err, "jvm-allocated"), bytes, 0.02 * bytes);
	cr_expect_gt(collections, 3);
	cr_expect_eq(field(stat.err, "jvm-collections"), collections, "%s%s", stat.err, said);
	cr_expect_geq(field(stat.err, "jvm-safepoints"), collections);
	cr_expect_gt(field(stat.err, "jvm-collection-time"), 0);
	cr_expect_geq(field(stat.err, "jvm-safepoint-time"),
		      field(stat.err, "jvm-collection-time"));
}

Test(stat, gives_a_pool_the_cpu_time_of_its_threads)
{
	require_root();
	struct child burn = jdk_start(jdk_default(), "Burn 600");
	struct child stat = child_start(
		"smolder stat -f totals %d -- sh -c 'echo on; exec sleep 600'", burn.pid);
	child_await(&stat, "on");
	await_cpu(burn.pid, 0.6);
	child_stop(&stat, SIGINT);
	double pools =
		atof(run_ok("awk '/time elapsed/ { s = $1 } /^ +[0-9.]+%% / { p += $1 + $2 } "
			    "END { print s * p / 100 }' totals"));
	double clock = atof(run_ok("awk '/task-clock/ { print $1 / 1000 }' totals"));
	// The task clock includes time that the hypervisor or interrupts took.
	cr_expect(pools > 0.5 && pools < clock + 0.1, "%s", read_text(temp_path("totals")));
	expect_contains(run_ok("grep -A1 'pool (100' totals"), " 1  main\n");
}

#define WRITES "dd if=/dev/zero of=/dev/null bs=1 count=500 status=none"

Test(stat, counts_a_command_with_its_children_in_each_run)
{
	require_root();
	struct outcome stat = run("smolder stat -r 3 -x, -e syscalls:sys_enter_write "
				  "-- sh -c '" WRITES "; " WRITES "; exit 7'");
	expect_contains(stat.err, "1000,,syscalls:sys_enter_write,0.00%,");
	cr_expect_eq(stat.status, 7);
	stat = run("smolder stat -i -x, -e syscalls:sys_enter_write -- sh -c '" WRITES "; :'");
	cr_expect_eq(field(stat.err, "syscalls:sys_enter_write"), 0);
	cr_expect_str_eq(
		run_ok("smolder stat -r 2 -- grep SigBlk /proc/self/status | uniq | wc -l"), "1\n");
}

Test(stat, intervals_add_up)
{
	require_root();
	const char *sum =
		run_ok("smolder stat -I 20 -x, -f - -e syscalls:sys_enter_write -- sh -c "
		       "'" WRITES "; until [ -e seen ]; do sleep 0.01; done; " WRITES "' | "
		       "{ read -r line; touch seen; echo \"$line\"; cat; } | "
		       "awk -F, '{ n += $2 } END { print n, (NR > 1) }'");
	cr_expect_str_eq(sum, "1000 1\n");
}

Test(stat, counts_one_thread_alone)
{
	require_root();
	pid_t pid = jdk_start(jdk_default(), "Burn 600").pid;
	// The launcher's thread only waits for the JVM to end.
	const char *fields = run_ok("smolder stat -x, -d 0.1 -t %d", pid);
	cr_expect_eq(field(fields, "task-clock"), 0, "%s", fields);
}

Test(stat, ends_with_its_target)
{
	require_root();
	struct child target = child_start("sleep 600");
	struct child stat = child_start("smolder stat -I 10 %d", target.pid);
	child_await(&stat, "task-clock");
	kill(target.pid, SIGKILL);
	cr_expect_eq(child_wait(&stat).status, 0);
}

ACCEPT_TEST(stat, agrees_with_perf_on_the_same_run)
{
	require_root();
	run_ok("mkfifo go");
	struct child work = child_start("sh -c 'read x <go; java -Xmx200m -cp $EXAMPLES/java Shop "
					"3; touch done; read x <go'");
	run_ok("smolder stat -x, -f ours %d -- perf stat -x, -o theirs -p %d -- "
	       "sh -c 'echo >go; until [ -e done ]; do sleep 0.1; done; sleep 0.1'",
	       work.pid, work.pid);
	const char *ours = read_text(temp_path("ours")), *theirs = read_text(temp_path("theirs"));
	static const char *const events[] = {"task-clock", "context-switches", "cpu-migrations",
					     "page-faults"};
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		double expected = field(theirs, events[i]);
		cr_log_info("%s: %g, and %g by perf", events[i], field(ours, events[i]), expected);
		expect_near(field(ours, events[i]), expected, 0.02 * expected);
	}
}
