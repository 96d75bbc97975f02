// Each mistake of a newcomer must get one message, with the remedy, before anything is recorded.

#include "support/await.h"
#include "support/jdk.h"
#include "support/recorder.h"

#include <signal.h>

#define SMOLDER_AS_NOBODY "cp $(command -v smolder) . && chmod 755 . && " AS_NOBODY " ./smolder"

static pid_t sleeper_start(void)
{
	require_root();
	struct child sleeper = child_start("sleep 300");
	run_ok("until grep -q 'sleep) S' /proc/%d/stat; do sleep 0.01; done", sleeper.pid);
	return sleeper.pid;
}

static void expect_refusal(struct outcome outcome, int status, const char *cause,
			   const char *remedy)
{
	cr_expect_eq(outcome.status, status, "%s", outcome.err);
	cr_expect_str_empty(outcome.out);
	char *hint = strstr(outcome.err, "\n hint: ");
	cr_assert(hint && strncmp(outcome.err, "error: ", 7) == 0, "%s", outcome.err);
	expect_contains(hint, remedy);
	expect_lacks(hint, "error:");
	*hint = '\0';
	expect_contains(outcome.err, cause);
}

Test(mistakes, no_such_pid)
{
	expect_refusal(run("smolder 4194305"), 1, "4194305", "smolder ps");
}

Test(mistakes, no_privileges)
{
	expect_refusal(run(SMOLDER_AS_NOBODY " %d", sleeper_start()), 1, "root", "sudo");
}

Test(mistakes, an_unknown_event)
{
	expect_refusal(run("smolder -e cpu,wal:: %d", sleeper_start()), 2, "wal::", "smolder list");
}

Test(mistakes, a_counter_that_this_machine_lacks)
{
	require_root();
	struct outcome outcome = run("smolder -e branch-misses -i 1000 -- $EXAMPLES/burn 0.2");
	if (strstr(run_ok("smolder list"), "\n  branch-misses "))
		expect_contains(outcome.out, "spin");
	else
		expect_refusal(outcome, 125, "branch-misses", "smolder list");
}

Test(mistakes, a_bad_duration)
{
	expect_refusal(run("smolder -d 10x %d", sleeper_start()), 2, "10x", "ms");
}

Test(mistakes, an_unwritable_file)
{
	expect_refusal(run("smolder -f absent/cpu.svg %d", sleeper_start()), 1, "absent", "folder");
}

Test(mistakes, a_target_that_never_ran)
{
	struct outcome outcome = run("smolder -d 200ms %d", sleeper_start());
	outcome.err = strchr(outcome.err, '\n') + 1; // after "Recording"
	expect_refusal(outcome, 1, "never ran", "-e wall");
}

// A start script that waits for a subshell, which waits for the program that does the work.
static pid_t script_start(pid_t *ret_worker)
{
	require_root();
	struct child script = child_start(
		"sh -c '($EXAMPLES/burn 300 & echo $! >worker; wait; exec sleep 300); :'");
	child_await(&script, "ready");
	run_ok("until [ -s worker ]; do sleep 0.01; done");
	*ret_worker = atoi(read_text(temp_path("worker")));
	return script.pid;
}

static struct outcome record_while_busy(const char *command, pid_t target, pid_t worker)
{
	struct child smolder = child_start("smolder %s %d", command, target);
	child_await(&smolder, strstr(command, "top") ? "Methods by" : "Recording");
	await_cpu(worker, 0.2);
	return child_stop(&smolder, SIGINT);
}

Test(mistakes, a_target_whose_children_do_the_work)
{
	pid_t worker, script = script_start(&worker);
	const char *remedy = format("-p %d,%d", script, worker);
	struct outcome outcome = record_while_busy("record", script, worker);
	outcome.err = strchr(outcome.err, '\n') + 1; // after "Recording"
	expect_contains(outcome.err, format("burn (pid %d)", worker));
	expect_refusal(outcome, 1, "never ran", remedy);

	outcome = record_while_busy("-e wall", script, worker);
	cr_expect_eq(outcome.status, 0);
	expect_contains(outcome.err, remedy);
	expect_contains(record_while_busy("top", script, worker).out, remedy);

	outcome = record_while_busy(format("-p %d", script), worker, worker);
	expect_contains(outcome.out, "spin");
	expect_lacks(outcome.err, "children");
}

Test(mistakes, children_that_were_busy_only_before_are_not_blamed)
{
	pid_t worker, script = script_start(&worker);
	await_cpu(worker, 0.2);
	run_ok("kill -STOP %d; until grep -q ') T' /proc/%d/stat; do sleep 0.01; done", worker,
	       worker);
	struct outcome outcome = run("smolder -d 200ms %d", script);
	expect_contains(outcome.err, "-e wall");
	expect_lacks(outcome.err, "children");

	// The parent that reaps the worker also gets the worker's earlier CPU time.
	struct child recorder = recorder_start("%d", script);
	kill(worker, SIGKILL);
	AWAIT(kill(worker, 0) != 0, "the worker was never reaped");
	expect_lacks(child_stop(&recorder, SIGINT).err, "children");
}

Test(mistakes, doctor_passes_a_sound_host_and_jvm)
{
	require_root();
	char *report = run_ok("smolder doctor %d", jdk_start(jdk_default(), "Sleeps").pid);
	expect_contains(report, "ok    recording off the CPU");
	expect_contains(report, "ok    whole Java stacks");
	expect_contains(report, "DebugNonSafepoints");
}

Test(mistakes, doctor_gives_the_remedy_for_a_fault)
{
	require_root();
	struct outcome outcome = run(SMOLDER_AS_NOBODY " doctor");
	cr_expect_eq(outcome.status, 1);
	expect_contains(outcome.out, "FAULT privileges");
	expect_contains(outcome.out, "sudo");
	expect_contains(outcome.out, "itimer");
}

Test(mistakes, list_sets_apart_what_cannot_work)
{
	char *listing = run_ok("smolder list %d", sleeper_start());
	char *obstacle = strstr(listing, "Not here, because the process is not a JVM");
	cr_assert_not_null(obstacle, "%s", listing);
	expect_contains(obstacle, "alloc");
	*obstacle = '\0';
	expect_contains(listing, "\n  offcpu ");
	expect_lacks(listing, "\n  alloc ");
}
