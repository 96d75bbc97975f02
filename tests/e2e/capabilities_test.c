// Tests the table of capabilities in docs/install.md. An ordinary user who has them all gets whole
// profiles of another user's processes. Without one of them, the user loses what the table says.
#include "support/jdk.h"
#include "support/recorder.h"

#include <signal.h>

#define AS_OWNER "setpriv --reuid 61001 --regid 61001 --clear-groups "

static long paranoia(void)
{
	return strtol(run_ok("cat /proc/sys/kernel/perf_event_paranoid"), NULL, 10);
}

// At Debian's perf_event_paranoid of 3, perf events need CAP_SYS_ADMIN.
static bool needs_sys_admin(void)
{
	return paranoia() > 2;
}

static struct child start_without(const char *capability, pid_t pid, const char *event)
{
	char *set = format(
		"+bpf,+perfmon,+sys_ptrace,+dac_read_search,+syslog,+checkpoint_restore%s%s%s",
		needs_sys_admin() ? ",+sys_admin" : "", *capability ? ",-" : "", capability);
	run_ok("cp -n " BUILD_DIR "/smolder .");
	return child_start("setpriv --reuid 61002 --regid 61002 --clear-groups --inh-caps %s "
			   "--ambient-caps %s ./smolder -e %s -i 1ms -o collapsed %d",
			   set, set, event, pid);
}

static struct outcome record_without(const char *capability, pid_t pid, const char *event)
{
	struct child recorder = start_without(capability, pid, event);
	child_await(&recorder, "Recording ");
	await_cpu(pid, 0.2);
	return child_stop(&recorder, SIGINT);
}

static struct child start_native(const char *mode)
{
	require_root();
	run_ok("mkdir -m %s home && cp $EXAMPLES/burn home/ && chown -R 61001 home", mode);
	struct child burn = child_start(AS_OWNER "home/burn 600");
	child_await(&burn, "ready");
	return burn;
}

Test(capabilities, the_least_set_profiles_another_users_jvm)
{
	require_root();
	run_ok("cp -r $EXAMPLES/java classes");
	struct child jvm = child_start(AS_OWNER "%s/bin/java -XX:-UsePerfData -cp classes Burn 600",
				       jdk_default()->home);
	child_await(&jvm, "ready");

	struct outcome whole = record_without("", jvm.pid, "wall");
	expect_contains(whole.out, ";Burn.main;Burn.serve;Burn.price");
	expect_contains(whole.out, "schedule_[k]");
	expect_lacks(whole.err, "warning");

	// Below level 2, every user may see the kernel's addresses.
	if (paranoia() >= 2)
		expect_contains(record_without("syslog", jvm.pid, "wall").err, "CAP_SYSLOG");

	struct outcome blind = record_without("sys_ptrace", jvm.pid, "cpu");
	expect_lacks(blind.out, "Burn.price");
	expect_contains(blind.err, "cannot read the memory");
}

Test(capabilities, private_and_deleted_files_need_their_own)
{
	struct child burn = start_native("700");
	expect_lacks(record_without("dac_read_search", burn.pid, "cpu").out, ";main;price");
	run_ok("rm home/burn");
	expect_contains(record_without("", burn.pid, "cpu").out, ";main;price");
	if (!needs_sys_admin())
		expect_lacks(record_without("checkpoint_restore", burn.pid, "cpu").out,
			     ";main;price");
}

Test(capabilities, too_few_are_refused_with_the_remedy)
{
	struct child burn = start_native("755");
	const char *const needed[] = {"sys_admin", "bpf", "perfmon"};
	for (size_t i = !needs_sys_admin(); i < (needs_sys_admin() ? 1 : 3); i++) {
		struct child recorder = start_without(needed[i], burn.pid, "cpu");
		struct outcome outcome = child_wait(&recorder);
		cr_expect_eq(outcome.status, 1);
		expect_contains(outcome.err, "sudo");
	}
}
