// Tests processes and code that come and go during a recording.

#include "support/await.h"
#include "support/folded.h"
#include "support/jdk.h"
#include "support/recorder.h"
#include "support/toolchain.h"

#include <signal.h>

// At 2 kHz, each of the example's 50 ms of work is 100 samples.
static char *record_lifecycle(const char *arguments)
{
	require_root();
	return run_ok("smolder -F 2000 -o collapsed -- $EXAMPLES/lifecycle %s", arguments);
}

#define expect_work(folded, pattern) \
	cr_expect_gt(folded_sum(folded, pattern), 40, "too little of %s in:\n%s", pattern, folded)

Test(lifecycle, short_children_are_named_from_their_start)
{
	int children = accepting() ? 200 : 40;
	char *folded = record_lifecycle(format("children %d", children));
	expect_near(folded_sum(folded, "*_start;*;main;after_exec*"), 100 * children,
		    10 * children);
	cr_expect_lt(folded_share(folded, "*[broken*", "*"), 1, "%s", folded);
}

Test(lifecycle, a_command_shows_nothing_of_smolder)
{
	require_root();
	char *folded = run_ok("smolder -e wall -i 100us -o collapsed -- $EXAMPLES/lifecycle child");
	expect_lacks(folded, "launch_prepare");
	cr_expect_gt(folded_sum(folded, "_start;*;main;after_exec*"), 40000000, "%s", folded);
}

Test(lifecycle, a_commands_end_is_noticed_where_sigchld_was_ignored)
{
	require_root();
	cr_expect_eq(run("env --ignore-signal=CHLD smolder -- sh -c 'exit 7'").status, 7);
}

Test(lifecycle, a_fork_keeps_the_names_of_its_parent)
{
	char *folded = record_lifecycle("fork");
	expect_work(folded, "*_start;*;main;in_parent*");
	expect_work(folded, "*_start;*;main;after_fork*");
}

Test(lifecycle, an_exec_brings_new_names)
{
	require_root();
	char *folded =
		run_ok("smolder -F 2000 -t -o collapsed -- bash -c "
		       "'for ((i = 0; i < 30000; i++)); do :; done; exec $EXAMPLES/lifecycle'");
	expect_work(folded, "*[bash tid=*;main;*execute_command*");
	expect_work(folded, "*[lifecycle tid=*;main;in_parent*");
	cr_expect_eq(folded_sum(folded, "*[bash tid=*in_parent*"), 0);
}

// The second library gets the first one's addresses.
Test(lifecycle, libraries_that_come_and_go_keep_their_own_names)
{
	const char *source = temp_file("#include \"example.h\"\n"
				       "FRAME static void NAME(void) { burn_for(0.05); }\n"
				       "void in_library(void) { NAME(); NO_TAIL_CALL; }\n");
	run_ok("for name in first other; do gcc -O2 -shared -fPIC -DNAME=$name -I %s/examples/c "
	       "-x c %s -o $name.so; done",
	       SOURCE_DIR, source);
	char *folded = record_lifecycle("dlopen ./first.so ./other.so");
	expect_near(folded_sum(folded, "_start;*;main;*in_library;first*"), 100, 45);
	expect_near(folded_sum(folded, "_start;*;main;*in_library;other*"), 100, 45);
}

Test(lifecycle, a_killed_target_still_gets_its_profile)
{
	struct child burn = child_start("$EXAMPLES/burn 300");
	child_await(&burn, "ready");
	struct child recorder = recorder_start("-F 2000 %d", burn.pid);
	await_cpu(burn.pid, 0.2);
	child_stop(&burn, SIGKILL);
	struct outcome outcome = child_wait(&recorder);
	cr_expect_eq(outcome.status, 0);
	expect_work(outcome.out, "_start;*;main;price;spin");
}

Test(lifecycle, a_binary_that_a_deploy_replaced_keeps_its_names)
{
	run_ok("cp $EXAMPLES/burn server");
	struct child server = child_start("./server 300");
	child_await(&server, "ready");
	run_ok("rm server && cp $EXAMPLES/paths server");
	expect_work(record_cpu(server.pid, "-F 2000", 0.2), "_start;*;main;price;spin");
}

// In its own pid namespace, the test can choose the next pid.
Test(lifecycle, a_reused_pid_is_another_process)
{
	require_root();
	const char *script = temp_file("for program in 'burn 0.3' 'deep recursive 3 0.3'; do\n"
				       "	echo 499 >/proc/sys/kernel/ns_last_pid\n"
				       "	$EXAMPLES/$program >/dev/null\n"
				       "done\n");
	char *folded = run_ok(
		"unshare -pfm --mount-proc smolder -F 5000 -t -o collapsed -- bash %s", script);
	cr_expect_gt(folded_sum(folded, "*[burn tid=500];_start;*;main;price*"), 0, "%s", folded);
	cr_expect_gt(folded_sum(folded, "*[deep tid=500];_start;*;main;recurse*"), 0, "%s", folded);
	cr_expect_eq(folded_sum(folded, "*[burn*recurse*") + folded_sum(folded, "*[deep*price*"),
		     0);
}

// Its main thread exits once the file "go" exists, and leaves one worker that spins and one that
// sleeps.
static struct child start_headless(void)
{
	require_root();
	write_source("headless.c",
		     "#include <pthread.h>\n#include <stdio.h>\n#include <unistd.h>\n"
		     "static void *spin(void *unused) { for (;;) ; }\n"
		     "static void *rest(void *unused) { for (;;) pause(); }\n"
		     "int main(void) { pthread_t thread; alarm(300);\n"
		     "  pthread_create(&thread, 0, spin, 0); pthread_create(&thread, 0, rest, 0);\n"
		     "  puts(\"ready\"); fflush(stdout);\n"
		     "  while (access(\"go\", F_OK)) usleep(1000);\n"
		     "  pthread_exit(0); }");
	run_ok("gcc headless.c -pthread -o headless");
	struct child headless = child_start("./headless");
	child_await(&headless, "ready");
	return headless;
}

static void end_main_thread(pid_t pid)
{
	run_ok("touch go");
	AWAIT(!run("grep -q '^State:.Z' /proc/%d/status", pid).status, "the main thread lives on");
}

static void expect_whole_workers(const char *folded)
{
	cr_expect_gt(folded_sum(folded, "*clone*;start_thread;spin*"), 200000000, "%s", folded);
	cr_expect_gt(folded_sum(folded, "*clone*;start_thread;rest;*pause*"), 200000000, "%s",
		     folded);
}

Test(lifecycle, a_process_whose_main_thread_has_exited_is_recorded)
{
	struct child headless = start_headless();
	end_main_thread(headless.pid);
	expect_whole_workers(record_cpu(headless.pid, "-e wall", 0.3));
	expect_contains(run_ok("smolder -e wall -d 0.2 -o collapsed --name '^headless$' "
			       "--where pid=%d",
			       headless.pid),
			";rest;");
}

// The loader looks for processes that have gone once a second.
Test(lifecycle, a_recording_outlasts_the_main_thread)
{
	struct child headless = start_headless();
	struct child recorder = recorder_start("-e wall -d 2.5 %d", headless.pid);
	end_main_thread(headless.pid);
	char *folded = child_wait(&recorder).out;
	expect_whole_workers(folded);
	expect_near(folded_sum(folded, "*;rest;*") / 1e9, 2.5, 0.025);
}

// The launcher runs Java's `main` on a second thread and joins it. Here it exits instead.
Test(lifecycle, a_jvm_whose_first_thread_has_exited_has_java_stacks)
{
	require_root();
	write_source("leave.c",
		     "#define _GNU_SOURCE\n#include <sys/syscall.h>\n#include <unistd.h>\n"
		     "int pthread_join(unsigned long thread, void **result) {\n"
		     "  return syscall(SYS_exit, 0); }");
	run_ok("gcc leave.c -shared -fPIC -o leave.so");
	struct child jvm = child_start(
		"env LD_PRELOAD=$PWD/leave.so %s/bin/java -cp $EXAMPLES/java Crowd 1 1 300",
		jdk_default()->home);
	child_await(&jvm, "ready");
	end_main_thread(jvm.pid);
	char *folded = record_cpu(jvm.pid, "-e wall -t", 0.3);
	cr_expect_gt(folded_sum(folded, "[busy-0 *;java/lang/Thread.run;*;Crowd.toil*"), 100000000,
		     "%s", folded);
	cr_expect_gt(folded_sum(folded, "[idle-0 *;java/lang/Thread.run;*;Crowd.rest;*"), 100000000,
		     "%s", folded);
	expect_contains(run_ok("smolder threads %d", jvm.pid), "Crowd.toil");
	expect_contains(run_ok("smolder ps | grep -w %d", jvm.pid), "Crowd");
}
