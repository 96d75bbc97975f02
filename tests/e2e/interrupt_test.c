// Tests what happens when Smolder is interrupted, or cannot write.

#include "support/recorder.h"

#include <signal.h>

static pid_t burn_start(void)
{
	struct child burn = child_start("$EXAMPLES/burn 300");
	child_await(&burn, "ready");
	return burn.pid;
}

Test(interrupt, int_term_and_hup_write_the_profile)
{
	pid_t pid = burn_start();
	const int signals[] = {SIGINT, SIGTERM, SIGHUP};
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		struct child recorder = recorder_start("-F 1000 %d", pid);
		await_cpu(pid, 0.1);
		struct outcome outcome = child_stop(&recorder, signals[i]);
		cr_expect_eq(outcome.status, 0);
		expect_contains(outcome.out, "main;price;spin");
	}
}

Test(interrupt, kill_leaves_nothing_attached_and_the_old_file_whole)
{
	run_ok("mkdir out && echo older >out/cpu.folded");
	struct child recorder = recorder_start("-e cpu,wall -f out/cpu.folded %d", burn_start());
	char *programs = run_ok("cat /proc/%d/fdinfo/* 2>/dev/null | awk '/^prog_id/ { print $2 }' "
				"| sort -u | xargs; true",
				recorder.pid);
	programs[strcspn(programs, "\n")] = '\0';
	cr_assert_gt(strlen(programs), 0);
	run_ok("for id in %s; do bpftool prog show id $id || exit; done", programs);
	child_stop(&recorder, SIGKILL);
	run_ok("for id in %s; do while bpftool prog show id $id; do sleep 0.05; done; done",
	       programs);
	cr_expect_str_eq(run_ok("ls -A out && cat out/*"), "cpu.folded\nolder\n");
}

Test(interrupt, a_full_disk_is_reported_and_the_old_file_stays_whole)
{
	require_root();
	struct outcome outcome =
		run("mkdir disk && unshare -m sh -c 'mount -t tmpfs -o size=8k none disk && "
		    "echo older >disk/cpu.html && smolder -F 1000 -d 1 -f disk/cpu.html %d; "
		    "echo $?; ls -A disk; cat disk/*'",
		    burn_start());
	cr_expect_str_eq(outcome.out, "1\ncpu.html\nolder\n");
	expect_contains(outcome.err, "No space left");
}
