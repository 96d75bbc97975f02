// Under `-e wall`, each thread's time adds up to the window.

#include "support/folded.h"
#include "support/jdk.h"
#include "support/recorder.h"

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
	sleep_ms(1500);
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
	run_ok("while grep -q '^State:.R' /proc/%d/task/*/status; do sleep 0.01; done", pid);
}

Test(wall, runnable_time_is_the_kernels_own)
{
	long busy = 2 * sysconf(_SC_NPROCESSORS_ONLN);
	struct child crowd = jdk_start(jdk_default(), format("Crowd 0 %ld 300", busy));
	stop_wholly(crowd.pid);
	struct child recorder = recorder_start("-e wall -t --state runnable %d", crowd.pid);
	double before = run_queue_seconds(crowd.pid);
	kill(crowd.pid, SIGCONT);
	sleep_ms(1500);
	stop_wholly(crowd.pid);
	double waited = run_queue_seconds(crowd.pid) - before;
	char *folded = recorder_stop(&recorder);
	cr_assert_gt(waited, 1);
	expect_near((double)folded_sum(folded, "[busy-*") / 1e9, waited, 0.1 * waited);
	cr_expect_gt(folded_share(folded, "*;Crowd.toil*", "[busy-*"), 90);
}
