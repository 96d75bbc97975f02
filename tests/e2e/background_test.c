// Tests `start`, `status`, `dump`, `stop` and `resume`. A background recording leaves the test's
// process group, so each test runs in a pid namespace, which ends with the test.
#include "support/agent.h"
#include "support/folded.h"
#include "support/recorder.h"

// $p is a program that burns a CPU, and $holder the process of its recording.
#define PRELUDE \
	"await() { for _ in {1..1200}; do if eval \"$1\"; then return; fi; sleep 0.05; done; " \
	"echo \"never: $1\" >&2; exit 1; }\n" \
	"samples() { smolder dump -o summary $p | awk '/^Total/ { n = $NF } END { print n + 0 " \
	"}'; }\n" \
	"begin() { smolder \"$@\" $p; " \
	"holder=$(smolder status $p | grep -oP 'held by process \\K\\d+'); }\n" \
	"is_gone() { ! grep -qs '^State:.[^Z]' /proc/$1/status; }\n" \
	"sockets() { grep -c \"@smolder/$(stat -Lc %%i /proc/self/ns/pid)/\" /proc/net/unix || " \
	":; }\n" \
	"uses_bpf() { ls -l /proc/$holder/fd | grep -qE 'bpf|perf_event'; }\n" \
	"$EXAMPLES/burn 120 >ready & p=$!\n" \
	"await '[ -s ready ]'\n"

static uint64_t samples_in(const char *name)
{
	return folded_sum(read_text(temp_path(name)), "*");
}

Test(background, dump_goes_on_stop_ends_and_resume_adds)
{
	const char *out = sandbox_run(
		PRELUDE "begin start -i 1ms -t\n"
			"smolder start $p 2>&1 || :\n"
			"await '(($(samples) > 20))'\n"
			"smolder dump -f first.folded $p; n=$(samples)\n"
			"await '(($(samples) > n))'\n"
			"smolder stop -f stopped.folded $p; smolder status $p\n"
			"if uses_bpf; then exit 1; fi\n"
			"smolder dump -f again.folded $p; n=$(samples); earlier=$holder\n"
			"begin resume -i 1ms; await \"is_gone $earlier\"\n"
			"echo kept $(($(samples) >= n)); await '(($(samples) > n))'\n"
			"smolder stop -o summary $p 2>&1\n"
			"kill -STOP $p; begin start; echo afresh $(samples)\n"
			"smolder stop --forget $p; await 'is_gone $holder'");
	expect_contains(out, "is being recorded already");
	expect_contains(out, "Profiler is not active. It ran for ");
	expect_contains(out, "kept 1\n");
	expect_contains(out, "was stopped for a while");
	expect_contains(out, "afresh 0\n");
	const char *stopped = read_text(temp_path("stopped.folded"));
	cr_expect_gt(folded_share(stopped, "[burn tid=*;main;*spin*", "*"), 50);
	cr_expect_gt(samples_in("stopped.folded"), samples_in("first.folded"));
	cr_expect_str_eq(read_text(temp_path("again.folded")), stopped);
}

Test(background, dump_after_the_target_was_killed_gives_the_profile_and_leaves_nothing)
{
	const char *out = sandbox_run(PRELUDE "begin start -i 1ms\n"
					      "await '(($(samples) > 20))'\n"
					      "kill -9 $p; wait $p || :; await '! uses_bpf'\n"
					      "smolder status\n"
					      "smolder dump -f absent/x.folded $p 2>&1 || :\n"
					      "smolder dump -f last.folded $p\n"
					      "await 'is_gone $holder'; echo sockets $(sockets)\n"
					      "smolder dump $p 2>&1 || :");
	expect_contains(out, "which has exited");
	expect_contains(out, "sockets 0\n");
	expect_contains(out, "there is no background recording");
	cr_expect_gt(samples_in("last.folded"), 20);
}

Test(background, killing_it_leaves_nothing_and_the_target_can_be_recorded_again)
{
	const char *out = sandbox_run(
		PRELUDE "begin start; uses_bpf; echo sockets $(($(sockets) > 0))\n"
			"kill -9 $holder; await '[ $(sockets) = 0 ]'; smolder status $p\n"
			"begin start -i 1ms -f term.folded; await '(($(samples) > 20))'\n"
			"kill $holder; await 'is_gone $holder'; ls -A");
	expect_contains(out, "sockets 1\nProfiler is not active\n");
	expect_lacks(out, "smolder");
	cr_expect_gt(samples_in("term.folded"), 20);
}

Test(background, a_file_that_cannot_be_written_fails_the_stop_and_loses_nothing)
{
	const char *out =
		sandbox_run(PRELUDE "mkdir gone; begin start -e wall -f gone/x.folded; rmdir gone\n"
				    "smolder stop $p 2>&1 || echo status $?\n"
				    "smolder dump -f saved.folded $p");
	expect_contains(out, "error: cannot write gone/x.folded");
	expect_contains(out, "\nstatus 1\n");
	cr_expect_gt(samples_in("saved.folded"), 0);
}

Test(background, a_timeout_writes_the_file_and_keep_ends_the_process)
{
	sandbox_run(PRELUDE "smolder start -e wall --timeout 300ms --keep 100ms -f t.folded $p\n"
			    "await '[ $(sockets) = 0 ]'");
	expect_near(samples_in("t.folded"), 300e6, 3e6);
}

// Wall time adds up, so the files cover the recording exactly if their sum is its length.
Test(background, a_loop_writes_each_moment_once)
{
	const char *out = sandbox_run(
		PRELUDE "PART=x smolder start -e wall --loop 1s --timeout 1900ms "
			"-f '%%{PART}-%%n.folded' $p\n"
			"await 'smolder status $p | grep -q \"not active\"'; smolder stop $p 2>&1\n"
			"cat x-*.folded >all.folded");
	expect_contains(out, "Wrote x-");
	cr_expect_gt(samples_in("x-0.folded"), 0.9e9);
	expect_near(samples_in("all.folded"), 1.9e9, 0.02e9);
}

Test(background, only_its_owner_and_root_reach_it)
{
	const char *out = sandbox_run(
		PRELUDE "cp $(command -v smolder) .; chmod 755 .\n"
			"begin start\n"
			"for verb in status dump stop; do " AS_NOBODY
			" ./smolder $verb $p 2>&1 || echo refused; done\n" AS_NOBODY
			" ./smolder status; smolder status $p; smolder stop $p\n"
			"SUDO_UID=65534 SUDO_GID=65534 begin start\n"
			"setpriv --reuid 65533 ./smolder stop $p 2>&1 || echo refused\n" AS_NOBODY
			" ./smolder stop -o summary $p");
	size_t refusals = 0;
	for (const char *at = out; (at = strstr(at, "belongs to another user")); at++)
		refusals++;
	cr_expect_eq(refusals, 4, "%s", out);
	expect_contains(out, "refused\nProfiler is not active\nProfiling is running");
	expect_contains(out, "Total samples");
}

Test(background, says_at_once_what_cannot_work)
{
	const char *out = sandbox_run(
		PRELUDE "for options in '-e nonsense' '--loop 1m' '-o flat' '-f absent/x.html' "
			"'--nativemem --leak --loop 1m -f x.html' '--timeout 25:00'; do\n"
			"smolder start $options $p 2>&1 || echo status $?; done\n"
			"echo sockets $(sockets)\n"
			"begin start --nativemem --leak; smolder dump $p 2>&1 || :\n"
			"smolder stop -o summary $p");
	static const char *const parts[] = {"unknown event 'nonsense'",
					    "LIBRARY:nonsense\nstatus 2",
					    "--loop needs a file",
					    "can write only to files",
					    "create its folder first\nstatus 1",
					    "cannot be written in a loop",
					    "not a time of day",
					    "sockets 0",
					    "`smolder stop ",
					    "Total samples"};
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		expect_contains(out, parts[i]);
}
