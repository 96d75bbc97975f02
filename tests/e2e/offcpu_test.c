// Tests time off the CPU, against what the waiting threads measured themselves.

#include "support/folded.h"
#include "support/jdk.h"
#include "support/recorder.h"
#include "support/toolchain.h"

#include <signal.h>
#include <time.h>

static double seconds_in(const char *folded, const char *pattern)
{
	return (double)folded_sum(folded, pattern) / 1e9;
}

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

Test(offcpu, each_kind_of_sleeper_gets_its_true_time)
{
	require_root();
	double start = now();
	char *truth = run_ok("smolder -e offcpu -t -f out.folded -- $EXAMPLES/waits %d",
			     accepting() ? 10 : 2);
	double window = now() - start;
	char *folded = read_text(temp_path("out.folded"));
	const char *names[] = {"long_wait", "short_waits", "roaming", "leaving_early",
			       "never_waking"};
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		double expected = number_after(truth, names[i]);
		double measured = seconds_in(folded, format("*;%s;*", names[i]));
		cr_expect(measured > 0.97 * expected && measured < 1.03 * expected,
			  "%s: %f, not %f\n%s", names[i], measured, expected, folded);
	}
	for (const char *line = folded; *line; line = strchr(line, '\n') + 1)
		cr_expect_leq(seconds_in(folded, format("%.*s*", (int)strcspn(line, ";"), line)),
			      window);
}

// BPF has 4,096 thread slots, and keeps the other threads in task storage.
Test(offcpu, each_of_more_threads_than_there_are_slots_gets_its_time)
{
	require_root();
	write_source("crowd.c",
		     "#include <pthread.h>\n#include <unistd.h>\n"
		     "static pthread_barrier_t all;\n"
		     "static void *nap(void *unused) { pthread_barrier_wait(&all);\n"
		     "  usleep(300000); pthread_barrier_wait(&all); return unused; }\n"
		     "int main(void) { static pthread_t threads[4200];\n"
		     "  pthread_barrier_init(&all, 0, 4200);\n"
		     "  for (int i = 0; i < 4200; i++) pthread_create(threads + i, 0, nap, 0);\n"
		     "  for (int i = 0; i < 4200; i++) pthread_join(threads[i], 0); }");
	run_ok("gcc crowd.c -pthread -o crowd; ulimit -s 256\n"
	       "smolder -e offcpu -t -f out.folded -- ./crowd");
	cr_expect_str_eq(
		run_ok("awk -F ';' '{ n = split($NF, words, \" \"); ns[$1] += words[n] }\n"
		       "END { for (t in ns) timed += ns[t] >= 3e8; print timed }' out.folded"),
		"4201\n");
}

Test(offcpu, a_thread_that_calls_exec_is_timed_under_its_new_id)
{
	require_root();
	write_source(
		"takeover.c",
		"#include <pthread.h>\n#include <unistd.h>\n"
		"static void *take(void *unused) { execlp(\"sleep\", \"sleep\", \"0.5\", NULL);\n"
		"  return unused; }\n"
		"int main(void) { pthread_t thread; pthread_create(&thread, 0, take, 0); pause(); "
		"}");
	run_ok("gcc takeover.c -pthread -o takeover");
	double start = now();
	run_ok("smolder -e offcpu -f out.folded -- ./takeover");
	double slept = seconds_in(read_text(temp_path("out.folded")), "*nanosleep*");
	cr_expect(slept > 0.49 && slept < now() - start, "%f", slept);
}

Test(offcpu, java_sleeps_lie_under_the_method_that_slept)
{
	struct child sleeps = jdk_start(jdk_default(), "Sleeps");
	struct child recorder = recorder_start("-e offcpu -i 2ms %d", sleeps.pid);
	run_ok("touch go");
	child_await(&sleeps, "done");
	char *folded = recorder_stop(&recorder), *truth = read_text(sleeps.out_path);
	double nap = number_after(truth, "nap"), doze = number_after(truth, "doze");
	expect_near(seconds_in(folded, "*;Sleeps.main;Sleeps.nap;*"), nap, 0.03 * nap);
	expect_near(seconds_in(folded, "*;Sleeps.main;Sleeps.doze;*"), doze, 0.03 * doze);
}

Test(offcpu, a_java_thread_that_never_wakes_shows_the_whole_window)
{
	require_root();
	struct child sleeps = jdk_start(jdk_default(), "Sleeps");
	char *folded = run_ok("smolder -e offcpu -d 2 -o collapsed %d", sleeps.pid);
	expect_near(seconds_in(folded, "*;Sleeps.hibernate;*"), 2, 0.02);
}

Test(offcpu, wakers_name_the_method_that_released_the_lock)
{
	require_root();
	struct child handover = jdk_start(jdk_default(), "Handover 300");
	char *folded = run_ok("smolder -e offcpu --wakers --state park -d 2 -o collapsed %d",
			      handover.pid);
	cr_expect_gt(folded_share(folded,
				  "*;Handover.checkOut;*;[woken by];*;Handover.finishReport;*",
				  "*;Handover.checkOut;*"),
		     80, "%s", folded);
}

// Waits of 30 ms are all sampled. With waits of 2 ms, a reader's wait is mostly sampled without the
// wait of the reader before it. On a busy machine, part of the blame rightly goes to readers that
// were preempted while they held the lock.
JDK_TEST(offcpu, wakers_blame_the_writer_and_not_the_readers_that_pass_its_wakeup_on)
{
	require_root();
	const int holds_ms[] = {30, 2};
	for (size_t i = 0; i < ARRAY_SIZE(holds_ms); i++) {
		struct child readers = jdk_start(jdk, format("Readers 300 %d", holds_ms[i]));
		char *folded =
			run_ok("smolder -e lock --wakers -d 1.5 -o collapsed %d", readers.pid);
		child_stop(&readers, SIGKILL);
		const char *woken = "*;Readers.lookUp;*;[woken by];*";
		double relays = folded_share(folded, format("%s$ReadLock.lock;*", woken), woken);
		double writer = folded_share(folded, format("%s;Readers.publish;*", woken), woken);
		cr_expect(relays == 0 && writer > 50, "%.1f, %.1f:\n%s", relays, writer, folded);
		cr_expect_gt(folded_share(folded, woken, "*;Readers.lookUp;*"), 50, "%s", folded);
	}
}

Test(offcpu, wakers_blame_the_long_holder_and_not_the_threads_ahead_in_the_queue)
{
	require_root();
	const char *kinds[] = {"monitor", "lock"};
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct child convoy =
			jdk_start(jdk_default(), format("Convoy 300 200 %s", kinds[i]));
		char *folded =
			run_ok("smolder -e lock --wakers -d 1.5 -o collapsed %d", convoy.pid);
		child_stop(&convoy, SIGKILL);
		const char *woken = "*;Convoy.stamp;*;[woken by];*";
		cr_expect_gt(folded_share(folded, format("%s;Convoy.rebuild;*", woken), woken), 90,
			     "%s", folded);
	}
}

// Up to JDK 23, HotSpot wakes one of the waiters on a timer, which must not hide the holder. Only
// the waits that are still open at the end have no holder, and there is at most one for each clerk.
JDK_TEST(offcpu, a_wait_for_a_monitor_names_its_holder)
{
	require_root();
	struct child convoy = jdk_start(jdk, "Convoy 300 200 monitor");
	run_ok("smolder -e lock -d 2 -f out.pb.gz %d", convoy.pid);
	char *held = run_ok("smolder convert -o collapsed --where holder=main out.pb.gz");
	char *all = run_ok("smolder convert -o collapsed out.pb.gz");
	expect_lacks(all, "[woken by]");
	double held_s = seconds_in(held, "*;Convoy.stamp;*");
	cr_expect(held_s > 2 && held_s > seconds_in(all, "*;Convoy.stamp;*") - 4 * 0.25, "%f\n%s",
		  held_s, all);
}

Test(offcpu, the_time_before_an_exec_is_not_counted_again_under_the_new_id)
{
	require_root();
	write_source("takeover.c",
		     "#include <pthread.h>\n#include <unistd.h>\n"
		     "static void *take(void *unused) { usleep(300000);\n"
		     "  execlp(\"true\", \"true\", NULL); return unused; }\n"
		     "int main(void) { pthread_t thread; pthread_create(&thread, 0, take, 0);\n"
		     "  pause(); }");
	char *folded = run_ok("gcc takeover.c -pthread -o takeover\n"
			      "smolder -e offcpu -o collapsed -- ./takeover");
	cr_expect_gt(seconds_in(folded, "*;take;*nanosleep*"), 0.25, "%s", folded);
	expect_lacks(folded, "[lost]");
}
