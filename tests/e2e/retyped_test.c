// Tests command lines that people bring from async-profiler and perf, with shorter durations.
#include "support/folded.h"
#include "support/jdk.h"

// `-a` sees only this namespace.
#define ALONE "unshare --pid --fork --mount-proc --kill-child "

Test(retyped, from_async_profiler)
{
	require_root();
	pid_t pid = jdk_start(jdk_default(), "Shop 600").pid;
	static const char *const cases[][2] = {
		{"-d 1 -f out.svg %d && cat out.svg", "Shop"},
		{"-d 1 -f out.html %d && cat out.html", "<html"},
		{"--reverse -d 1 -o collapsed %d", "Shop$$Lambda.run;java/lang/Thread.run"},
		{"-t -d 1 -o collapsed %d", " tid="},
		{"-e wall -t -i 5ms -d 1 -o collapsed %d", "[checkout-1 tid="},
		{"-e itimer -d 2 -o collapsed %d", "Shop"},
		{"-e alloc -d 1 -o collapsed %d", "java/util/regex/Pattern.compile;"},
		{"-e lock -d 1 -o collapsed %d", "Shop.placeOrder;Shop "},
		{"-e context-switches -d 1 -o collapsed %d", "Shop.chargeCard"},
		{"list %d", "context-switches"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *mark = strstr(cases[i][0], "%d");
		expect_contains(run_ok("smolder %.*s%d%s", (int)(mark - cases[i][0]), cases[i][0],
				       pid, mark + 2),
				cases[i][1]);
	}
}

Test(retyped, from_perf)
{
	require_root();
	expect_contains(run_ok(ALONE "sh -c '$EXAMPLES/burn 60 >/dev/null & smolder record -F 99 "
				     "-ag -- sleep 1'"),
			"spin");

	pid_t pid = child_start("$EXAMPLES/burn 60").pid;
	struct outcome misses =
		run("smolder record -F 500 -p %d -g -e branch-miss -- sleep 1", pid);
	if (strstr(run_ok("smolder list"), "\n  branch-misses "))
		expect_contains(misses.out, "branch-misses: ");
	else
		expect_contains(misses.err, "cannot sample 'branch-misses'");
	expect_contains(run("smolder record -o perf.data -p %d", pid).err, "-f FILE.pb.gz");
}

// The command runs in its own namespace, in case Smolder accepts it.
static void expect_all_refused(const char *arguments, const char *remedy)
{
	struct outcome outcome = run(ALONE "timeout 20 smolder %s", arguments);
	cr_expect_eq(outcome.status, 2, "%s: %s", arguments, outcome.err);
	expect_contains(outcome.err, "every process");
	expect_contains(outcome.err, remedy);
}

Test(retyped, all_processes_does_not_swallow_a_narrower_target)
{
	require_root();
	expect_all_refused("--all -d 0.1 1", "-e cpu,wall");
	expect_all_refused("-a -d 0.1 1", "--ann");
	expect_all_refused("record -ag -p 1 -- true", "leave out -a");
	expect_all_refused("-a --name timeout -d 0.1", "leave out -a");
	expect_all_refused("record -a --cgroup / -- true", "leave out -a");
	expect_all_refused("top -a -d 0.1 1", "leave out -a");
	expect_all_refused("agent --store store --listen none -a 1", "leave out -a");
}

Test(retyped, a_thread_id_says_that_it_selects_the_whole_process)
{
	require_root();
	pid_t pid = jdk_start(jdk_default(), "Sleeps").pid;
	pid_t tid = atoi(run_ok("ls /proc/%d/task | grep -vx %d | head -n 1", pid, pid));
	const char *record = "smolder record -e wall -d 0.1";
	const char *warned = run("%s %d", record, tid).err;
	expect_contains(warned, format("%d is a thread of process %d", tid, pid));
	expect_contains(warned, format("--where tid=%d", tid));
	expect_lacks(run("%s %d --where tid=%d", record, tid, tid).err, "is a thread of");
	expect_lacks(run("%s %d", record, pid).err, "is a thread of");
}

Test(retyped, user_says_that_it_selects_no_processes)
{
	require_root();
	expect_contains(run(ALONE "smolder -a --user nobody -d 0.1").err, "--user does not select");
	expect_lacks(run(ALONE "smolder -a --user nobody -- true").err, "--user does not select");
}

Test(retyped, record_writes_the_formats_of_other_tools)
{
	require_root();
	run_ok("smolder -e cpu,wall -f a.folded -f a.pb.gz -f a.jfr -f a.speedscope.json -f a.otlp "
	       "-- $EXAMPLES/burn 0.5");
	char *recorded = read_text(temp_path("a.folded"));
	cr_expect_gt(folded_sum(recorded, "*spin*"), 0);
	cr_expect_str_eq(run_ok("smolder convert -o collapsed a.pb.gz"), recorded);
	cr_expect_eq(folded_sum(run_ok("smolder convert -o collapsed a.jfr"), "*"),
		     folded_sum(recorded, "*"));
	cr_expect_str_eq(run_ok("smolder convert --wall -t -o collapsed a.jfr"),
			 run_ok("smolder convert --wall -t -o collapsed a.pb.gz"));
	run_ok("grep -q spin a.speedscope.json && grep -q spin a.otlp");
}
