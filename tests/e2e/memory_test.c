// Tests `smolder memory` on the planted faults of examples/java/Leaks.java.
#include "support/await.h"
#include "support/cgroup.h"
#include "support/collectors.h"
#include "support/folded.h"
#include "support/recorder.h"
#include "support/stepped.h"

#include <signal.h>

#define PLANTED_MIB 32

static const struct fault {
	const char *name, *first_words, *last_words;
	double tolerance_mib;
} faults[] = {
	{"map", "Grew: the static field Leaks.SESSIONS, by ", " more Leaks$Session", 2},
	{"thread-local", "Grew: the thread-local Leaks.AUDIT, by ", " more Leaks$AuditEntry", 2},
	{"direct", "Grew: direct buffers, by ",
	 "the static field Leaks.BUFFERS holds 512 more of them", 1},
	// The JVM's compilers and collector use malloc too.
	{"malloc", "Grew: malloc in use, by ", "/s)", 8},
	{"none", "Nothing, apart from garbage, grew by much in ", "s."},
};

static struct child start_leaks(const struct jdk *jdk, const char *flags, const char *fault)
{
	return stepped_start(jdk,
			     format("-Xmx192m -Dgarbage=100 " COLLECTOR_OPTIONS " %s Leaks %s %d",
				    flags, fault, PLANTED_MIB));
}

static struct child start_watching(const struct child *jvm)
{
	struct child smolder = child_start("smolder memory -d 10m %d", jvm->pid);
	child_await(&smolder, "Watching");
	return smolder;
}

static void check_fault(const struct jdk *jdk, const char *flags, const struct fault *fault)
{
	struct child jvm = start_leaks(jdk, flags, fault->name);
	struct child smolder = start_watching(&jvm);
	run_ok("echo >steps");
	child_await(&jvm, "leaked");
	struct outcome answer = child_stop(&smolder, SIGINT);
	child_stop(&jvm, SIGKILL);
	char *line = strndupa(answer.out, strcspn(answer.out, "\n"));
	size_t length = strlen(fault->first_words);
	cr_assert(answer.status == 0 && strncmp(line, fault->first_words, length) == 0 &&
			  strstr(line, fault->last_words),
		  "JDK %d %s, %s:\n%s%s", jdk->version, flags, fault->name, answer.out, answer.err);
	if (fault->tolerance_mib > 0)
		expect_near(strtod(line + length, NULL), PLANTED_MIB, fault->tolerance_mib);
}

// `make test-all` takes one fault for each JDK, and `make accept` all, on every collector.
JDK_TEST(memory, names_the_planted_fault_first)
{
	size_t own = (size_t)(jdk - jdk_all()) % ARRAY_SIZE(faults);
	if (!accepting())
		check_fault(jdk, "-XX:+UseG1GC", &faults[own]);
	for (const struct collector *gc = NULL; accepting() && (gc = collector_next(jdk, gc));)
		for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
			check_fault(jdk, gc->flags, &faults[i]);
}

Test(memory, one_reading_names_the_holder_and_causes_no_safepoint)
{
	struct child jvm = stepped_start(
		jdk_require(17),
		"-Xmx192m -XX:+UnlockDiagnosticVMOptions -XX:GuaranteedSafepointInterval=0 "
		"-XX:+UseSerialGC -Xlog:safepoint:safepoints.log Leaks map 48");
	run_ok("echo >steps");
	child_await(&jvm, "leaked");
	const char *before = read_text(temp_path("safepoints.log"));
	const char *screen = run_ok("smolder memory %d", jvm.pid);
	expect_contains(before, "Safepoint");
	cr_expect_str_eq(read_text(temp_path("safepoints.log")), before);
	expect_contains(screen, "Largest: the static field Leaks.SESSIONS, with 4");
	expect_contains(screen, "it holds 12,288 Leaks$Session\n");
	expect_contains(screen, "Leaks.SESSIONS > java.util.HashMap");
	expect_contains(screen, "  byte[]\n");
	cr_expect_lt(
		number_after(run_ok("echo lines $(smolder memory %d | wc -l)", jvm.pid), "lines"),
		45);
}

Test(memory, a_process_that_exits_still_gets_an_answer)
{
	require_root();
	struct child hoard = child_start("$EXAMPLES/hoard");
	child_await(&hoard, "ready");
	struct child smolder = child_start("smolder memory -d 3 %d", hoard.pid);
	child_await(&smolder, "Watching");
	child_stop(&hoard, SIGKILL);
	struct outcome answer = child_wait(&smolder);
	cr_expect_eq(answer.status, 0, "%s", answer.err);
	expect_contains(answer.out, "; then it exited\n");
	expect_contains(answer.out, "malloc in use\n");
	expect_contains(run("smolder memory %d", hoard.pid).err, "no process");
}

Test(memory, shows_the_limit_of_the_cgroup)
{
	const char *folder = cgroup_create_for_memory("400M");
	struct child hoard =
		child_start("sh -c 'echo $$ > %s/cgroup.procs; exec $EXAMPLES/hoard'", folder);
	child_await(&hoard, "ready");
	const char *screen = run_ok("smolder memory %d", hoard.pid);
	expect_contains(screen, " MiB of a limit of 400 MiB (");
	expect_near(number_after(screen, "cgroup uses"), number_after(screen, "):"), 8);
}
