// Tests targets that have their own namespaces, and the files that such targets control.

#include "support/folded.h"
#include "support/jdk.h"
#include "support/recorder.h"

#include <signal.h>

// Runs `set_up` as root, and then `command` as pid 1 and user nobody. The container's /tmp is
// private, and has the examples in /tmp/app. Returns the command's pid as the test sees it.
static pid_t container_start(const char *set_up, const char *command)
{
	require_root();
	const char *script = temp_file(format(
		"mkdir private && mount -t tmpfs none private && mkdir private/app\n"
		"cp -r $EXAMPLES/{burn,generated,java} private/app && chmod -R a+rX private\n"
		"mount --move private /tmp && cd /tmp\n"
		"%s\n"
		"exec " AS_NOBODY " --pdeathsig KILL %s\n",
		set_up, command));
	struct child outer =
		child_start("unshare -pfm --mount-proc --kill-child bash -e %s", script);
	child_await(&outer, "ready");
	return (pid_t)strtol(run_ok("cat /proc/%d/task/*/children", outer.pid), NULL, 10);
}

Test(containers, native_code_is_read_through_the_targets_root)
{
	pid_t pid = container_start("", "app/burn 300");
	char *folded = record_cpu(pid, "-F 1000 -t", 0.2);
	cr_expect_gt(folded_sum(folded, format("[burn tid=%d];_start;*;main;price;spin", pid)), 0,
		     "%s", folded);
}

// The JDK may lie in a folder that only root can enter.
#define WITH_JDK format("mkdir jdk && mount --bind %s jdk", jdk_default()->home)

Test(containers, a_jvm_needs_nothing_copied_in)
{
	pid_t pid = container_start(WITH_JDK, "jdk/bin/java -cp app/java Burn 300");
	char *folded = record_cpu(pid, "-F 1000 -t", 0.3);
	cr_expect_gt(folded_sum(folded, "[main tid=*;Burn.main;Burn.serve;Burn.price*"), 0, "%s",
		     folded);
}

Test(containers, a_jvm_writes_its_perf_map_inside)
{
	pid_t pid = container_start(
		WITH_JDK,
		"jdk/bin/java -XX:+PreserveFramePointer -XX:-Inline -cp app/java Burn 300");
	expect_contains(record_cpu(pid, "-F 1000 --java perfmap", 0.3), "Burn.price");
	run_ok("test -s /proc/%d/root/tmp/perf-1.map", pid);
}

// The example writes its map to /tmp/map. The shell line `arrange` then puts that map, or something
// else, in place.
static struct outcome record_generated_code(const char *arrange)
{
	pid_t pid = container_start("", "app/generated /tmp/map 300");
	run_ok("cp /proc/%d/root/tmp/map outside && chown 65534 outside && outside=$PWD/outside && "
	       "cd /proc/%d/root/tmp && %s",
	       pid, pid, arrange);
	struct child recorder = recorder_start("-F 1000 %d", pid);
	await_cpu(pid, 0.1);
	struct outcome outcome = child_stop(&recorder, SIGINT);
	cr_assert_eq(outcome.status, 0, "%s", outcome.err);
	return outcome;
}

Test(containers, the_perf_map_goes_by_the_inner_pid)
{
	expect_contains(record_generated_code("mv map perf-1.map").out, "main;generated_loop");
}

static void expect_refused(const char *arrange)
{
	struct outcome outcome = record_generated_code(arrange);
	expect_lacks(outcome.out, "generated_loop");
	expect_contains(outcome.out, "main;[unknown]");
	expect_contains(outcome.err, "perf-1.map");
}

Test(containers, a_perf_map_that_links_out_is_not_followed)
{
	expect_refused("ln -s $outside perf-1.map");
}

Test(containers, a_perf_map_that_is_a_fifo_does_not_block)
{
	expect_refused("mkfifo perf-1.map && chown 65534 perf-1.map");
}

Test(containers, another_users_perf_map_is_not_believed)
{
	expect_refused("mv map perf-1.map && chown 12345 perf-1.map");
}

Test(containers, a_perf_map_of_gigabytes_does_not_stop_the_profile)
{
	struct outcome outcome = record_generated_code(
		"truncate -s 64G perf-1.map && (echo && cat map) >>perf-1.map");
	expect_contains(outcome.out, "main;generated_loop");
}

Test(containers, a_library_that_is_truncated_in_use_does_not_stop_the_profile)
{
	run_ok("cp $(gcc -print-file-name=libm.so.6) spare.so");
	struct child burn = child_start("env LD_PRELOAD=./spare.so $EXAMPLES/burn 300");
	child_await(&burn, "ready");
	struct child recorder = recorder_start("-F 1000 %d", burn.pid);
	run_ok("truncate -s 5000 spare.so");
	await_cpu(burn.pid, 0.1);
	expect_contains(recorder_stop(&recorder), "main;price;spin");
	expect_contains(record_cpu(burn.pid, "-F 1000", 0.1), "main;price;spin");
}
