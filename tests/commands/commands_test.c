// Runs each command once from end to end, on the system's `java`. Each command has a suite of its
// own name. These tests belong to `make test`, so they use only the packages of that target.
#include "support/agent.h"
#include "support/await.h"
#include "support/folded.h"
#include "support/recorder.h"
#include "support/server.h"

#include <signal.h>

#define BURN "java -cp $EXAMPLES/java Burn 600"
#define WHOLE_STACK "*;JavaMain;*;Burn.main;Burn.serve;Burn.price*"

static struct child start_burn(void)
{
	struct child burn = child_start(BURN);
	child_await(&burn, "ready");
	return burn;
}

Test(commands, each_one_has_a_test_here)
{
	char *names =
		run_ok("smolder --help | sed -n '/^Commands:/,/^$/s/^  \\([^ ]\\+\\) .*/\\1/p'");
	expect_contains(names, "record\n");
	const char *suites = format("\n%s", run_ok("commands-tests --list"));
	for (char *name; (name = strsep(&names, "\n")) && *name;)
		cr_expect(strstr(suites, format("\n%s: ", name)), "`smolder %s` has no test", name);
}

Test(record, gives_whole_java_stacks)
{
	const char *folded = record_cpu(start_burn().pid, "-i 1ms", 0.5);
	cr_expect_gt(folded_sum(folded, WHOLE_STACK), 0, "%.4000s", folded);
	cr_expect_gt(folded_share(folded, "*;Burn.spin*", "*;Burn.main*"), 50);
}

Test(top, prints_the_hot_method)
{
	require_root();
	struct child top = child_start("smolder top %d", start_burn().pid);
	child_await(&top, "%  Burn.spin\n");
	struct outcome outcome = child_stop(&top, SIGINT);
	cr_expect_eq(outcome.status, 0, "%s", outcome.err);
	expect_contains(outcome.out, "Methods by self");
}

Test(requests, counts_those_of_a_server_and_saves_the_report)
{
	require_root();
	struct server server = server_start("--store store");
	const char *report = run_ok("smolder requests -f saved.pb.gz -f - %d -- " CURL
				    "-o /dev/null '%s/orders/[1-30]'",
				    server.child.pid, server.url);
	expect_contains(report, "\n30 requests, ");
	expect_contains(report, "GET /orders/{id}\n");
	cr_expect_str_eq(run_ok("smolder convert saved.pb.gz"), report);
	expect_contains(run("smolder convert saved.pb.gz --slower-than 1h -o collapsed").err,
			"was slower than 1h");
}

Test(stat, gives_the_totals_and_the_pools_of_a_jvm)
{
	require_root();
	const char *totals = run_ok("smolder stat -d 0.3 %d", start_burn().pid);
	expect_contains(totals, " msec task-clock ");
	expect_contains(totals, " safepoints ");
	expect_contains(totals, "  pool (100% is one CPU)\n");
}

// A background recording outlives its caller, but not the pid namespace. $p is the JVM.
#define IN_BACKGROUND \
	BURN " >out & p=$!; until grep -q ready out; do sleep 0.05; done\n" \
	     "dump_until_sampled() { until smolder dump -o collapsed $p | grep Burn.price; " \
	     "do sleep 0.05; done; }\n"

Test(start, writes_its_file_at_the_timeout)
{
	expect_contains(sandbox_run(IN_BACKGROUND "smolder start -e wall -d 0.2 -f a.folded $p\n"
						  "until [ -e a.folded ]; do sleep 0.05; done\n"
						  "cat a.folded"),
			";Burn.main;");
}

Test(status, lists_a_recording)
{
	const char *out = sandbox_run("smolder status; smolder start $$; smolder status $$");
	expect_contains(out, "Profiler is not active\nProfiling is running for ");
	expect_contains(out, "cpu of bash (pid ");
}

Test(dump, gives_whole_java_stacks)
{
	const char *folded = sandbox_run(IN_BACKGROUND "smolder start $p; dump_until_sampled");
	cr_expect_gt(folded_sum(folded, WHOLE_STACK), 0, "%.4000s", folded);
}

Test(stop, gives_the_profile_and_ends_the_sampling)
{
	const char *out = sandbox_run("smolder start -e wall $$; smolder stop $$; smolder status");
	expect_contains(out, "\nwall: ");
	expect_contains(out, "Profiler is not active. It ran for ");
}

Test(resume, keeps_the_earlier_events)
{
	const char *out = sandbox_run("smolder start -e wall $$; smolder stop $$ >/dev/null\n"
				      "smolder resume -e page-faults $$; smolder stop $$");
	expect_contains(out, "\nwall: ");
	expect_contains(out, "\npage-faults: ");
}

Test(convert, keeps_every_stack_through_pprof_and_draws_them)
{
	const char *folded = "main;parse 30\nmain;render 70\n";
	run_ok("smolder convert %s -f profile.pb.gz -f profile.svg", temp_file(folded));
	cr_expect_str_eq(run_ok("smolder convert profile.pb.gz -o collapsed | sort"), folded);
	expect_contains(read_text(temp_path("profile.svg")), ">render<");
}

Test(diff, fails_for_the_method_that_grew)
{
	struct outcome diff = run("smolder diff --fail-above 5 %s %s",
				  temp_file("main;parse 100\nmain;render 900\n"),
				  temp_file("main;parse 500\nmain;render 500\n"));
	cr_expect_eq(diff.status, 3);
	expect_contains(diff.err, "parse grew by 40.0 points");
}

Test(ps, lists_a_jvm_with_its_main_class)
{
	cr_expect_str_eq(run_ok("smolder ps | awk '$1 == %d { print $NF }'", start_burn().pid),
			 "Burn\n");
}

Test(threads, shows_the_stack_of_the_main_thread)
{
	require_root();
	const char *dump = run_ok("smolder threads %d", start_burn().pid);
	expect_contains(dump, "\"main\" tid=");
	expect_contains(dump, "Burn.main (Burn.java:");
}

Test(memory, shows_the_kinds_of_a_jvm)
{
	require_root();
	const char *screen = run_ok("smolder memory %d", start_burn().pid);
	expect_contains(screen, " resident\n");
	expect_contains(screen, "%    Java heap used\n");
	expect_contains(screen, "%  metaspace\n");
}

Test(list, offers_the_events_that_every_kernel_has)
{
	require_root();
	const char *offered = run_ok("smolder list | sed '/^$/,$d'");
	expect_contains(offered, "\n  cpu ");
	expect_contains(offered, "\n  wall ");
	expect_contains(offered, "\n  page-faults ");
}

Test(doctor, finds_no_fault_in_this_machine_or_its_jvm)
{
	require_root();
	struct outcome doctor = run("smolder doctor %d", start_burn().pid);
	cr_expect_eq(doctor.status, 0, "%s%s", doctor.out, doctor.err);
	expect_contains(doctor.out, "ok    recording on the CPU");
	expect_contains(doctor.out, "ok    whole Java stacks");
}

Test(perfmap, names_compiled_methods)
{
	require_root();
	// With -Xbatch, the warm methods have been compiled by the time that it is ready.
	struct child burn = child_start("java -Xbatch -cp $EXAMPLES/java Burn 600");
	child_await(&burn, "ready");
	expect_contains(run_ok("smolder perfmap -f - %d", burn.pid), " LBurn;::spin\n");
}

// The agent and the JVM share a pid namespace, so the agent sees no other process.
static struct agent start_agent_beside_burn(void)
{
	struct child burn = sandbox_start(BURN);
	child_await(&burn, "ready");
	return agent_start("-F 499");
}

static const char *ask_for_stacks(const struct agent *agent)
{
	return run(CURL "'%s/api/v1/profile?format=collapsed'", agent->url).out;
}

Test(agent, serves_what_it_records)
{
	struct agent agent = start_agent_beside_burn();
	AWAIT(folded_sum(ask_for_stacks(&agent), WHOLE_STACK), "no whole stack in:\n%.4000s",
	      ask_for_stacks(&agent));
	expect_contains(agent_get(&agent, ""), "smolder.js");
	agent_stop(&agent);
}

Test(query, reads_the_store_of_an_agent_that_has_stopped)
{
	struct agent agent = start_agent_beside_burn();
	AWAIT(folded_sum(ask_for_stacks(&agent), WHOLE_STACK), "the agent stored no whole stack");
	uint64_t served = folded_sum(ask_for_stacks(&agent), WHOLE_STACK);
	agent_stop(&agent);
	cr_expect_geq(folded_sum(run_ok("smolder query --store store -o collapsed"), WHOLE_STACK),
		      served);
}

Test(serve, adds_up_what_is_pushed_to_it)
{
	struct server server = server_start("--store store");
	run_ok("smolder convert %s --push %s", temp_file("main;parse 30\n"), server.url);
	run_ok("smolder convert %s --push %s", temp_file("main;parse 12\n"), server.url);
	cr_expect_str_eq(run_ok("smolder query --store %s -o collapsed", server.url),
			 "main;parse 42\n");
	cr_expect_eq(child_stop(&server.child, SIGTERM).status, 0);
}
