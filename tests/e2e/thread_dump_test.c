// Converts the thread dumps that each JDK really writes, in all of its ways.
#include "support/folded.h"
#include "support/jdk.h"

#include <signal.h>

static char *convert(const char *file, const char *options)
{
	struct outcome outcome = run("smolder convert -o collapsed %s %s", options, file);
	cr_expect_eq(outcome.status, 0, "%s", file);
	cr_expect_str_empty(outcome.err, "%s: %s", file, outcome.err);
	return outcome.out;
}

static void expect_threads(const char *file, const char *options, const char *stack, uint64_t count)
{
	char *folded = convert(file, options);
	cr_expect_eq(folded_sum(folded, stack), count, "%s with %s has not %s:\n%s", file, options,
		     stack, folded);
}

static void expect_platform_threads(const char *file, bool has_states)
{
	expect_threads(file, "--state sleep --where 'thread=the \"owner\"'",
		       "java/lang/Thread.run;*Dumped.hold;Dumped.nap;*", 1);
	expect_threads(file, has_states ? "--state monitor -t" : "--state other -t",
		       "[not RUNNABLE*];java/lang/Thread.run;*Dumped.enter", 1);
	expect_threads(file, "--state park --where thread=deep", "*;Dumped.park;*Unsafe.park", 1);
}

static void check_dumps_to_file(const struct jdk *jdk, pid_t pid)
{
	static const char *const formats[] = {"plain", "json"};
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const char *file = formats[i];
		run_ok("%s/bin/jcmd %d Thread.dump_to_file -format=%s $PWD/%s", jdk->home, pid,
		       file, file);
		expect_platform_threads(file, jdk->version >= 25);
		expect_threads(file, "--where thread=deep", "Dumped.park;*", 0); // whole, or marked
		expect_threads(file, "--where pool=virtual", "*", 3);
		expect_threads(file, "--where pool=virtual --state park", "*;Dumped.park;*", 1);
		expect_threads(file, "--where pool=virtual --state sleep", "*;Dumped.nap;*", 1);
	}
}

JDK_TEST(thread_dump, every_tool_gives_the_names_states_and_stacks)
{
	struct child jvm = jdk_start(jdk, "Dumped info");
	run_ok("%s/bin/jstack %d >jstack", jdk->home, jvm.pid);
	run_ok("%s/bin/jcmd %d Thread.print -l %s >jcmd", jdk->home, jvm.pid,
	       jdk->version >= 11 ? "-e" : "");
	if (jdk->version >= 21)
		check_dumps_to_file(jdk, jvm.pid);
	child_stop(&jvm, SIGKILL);

	expect_platform_threads("jstack", true);
	expect_platform_threads("jcmd", true);
	expect_platform_threads("info", true);
	expect_threads("info", "--where thread=deep", "[truncated];Dumped.park;*", 1);
	expect_threads("jstack", "--where thread=deep", "[truncated];Dumped.park;*", 1);
	expect_contains(run_ok("smolder convert jstack"), "MaxJavaStackTraceDepth");
	expect_contains(run_ok("smolder convert info"), "truncated (ThreadInfo.toString keeps 8");
	if (jdk->version >= 25)
		expect_threads("jcmd", "--state running -t",
			       "[ForkJoinPool-* tid=*];*ForkJoinWorkerThread.run;*Continuation.run;"
			       "*VirtualThread.run;*Dumped.spin",
			       1);
}
