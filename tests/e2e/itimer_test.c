#include "base/clock.h"
#include "runtime/hotspot/attach.h"
#include "support/await.h"
#include "support/folded.h"
#include "support/jdk.h"
#include "support/recorder.h"

#include <signal.h>

// Flight Recorder's samples are only as good as the JIT's debug information.
#define BURN "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints Burn 600"

// That user may have no access to the checkout or the JDK.
static const char *as_ordinary_user(void)
{
	run_ok("cp $EXAMPLES/java/Burn.class $(command -v smolder) . && chmod a+rx . smolder && "
	       "chmod a+r *");
	return geteuid() ? "" : AS_NOBODY;
}

static char *list_recordings(const struct child *jvm)
{
	char *reply = NULL;
	assert_ok(attach_jcmd(jvm->pid, "JFR.check", 60 * NS_PER_S, &reply));
	return reply;
}

Test(itimer, measures_50_30_20_as_an_ordinary_user)
{
	const char *user = as_ordinary_user();
	struct child jvm = child_start("%s %s/bin/java -cp . " BURN, user, jdk_default()->home);
	child_await(&jvm, "ready");
	// With 1,600 samples, five points are four standard errors.
	char *folded = "";
	while (folded_sum(folded, "*Burn.serve*") < 1600) {
		struct outcome outcome =
			run("%s ./smolder -e itimer -i 1ms -d 3 -o collapsed %d", user, jvm.pid);
		cr_assert_eq(outcome.status, 0, "%s", outcome.err);
		expect_contains(outcome.err, "no native or kernel code");
		folded = format("%s%s", folded, outcome.out);
	}
	expect_near(folded_share(folded, "*Burn.price*", "*Burn.serve*"), 50, 5);
	expect_near(folded_share(folded, "*Burn.render*", "*Burn.serve*"), 30, 5);
	expect_near(folded_share(folded, "*Burn.audit*", "*Burn.serve*"), 20, 5);
	expect_contains(list_recordings(&jvm), "No available recordings");

	struct outcome refused = run("%s ./smolder -d 1 %d", user, jvm.pid);
	cr_expect_eq(refused.status, 1);
	expect_contains(refused.err, "-e itimer");
	cr_expect_str_eq(child_stop(&jvm, SIGTERM).out, "ready\n");
}

JDK_TEST(itimer, keeps_the_profile_of_a_command_that_is_terminated)
{
	struct child smolder = child_start(
		"smolder -e itimer -t -f out.folded -- %s/bin/java -cp $EXAMPLES/java Burn 600",
		jdk->home);
	child_await(&smolder, "Recording itimer");
	child_await(&smolder, "ready");
	pid_t pid = atoi(read_text(format("/proc/%d/task/%d/children", smolder.pid, smolder.pid)));
	cr_assert_gt(pid, 0);
	await_cpu(pid, 1);
	kill(pid, SIGTERM);
	struct outcome outcome = child_wait(&smolder);
	cr_assert_eq(outcome.status, 128 + SIGTERM, "%s", outcome.err);
	cr_expect_gt(folded_sum(read_text(temp_path("out.folded")), "[main tid=*];Burn.main;*"), 0);
}

Test(itimer, no_recording_outlives_its_limit_after_sigkill)
{
	struct child jvm = jdk_start(jdk_default(), "Stuck");
	struct child smolder = child_start("smolder -e itimer -d 2 %d", jvm.pid);
	child_await(&smolder, "Recording itimer");
	cr_assert_eq(child_stop(&smolder, SIGKILL).status, 128 + SIGKILL);
	char *listed = list_recordings(&jvm), *name = strstr(listed, "smolder-");
	cr_assert_not_null(name, "%s", listed);
	expect_contains(listed, "duration=5s");

	AWAIT(!strstr(list_recordings(&jvm), "smolder-"), "the recording never ended");
	expect_contains(list_recordings(&jvm), "No available recordings");
	cr_expect_eq(unlink(format("/tmp/%.*s.jfr", (int)strcspn(name, " "), name)), 0);
	child_stop(&jvm, SIGTERM);
}

Test(itimer, says_why_not)
{
	struct child jvm = jdk_start(jdk_default(), "-Xint -XX:+DisableAttachMechanism Stuck");
	expect_contains(run("smolder -e itimer -d 1 %d", jvm.pid).err, "DisableAttachMechanism");
	expect_contains(run("smolder -e itimer -i 100us %d", jvm.pid).err, "1ms or more");
	expect_contains(run("smolder -e itimer -d 1 $$").err, "not a JVM");
	expect_contains(run("smolder -e itimer -- true").err, "not a JVM");
	cr_expect_str_eq(child_stop(&jvm, SIGTERM).out, "ready\n");
}
