// Command lines that people bring from async-profiler and perf, with shorter durations.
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
	expect_contains(run("smolder record -o perf.data -p %d", pid).err, "use -f perf.data");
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
