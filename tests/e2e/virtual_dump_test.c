// Tests `smolder threads` on JVMs with virtual threads.
#include "support/collectors.h"
#include "support/folded.h"

#include <signal.h>

// Both dumps become sorted lines of "ID NAME FRAME...". jcmd leaves out the JDK's hidden frames.
#define HIDDEN "/Continuation|[$][$]Lambda|Thread[.]runWith/"
#define PRINT_THREAD "if (id) print id, name, frames; id = frames = \"\""

static const char *lines_by_jcmd(const struct jdk *jdk, pid_t pid)
{
	const char *dump = temp_path(format("jcmd-%d", pid)), *lines = temp_file("");
	run_ok("%s/bin/jcmd %d Thread.dump_to_file %s", jdk->home, pid, dump);
	run_ok("awk '/^#/ { " PRINT_THREAD " } "
	       "/^#/ && $3 == \"virtual\" { id = $1; name = $2 == \"\\\"\\\"\" ? "
	       "\"\\\"virtual\\\"\" : $2 } "
	       "/^ .*[(].*[)]$/ && $1 != \"-\" && $0 !~ " HIDDEN
	       " { sub(/^ *(at )?(java.base.)?/, \"\"); "
	       "frames = frames \" \" $0 } END { " PRINT_THREAD " }' %s | sort > %s",
	       dump, lines);
	return lines;
}

static const char *lines_by_smolder(pid_t pid)
{
	const char *lines = temp_file("");
	struct outcome outcome = run(
		"smolder threads --all %d | awk '/^\"/ && $3 == \"virtual\" { names[$2] = $1 } "
		"/^    / && $0 !~ " HIDDEN " { gsub(/\\//, \".\"); frames = frames \" \" $1 $2 } "
		"function flush() { for (id in names) print id, names[id], frames; "
		"split(\"\", names); frames = \"\" } /^$/ { flush() } END { flush() }' | sort > %s",
		pid, lines);
	cr_expect_str_eq(outcome.err, "");
	return lines;
}

// The JDK's own pollers are virtual threads too from JDK 22 on, and do not hold still.
static void check_parked(const struct jdk *jdk, const char *flags, int count, const char *mode)
{
	const char *arguments =
		format(COLLECTOR_OPTIONS " -Xmx256m %s Parked %d %s", flags, count, mode);
	struct child jvm = jdk_start(jdk, arguments);
	const char *ours = lines_by_smolder(jvm.pid), *theirs = lines_by_jcmd(jdk, jvm.pid);
	child_stop(&jvm, SIGKILL);
	run_ok("sed -i /Poller-/d %s %s", ours, theirs);
	cr_expect_eq(strtol(run_ok("grep -c ' Parked[.]' %s", theirs), NULL, 10), count + 1);
	struct outcome diff = run("diff %s %s", ours, theirs);
	cr_expect_eq(diff.status, 0, "with %s:\n%.4000s", arguments, diff.out);
}

static void virtual_dump_parked_threads_agree_with_jcmd(const struct jdk *jdk)
{
	check_parked(jdk, "-XX:+UseG1GC", 10000, "collect");
	for (const struct collector *gc = NULL; (gc = collector_next(jdk, gc));) {
		if (accepting())
			check_parked(jdk, gc->flags, 10000, "collect");
		if (accepting() || (gc->is_concurrent && jdk->version == 25))
			check_parked(jdk, gc->flags, accepting() ? 10000 : 1000, "churn");
	}
	if (accepting())
		check_parked(jdk, "-XX:-UseCompressedOops -Xint", 10000, "churn");
}
JDK_TEST_ON(virtual_dump, parked_threads_agree_with_jcmd, 21)
JDK_TEST_ON(virtual_dump, parked_threads_agree_with_jcmd, 25)

static void check_tangled(const struct jdk *jdk, const char *arguments)
{
	struct child jvm = jdk_start(jdk, arguments);
	kill(jvm.pid, SIGSTOP);
	const char *path = temp_file("");
	const char *cycles =
		run_ok("smolder threads %d | tee %s | sed -n 's/^  \"\\([a-z]*\\)\" .* "
		       "\\(.*\\)@.*held by \"\\(.*\\)\".*/\\1 \\2 \\3/p' | sort",
		       jvm.pid, path);
	child_stop(&jvm, SIGKILL);
	const char *dump = read_text(path);
#define LOCK "java.util.concurrent.locks.ReentrantLock$NonfairSync"
	cr_expect_str_eq(cycles,
			 "cashier Tangled$Shelf stocker\ncredit Tangled$Account debit\n"
			 "debit Tangled$Ledger credit\nleft " LOCK " right\nright " LOCK " left\n"
			 "stocker " LOCK " cashier\n",
			 "with %s:\n%s", arguments, dump);
	expect_contains(dump, "\nDeadlock 3:\n");
	expect_lacks(dump, "no deadlock");
	// A monitor pins its holder up to JDK 23.
	expect_contains(dump, format("\n7 virtual threads: 2 monitor, 4 park, 1 wait; %d pinned\n",
				     jdk->version < 24 ? 5 : 1));
	expect_contains(dump, "waits to be notified on Tangled$Mailbox@");
	expect_contains(dump, " carries \"pinned\" #");
	const char *pinned = run_ok("sed -n '/^\"pinned\"/,/^$/p' %s", path);
	expect_contains(pinned, " virtual park, pinned to \"ForkJoinPool-");
	expect_contains(pinned, "is parked on java.util.concurrent.Semaphore$NonfairSync@");
	expect_lacks(pinned, "ForkJoinWorkerThread");
	cr_expect_str_eq(run_ok("grep -c 'Tangled.load ' %s", path), "101\n");
}

static void virtual_dump_finds_deadlocks_and_pinning(const struct jdk *jdk)
{
	check_tangled(jdk, "Tangled");
	for (const struct collector *gc = NULL; (gc = collector_next(jdk, gc));)
		if (accepting() || jdk->version == 25)
			check_tangled(jdk,
				      format(COLLECTOR_OPTIONS " %s Tangled collect", gc->flags));
}
JDK_TEST_ON(virtual_dump, finds_deadlocks_and_pinning, 21)
JDK_TEST_ON(virtual_dump, finds_deadlocks_and_pinning, 25)

Test(virtual_dump, equal_stacks_are_one_group_and_untracked_threads_get_a_warning)
{
	struct child jvm = jdk_start(jdk_require(21), "-Djdk.trackAllThreads=false Parked 5000");
	struct outcome outcome = run("smolder threads %d", jvm.pid);
	expect_contains(outcome.err, "with -Djdk.trackAllThreads=false");
	expect_contains(outcome.out, "\n1000 virtual threads: 1000 park; no deadlock\n");
	expect_contains(outcome.out, "of CPU, blocks 1000 threads\n");
	expect_contains(outcome.out, "\n1000 virtual threads with the same stack:\n\"clerk-0\" #");
	expect_contains(outcome.out, "held by \"main\"\n... and 997 more, which --all lists\n");
	child_stop(&jvm, SIGKILL);
}

Test(virtual_dump, finds_the_threads_of_nested_scopes)
{
	const char *source = temp_path("Scopes.java");
	run_ok("cat > %s <<'END'\n"
	       "import java.util.concurrent.*;\n"
	       "class Scopes {\n"
	       "  static final CountDownLatch leaves = new CountDownLatch(16);\n"
	       "  static Object branch(int left) throws Exception {\n"
	       "    if (left == 0) { leaves.countDown(); Thread.sleep(600_000); return null; }\n"
	       "    try (var scope = StructuredTaskScope.open()) {\n"
	       "      for (int i = 0; i < 2; i++) scope.fork(() -> branch(left - 1));\n"
	       "      return scope.join();\n"
	       "    }\n"
	       "  }\n"
	       "  public static void main(String[] args) throws Exception {\n"
	       "    new Thread(new FutureTask<>(() -> branch(3))).start();\n"
	       "    Thread.startVirtualThread(new FutureTask<>(() -> branch(3)));\n"
	       "    leaves.await();\n"
	       "    System.out.println(\"ready\");\n"
	       "  }\n"
	       "}\nEND",
	       source);
	struct child jvm =
		jdk_start(jdk_require(25), format("--enable-preview --source 25 %s", source));
	expect_contains(run_ok("smolder threads %d", jvm.pid), "\n29 virtual threads: ");
	child_stop(&jvm, SIGKILL);
}

ACCEPT_TEST(virtual_dump, very_many_threads_are_sampled)
{
	struct child jvm = jdk_start(jdk_require(25), "-Xmx2g Parked 300000");
	struct outcome outcome = run("smolder threads %d | sed -n 3p", jvm.pid);
	expect_contains(outcome.err, "only a random 1 in 2");
	expect_contains(outcome.out, "; a sample of 1 in 2");
	expect_near(strtod(outcome.out, NULL), 150000, 4 * 274);
	child_stop(&jvm, SIGKILL);
}
