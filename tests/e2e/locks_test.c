// Tests -e lock, the states of Java threads, and several events in one run.

#include "support/folded.h"
#include "support/recorder.h"
#include "support/stepped.h"

#include <signal.h>

#define THREAD(name) "[" name " with a name longer than the kernel's tid=*"

static char *select_from_run(const char *options)
{
	return run("smolder convert -t --idle -o collapsed %s run.pb.gz", options).out;
}

// Checks the state of the time that the thread was blocked in `method`. It leaves out the revoking
// of a biased lock, which JDK 8 and 11 do once, and which takes as long as the VM thread has to
// wait for a CPU.
static void expect_state(const char *thread, const char *method, const char *state)
{
	const char *pattern = format("%s%s*", thread, method);
	const char *blocked = select_from_run("-e wall -X 'BiasedLocking::revoke*' --state "
					      "monitor,park,wait,sleep,net,disk,safepoint,other");
	uint64_t all = folded_sum(blocked, pattern);
	uint64_t right = folded_sum(select_from_run(format("-e wall --state %s", state)), pattern);
	cr_expect(right > 0.8 * all, "%s is %s for %lu of %lu ns:\n%.6000s", pattern, state, right,
		  all,
		  run("smolder convert --idle -e wall --where state!=%s run.pb.gz", state).out);
}

static void check_states(const struct jdk *jdk)
{
	struct child jvm = stepped_start(jdk, "-Xmx64m -XX:+UseParallelGC States");
	struct child recorder = child_start(
		"smolder -e cpu,wall@1ms,lock,alloc -f run.pb.gz -f run.txt %d", jvm.pid);
	child_await(&recorder, "Recording");
	run_ok("echo >steps");
	child_await(&jvm, "done");
	cr_assert_eq(child_stop(&recorder, SIGTERM).status, 0);
	char *told = child_stop(&jvm, SIGTERM).out;

	expect_state(THREAD("monitor"), "States.enterMonitor", "monitor");
	// The first contended call also loads classes, which may wait for a busy disk.
	expect_state(THREAD("lock"), "ReentrantLock.lock*Unsafe.park", "park");
	expect_state(THREAD("park"), "States.lambda$main*parkNanos", "park");
	expect_state(THREAD("wait"), "States.awaitNothing", "wait");
	expect_state(THREAD("sleep"), "Thread.sleep", "sleep");
	expect_state(THREAD("net"), "InputStream.read", "net");
	expect_state(THREAD("safepoint"), "States.compute", "safepoint");
	// On some file systems, sync does not wait at all. On a fast disk, much of the thread's
	// time in sync goes to safepoints that stop it on its way back to Java, so this looks only
	// at the system call.
	if (folded_sum(select_from_run("-e wall --state disk,other"), THREAD("disk") "sync*"))
		expect_state(THREAD("disk"), "FileDescriptor.sync*fsync", "disk");

	// The program's own clock also counts the time from its wake-up to a CPU, and at
	// safepoints.
	char *locks = select_from_run("-e lock"),
	     *late = select_from_run("-e wall --state runnable,safepoint");
	double monitor_ns = number_after(told, "monitor"), lock_ns = number_after(told, "lock");
	expect_near(folded_sum(locks, THREAD("monitor") "States.enterMonitor;States$Ledger"),
		    monitor_ns, 0.05 * monitor_ns + folded_sum(late, THREAD("monitor")));
	expect_near(folded_sum(locks, THREAD("lock") "States.takeLock;*.ReentrantLock$NonfairSync"),
		    lock_ns, 0.05 * lock_ns + folded_sum(late, THREAD("lock")));
	cr_expect_eq(folded_sum(locks, "*parkNanos*") + folded_sum(locks, "*Object.wait*"), 0, "%s",
		     locks);

	cr_expect_eq(run("grep -E 'cpu.*wall.*lock.*alloc' run.txt").status, 0,
		     "no column for each event");
}

JDK_TEST(locks, each_wait_has_its_state_and_locks_their_time)
{
	check_states(jdk);
}

// JDK 8 waits for safepoints in another way than the later ones.
Test(locks, states_need_no_symbols)
{
	const struct jdk *usual = jdk_default();
	for (const struct jdk *jdk = jdk_all(); jdk->home; jdk++)
		if (accepting() || jdk == jdk_all() || jdk == usual)
			check_states(jdk_stripped(jdk));
}

static void expect_stuck_for_the_window(pid_t pid)
{
	char *folded = run_ok("smolder -e lock -d 500ms -t -o collapsed %d", pid);
	static const char *const waits[] = {
		"[transfer-out *java/lang/Thread.run;*Stuck.transfer;Stuck$Ledger",
		"[transfer-in *java/lang/Thread.run;*Stuck.transfer;Stuck$Account",
		"[order *java/lang/Thread.run;*Stuck.order;Stuck$Stock",
		"[restock *java/lang/Thread.run;*Stuck.restock;*.ReentrantLock$NonfairSync",
		"[reader-1 *java/lang/Thread.run;*Stuck.lookUp;Stuck$Cache",
		"[reader-2 *java/lang/Thread.run;*Stuck.lookUp;Stuck$Cache",
	};
	uint64_t sum = 0;
	for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
		// On a busy machine, a thread that polls its monitor also waits for a CPU.
		cr_expect_gt(folded_sum(folded, waits[i]), 400e6, "%s in:\n%s", waits[i], folded);
		sum += folded_sum(folded, waits[i]);
	}
	cr_expect_eq(folded_sum(folded, "*"), sum, "%s", folded);
	expect_lacks(folded, "[broken");
}

JDK_TEST(locks, deadlocked_and_stopped_jvms_show_whole_stacks_and_classes)
{
	require_root();
	struct child jvm = jdk_start(jdk, "-Xshare:auto Stuck");
	expect_stuck_for_the_window(jvm.pid);
	kill(jvm.pid, SIGSTOP);
	expect_stuck_for_the_window(jvm.pid);
}

Test(locks, classes_are_read_under_every_kind_of_object_header)
{
	require_root();
	static const char *const flags[] = {"-XX:+UseZGC", "-XX:+UseCompactObjectHeaders",
					    "-XX:-UseCompressedOops -XX:+UseShenandoahGC"};
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		struct child jvm =
			stepped_start(jdk_require(25), format("-Xmx64m %s States", flags[i]));
		char *folded = stepped_record(&jvm, "-e lock", "done");
		cr_expect_gt(folded_share(folded, "*;States$Ledger", "*States.enterMonitor*"), 95,
			     "%s", folded);
		cr_expect_gt(folded_sum(folded, "*States.takeLock;*$NonfairSync"), 0, "%s", folded);
		child_stop(&jvm, SIGTERM);
	}
}
