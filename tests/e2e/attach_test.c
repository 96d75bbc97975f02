#include "base/clock.h"
#include "runtime/hotspot/attach.h"
#include "runtime/hotspot/detect.h"
#include "support/jdk.h"

#include <errno.h>
#include <signal.h>

#define PATIENCE_NS (120 * NS_PER_S)
#define LIGHT "-Xint -Xshare:auto -XX:+UseSerialGC "

static void expect_attaches(pid_t pid)
{
	char *reply = NULL;
	assert_ok(attach_jcmd(pid, "VM.version", PATIENCE_NS, &reply));
	expect_contains(reply, "JDK ");
	struct process_status process;
	assert_ok(process_read(pid, &process));
	cr_expect_neq(
		access(format("/proc/%d/root/tmp/.attach_pid%d", pid, process.inner_pid), F_OK), 0);
}

// The JVM must live until the test ends it, and must print nothing that Smolder caused.
static void expect_unharmed(const struct child *jvm)
{
	child_await(jvm, "ready");
	struct outcome outcome = child_stop(jvm, SIGTERM);
	cr_expect_eq(outcome.status, 128 + SIGTERM);
	cr_expect_str_eq(outcome.out, "ready\n");
}

static void delete_socket(const struct child *jvm)
{
	cr_assert_eq(unlink(format("/tmp/.java_pid%d", jvm->pid)), 0);
}

JDK_TEST(attach, waits_for_a_starting_jvm_and_survives_a_deleted_socket)
{
	struct child jvm = child_start("%s/bin/java -cp $EXAMPLES/java " LIGHT "Stuck", jdk->home);
	while (!process_is_jvm(jvm.pid))
		sleep_ms(1);
	expect_attaches(jvm.pid);
	expect_attaches(jvm.pid);
	expect_error(attach_jcmd(jvm.pid, "No.such", PATIENCE_NS, NULL),
		     "Unknown diagnostic command");

	delete_socket(&jvm);
	if (jdk->version >= 17)
		expect_attaches(jvm.pid);
	else
		expect_error(attach_jcmd(jvm.pid, "VM.version", PATIENCE_NS, NULL), "was deleted");
	expect_unharmed(&jvm);
}

Test(attach, never_signals_a_jvm_with_xrs)
{
	struct child jvm = jdk_start(jdk_default(), LIGHT "-Xrs Stuck");
	expect_attaches(jvm.pid);
	delete_socket(&jvm);
	expect_error(attach_jcmd(jvm.pid, "VM.version", PATIENCE_NS, NULL), "-Xrs");
	expect_unharmed(&jvm);
}

Test(attach, respects_disable_attach_mechanism)
{
	const char *const flags[] = {"-XX:+UsePerfData", "-XX:-UsePerfData"};
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		struct child jvm =
			jdk_start(jdk_default(),
				  format(LIGHT "%s -XX:+DisableAttachMechanism Stuck", flags[i]));
		expect_error(attach_jcmd(jvm.pid, "VM.version", PATIENCE_NS, NULL),
			     "DisableAttachMechanism");
		expect_unharmed(&jvm);
	}
}

Test(attach, works_without_shared_counters)
{
	struct child jvm = jdk_start(jdk_default(), LIGHT "-XX:-UsePerfData Stuck");
	expect_attaches(jvm.pid);
	expect_unharmed(&jvm);
}

Test(attach, refuses_a_stopped_jvm)
{
	struct child jvm = jdk_start(jdk_default(), LIGHT "Stuck");
	kill(jvm.pid, SIGSTOP);
	for (struct process_status process = {0}; process.state != 'T'; sleep_ms(1))
		assert_ok(process_read(jvm.pid, &process));
	expect_error(attach_jcmd(jvm.pid, "VM.version", PATIENCE_NS, NULL), "kill -CONT");
	kill(jvm.pid, SIGCONT);
	expect_attaches(jvm.pid);
	expect_unharmed(&jvm);
}

Test(attach, refuses_a_shell)
{
	struct child shell =
		child_start("sh -c 'trap \"echo quit\" QUIT; echo ready; sleep 100; :'");
	child_await(&shell, "ready");
	expect_error(attach_jcmd(shell.pid, "VM.version", PATIENCE_NS, NULL), "not a JVM");
	expect_unharmed(&shell);
}

Test(attach, record_attaches_only_when_asked_and_safe)
{
	require_root();
	struct child jvm = jdk_start(jdk_default(), LIGHT "Stuck");
	const char *socket = format("/tmp/.java_pid%d", jvm.pid);
	run_ok("smolder -e wall -d 100ms %d", jvm.pid);
	cr_expect_neq(access(socket, F_OK), 0);
	run_ok("smolder -e wall -d 100ms --java perfmap %d && rm /tmp/perf-%d.map", jvm.pid,
	       jvm.pid);
	cr_expect_eq(access(socket, F_OK), 0);
	expect_unharmed(&jvm);

	jvm = jdk_start(jdk_default(), LIGHT "-XX:+DisableAttachMechanism Stuck");
	expect_contains(run("smolder -e wall -d 100ms --java perfmap %d", jvm.pid).err,
			"DisableAttachMechanism");
	expect_unharmed(&jvm);

	jvm = jdk_start(jdk_require(8), LIGHT "Stuck");
	expect_contains(run("smolder -e wall -d 100ms --java perfmap %d", jvm.pid).err, "17");
	expect_unharmed(&jvm);
}

// JDK 8 is the version that refuses an attach from root.
Test(attach, crosses_namespaces_and_users_and_ps_does_too)
{
	require_root();
	const struct jdk *jdk = jdk_all();
	struct child box = child_start(
		"unshare --pid --fork --kill-child --mount-proc sh -c 'mkdir private && "
		"mount -t tmpfs tmp private && cp $EXAMPLES/java/Stuck*.class private && "
		"mkdir private/jdk && mount --bind %s private/jdk && mount --move private /tmp && "
		"cd /tmp && exec " AS_NOBODY " jdk/bin/java " LIGHT "Stuck'",
		jdk->home);
	child_await(&box, "ready");
	pid_t pid = atoi(read_text(format("/proc/%d/task/%d/children", box.pid, box.pid)));
	expect_attaches(pid);
	cr_expect_str_eq(read_text(box.out_path), "ready\n");

	char *row = run_ok(
		"nsenter -t %d --pid unshare --mount-proc smolder ps | tail -n +2 | xargs", pid);
	cr_expect(strncmp(row, "1 nobody 1", 10) == 0 && strstr(row, " Stuck\n"), "%s", row);
}
