// Under `-e wall`, each thread's time adds up to the window.

#include "base/clock.h"
#include "support/await.h"
#include "support/folded.h"
#include "support/jdk.h"
#include "support/recorder.h"
#include "support/toolchain.h"

#include <signal.h>

#define WINDOW_SECONDS 3

static void expect_whole_windows(int idle, int busy)
{
	require_root();
	struct child crowd = jdk_start(jdk_default(), format("Crowd %d %d 300", idle, busy));
	char *sums =
		run_ok("smolder -e wall -t -d %d -o collapsed %d | awk -F';' '/^.(idle|busy)-/ "
		       "{ n = split($0, words, \" \"); sum[$1] += words[n] } "
		       "END { for (thread in sum) printf \"%%f\\n\", sum[thread] / 1e9 }'",
		       WINDOW_SECONDS, crowd.pid);
	int threads = 0;
	for (char *end; *sums; sums = end + 1, threads++)
		expect_near(strtod(sums, &end), WINDOW_SECONDS, 0.01 * WINDOW_SECONDS);
	cr_expect_eq(threads, idle + busy);
}

Test(wall, four_threads_add_up)
{
	expect_whole_windows(3, 1);
}

Test(wall, two_thousand_threads_add_up)
{
	expect_whole_windows(1999, 1);
}

Test(wall, more_busy_threads_than_cpus_add_up)
{
	expect_whole_windows(0, 2 * (int)sysconf(_SC_NPROCESSORS_ONLN));
}

Test(wall, the_window_ends_on_time_though_smolder_is_late)
{
	struct child sleeper = child_start("sleep 300");
	struct child recorder = recorder_start("-e wall -d 1 %d", sleeper.pid);
	kill(recorder.pid, SIGSTOP);
	uint64_t late_ns = clock_monotonic_ns() + 1500 * NS_PER_MS;
	AWAIT(clock_monotonic_ns() > late_ns, "the clock stands still");
	kill(recorder.pid, SIGCONT);
	expect_near((double)folded_sum(child_wait(&recorder).out, "*") / 1e9, 1, 0.01);
}

static double run_queue_seconds(pid_t pid)
{
	return strtod(
		run_ok("cd /proc/%d/task && for t in *; do if grep -q ^busy- $t/comm; then "
		       "cat $t/schedstat; fi; done | awk '{ ns += $2 } END { print ns / 1e9 }'",
		       pid),
		NULL);
}

static void stop_wholly(pid_t pid)
{
	kill(pid, SIGSTOP);
	AWAIT(run("grep -q '^State:.R' /proc/%d/task/*/status", pid).status, "%d runs on", pid);
}

Test(wall, runnable_time_is_the_kernels_own)
{
	long busy = 2 * sysconf(_SC_NPROCESSORS_ONLN);
	struct child crowd = jdk_start(jdk_default(), format("Crowd 0 %ld 300", busy));
	stop_wholly(crowd.pid);
	struct child recorder = recorder_start("-e wall -t --state runnable %d", crowd.pid);
	double before = run_queue_seconds(crowd.pid);
	kill(crowd.pid, SIGCONT);
	AWAIT(run_queue_seconds(crowd.pid) > before + 2, "no thread waits for a CPU");
	stop_wholly(crowd.pid);
	double waited = run_queue_seconds(crowd.pid) - before;
	char *folded = recorder_stop(&recorder);
	cr_assert_gt(waited, 1);
	expect_near((double)folded_sum(folded, "[busy-*") / 1e9, waited, 0.1 * waited);
	cr_expect_gt(folded_share(folded, "*;Crowd.toil*", "[busy-*"), 90);
}

static void save_kernel_counts(pid_t pid, const char *file)
{
	run_ok("awk '{ split(FILENAME, path, \"/\"); print \"tid=\" path[5], $1 }' "
	       "/proc/%d/task/*/schedstat > %s",
	       pid, file);
}

// tests/accept/idle-wall.sh is the long form.
static void expect_no_more_than_the_kernel_counted(pid_t pid)
{
	save_kernel_counts(pid, "before");
	char *folded =
		run_ok("smolder -e wall -i 10ms -t --state running -d 2 -o collapsed %d", pid);
	save_kernel_counts(pid, "after");
	const char *before = read_text(temp_path("before")), *after = read_text(temp_path("after"));
	cr_assert_gt(folded_sum(folded, "*"), 0);
	for (const char *line = after; *line; line = strchr(line, '\n') + 1) {
		const char *tid = format("%.*s", (int)strcspn(line, " "), line);
		double counted_ns = number_after(after, tid) - number_after(before, tid);
		cr_expect_leq(
			folded_sum(folded, format("[* %s]*", tid)), counted_ns + 10 * NS_PER_MS,
			"the kernel counted %.0f ns for %s:\n%.4000s", counted_ns, tid, folded);
	}
}

Test(wall, an_idle_jvm_runs_no_longer_than_the_kernel_counted)
{
	require_root();
	const char *arguments = "-XX:+IgnoreUnrecognizedVMOptions "
				"-XX:-UseDynamicNumberOfCompilerThreads Crowd 3 0 300";
	expect_no_more_than_the_kernel_counted(jdk_start(jdk_default(), arguments).pid);
}

// These threads switch often enough to meet the rare switch for which a kernel runs no hook.
Test(wall, many_sleepers_run_no_longer_than_the_kernel_counted)
{
	require_root();
	write_source(
		"sleepers.c",
		"#include <pthread.h>\n#include <stdio.h>\n#include <unistd.h>\n"
		"static void *nap(void *i) { for (;;) usleep(30000 + 50 * (long)i); }\n"
		"int main(void) { pthread_t thread;\n"
		"  for (long i = 0; i < 200; i++) pthread_create(&thread, 0, nap, (void *)i);\n"
		"  puts(\"ready\"); fflush(stdout); sleep(300); }");
	run_ok("gcc sleepers.c -pthread -o sleepers");
	struct child sleepers = child_start("./sleepers");
	child_await(&sleepers, "ready");
	expect_no_more_than_the_kernel_counted(sleepers.pid);
}

// Smolder reads the time of day when it opens a window, and here that takes 100 ms.
Test(wall, a_slow_start_of_the_recording_loses_no_time)
{
	require_root();
	write_source("slow.c", "#include <sys/syscall.h>\n#include <time.h>\n#include <unistd.h>\n"
			       "int clock_gettime(clockid_t id, struct timespec *time) {\n"
			       "  if (id == CLOCK_REALTIME) usleep(100000);\n"
			       "  return syscall(SYS_clock_gettime, id, time);\n}\n");
	write_source("naps.c", "#include <unistd.h>\n"
			       "int main(void) { for (alarm(60);;) usleep(2000); }\n");
	run_ok("gcc -shared -fPIC slow.c -o slow.so && gcc naps.c -o naps");
	struct child naps = child_start("./naps");
	char *folded = run_ok(
		"LD_PRELOAD=$PWD/slow.so ASAN_OPTIONS=verify_asan_link_order=0:${ASAN_OPTIONS-} "
		"smolder -e wall --idle -d 1 -o collapsed %d",
		naps.pid);
	expect_near(folded_sum(folded, "*"), 1e9, 1e7);
}
