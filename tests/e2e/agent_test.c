// Tests what an agent records.
#include "base/clock.h"
#include "support/agent.h"
#include "support/folded.h"
#include "support/jdk.h"
#include "support/recorder.h"

#include <signal.h>

static char *query(const char *options)
{
	return run_ok("smolder query --store store %s", options);
}

static const char *now(void)
{
	uint64_t ns = clock_unix_ns();
	return format("@%llu.%09llu", ns / NS_PER_S, ns % NS_PER_S);
}

static struct child start_java(const char *arguments)
{
	struct child java =
		sandbox_start("%s/bin/java -cp $EXAMPLES/java %s", jdk_default()->home, arguments);
	child_await(&java, "ready");
	return java;
}

// The edges of the ranges need not be the edges of windows.
static void expect_ranges_to_add_up(const char *first, const char *second, uint64_t whole)
{
	const char *ranges[] = {format("--to %s", first),
				format("--from %s --to %s", first, second),
				format("--from %s", second)};
	uint64_t sum = 0;
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		sum += folded_sum(run("smolder query --store store --total -o collapsed "
				      "--where service=Burn %s",
				      ranges[i])
					  .out,
				  "*");
	cr_expect_eq(sum, whole);
}

Test(agent, a_past_range_has_the_shares_of_record_and_the_cpu_time)
{
	struct agent agent = agent_start("-F 2999");
	struct child java = start_java("Burn 600");
	struct child other = sandbox_start("$EXAMPLES/burn 600");
	child_await(&other, "ready");
	// The JVM is stopped at the edges, so that no window holds work from both sides of an edge.
	kill(java.pid, SIGSTOP);
	agent_await_window(&agent);
	const char *from = now();
	agent_await_window(&agent);
	double before = cpu_seconds(java.pid);
	kill(other.pid, SIGKILL);
	kill(java.pid, SIGCONT);
	const char *recorded = record_cpu(java.pid, "-F 2999", 3.5);
	kill(java.pid, SIGSTOP);
	agent_await_window(&agent);
	double spent = cpu_seconds(java.pid) - before;
	const char *to = now();
	agent_await_window(&agent);
	kill(java.pid, SIGCONT);
	await_cpu(java.pid, 0.5);
	child_stop(&java, SIGKILL);
	agent_await_window(&agent);

	const char *stored = query(
		format("--total -o collapsed --where service=Burn --from %s --to %s", from, to));
	expect_near(folded_sum(stored, "*") / 1e9, spent, spent * 0.05);
	static const char *const methods[] = {"*Burn.price*", "*Burn.render*", "*Burn.audit*"};
	for (size_t i = 0; i < ARRAY_SIZE(methods); i++)
		expect_near(folded_share(stored, methods[i], "*Burn.serve*"),
			    folded_share(recorded, methods[i], "*Burn.serve*"), 3);
	agent_stop(&agent);
	expect_ranges_to_add_up(
		from, to, folded_sum(query("--total -o collapsed --where service=Burn"), "*"));
}

Test(agent, windows_leave_no_gap_and_waits_are_recorded_in_jvms)
{
	struct agent agent = agent_start(" ");
	expect_contains(read_text(agent.child.err_path), "Recording cpu,wall,rss of all processes");
	struct child java = start_java("Sleeps");
	agent_await_window(&agent);
	agent_await_window(&agent);
	run_ok("touch go");
	child_await(&java, "done");
	agent_stop(&agent);

	const char *waits = query("-e wall -o collapsed --where service=Sleeps --state sleep");
	double nap = number_after(read_text(java.out_path), "nap");
	expect_near(folded_sum(waits, "*Sleeps.nap*") / 1e9, nap, 0.1 * nap);
	expect_lacks(query("-e wall --idle --labels --by service"), "service=sleep");
	cr_expect_str_eq(run_ok("sqlite3 store/smolder.db 'SELECT count(*) > 5, sum(a.end_ns != "
				"b.start_ns) FROM windows a JOIN windows b ON b.id = a.id + 1'"),
			 "1|0\n");
}

// The agent walks a wait's stack from an interrupt, whereas `record` uses a hook in the scheduler.
Test(agent, short_waits_have_their_time_and_stacks_that_end_in_the_scheduler)
{
	struct agent agent = agent_start("--window 1m -e wall@2ms");
	struct child java = start_java("Sleeps");
	run_ok("touch go");
	child_await(&java, "done");
	agent_stop(&agent);

	const char *waits = query("-e wall -o collapsed --where service=Sleeps");
	double doze = number_after(read_text(java.out_path), "doze");
	expect_near(folded_sum(waits, "*;Sleeps.main;Sleeps.doze;*;__schedule_[k]") / 1e9, doze,
		    0.1 * doze);
	expect_lacks(waits, "[lost]");
}

// Eight requests at a time keep eight of Tomcat's 50 workers in the servlet. They wait far more
// often than the agent may walk.
Test(agent, waits_keep_their_shares_past_the_budget_of_walks)
{
	struct agent agent = agent_start("--window 5s");
	struct child shop =
		sandbox_start("%s/bin/java -jar $EXAMPLES/shop.jar 170", jdk_default()->home);
	child_await(&shop, "ready");
	struct child recorder = recorder_start("-e wall %d", shop.pid);
	run_ok("wrk -t1 -c8 -d%d --timeout 30 $(grep -o 'http.*' %s)/order", accepting() ? 90 : 15,
	       shop.out_path);
	agent_stop(&agent);
	const char *recorded = recorder_stop(&recorder);
	const char *stored = query("-e wall -o collapsed --where service=shop.jar");
	const char *busy = "*;Shop.order;*", *workers = "*ThreadPoolExecutor.runWorker*";
	cr_expect_gt(folded_share(recorded, busy, workers), 8);
	expect_near(folded_share(stored, busy, workers), folded_share(recorded, busy, workers),
		    accepting() ? 3 : 6);
}

// The workers end 60 waits a second, which is more than the agent may walk.
Test(agent, idle_workers_leave_the_budget_of_walks_to_other_threads)
{
	struct child java = start_java("Trickle");
	struct agent agent = agent_start("--window 1m");
	uint64_t began_ns = clock_monotonic_ns();
	child_await(&java, "done");
	double seconds = (double)(clock_monotonic_ns() - began_ns) / 1e9;
	agent_stop(&agent);

	const char *pause = "*;Trickle.pause;*", *idle = "*.getTask;*";
	const char *times = query("-e wall -o collapsed --idle --total");
	// Each pause of half a second has a sample of its own, where otherwise half of them have.
	double samples =
		number_after(query("-e wall -I '*Trickle.pause*' --where state=sleep"), "wall:");
	cr_expect_gt(samples, 0.75 * folded_sum(times, pause) / 0.5e9);
	expect_near(folded_sum(times, idle) / 1e9 / 30, folded_sum(times, "*;Trickle.main;*") / 1e9,
		    0.05 * seconds);
}

Test(agent, labels_name_the_service_and_nothing_else_is_kept)
{
	const char *id = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
	char *mount = run("findmnt -nft cgroup2 -o TARGET | tr -d '\\n'").out;
	if (!*mount)
		skip_test("cgroup v2 is not mounted");
	struct agent agent = agent_start("-F 499 --label region=eu --label host=mine");
	struct child java = start_java("-Dpassword=hunter2 Burn 600 20 hunter2");
	// Each process outlives its work by a window or more, as a service does.
	run_ok("top=%s/smolder-test-$$; unit=$top/billing.service; box=$top/docker-%s.scope\n"
	       "mkdir -p $unit $box; trap 'rmdir $unit $box $top' EXIT\n"
	       "start() { nsenter -t %d -p -m -r -w sh -c \"echo 0 >$1/cgroup.procs\n"
	       "  $2 exec $EXAMPLES/burn 2\"; }\n"
	       "export SECRET=hunter2\n"
	       "start $unit & start $unit OTEL_SERVICE_NAME=named & start $box; wait",
	       mount, id, agent.child.pid);
	child_stop(&java, SIGKILL);
	// These have gone by the time that their samples are read.
	sandbox_run("cp $EXAMPLES/burn brief; OTEL_SERVICE_NAME=cron bash -c 'for i in {1..30}; do "
		    "./brief 0.02; done; sleep 1.5; exit'");
	agent_stop(&agent);

	const char *labels = query("--labels");
	static const char *const expected[] = {
		"100.0%  region=eu\n", "100.0%  host=mine\n", "100.0%  state=running\n",
		" service=Burn\n",     " service=billing\n",  " service=named\n",
		" service=burn\n",     " pool=main\n",	      " pid="};
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		expect_contains(labels, expected[i]);
	expect_contains(query("--labels --where service=burn"), format("container=%s\n", id));
	expect_contains(query("--labels --where process=brief"), "100.0%  service=cron\n");
	const char *strings = query("-e cpu,wall -o pprof | gunzip | tr -d '\\0'");
	expect_contains(strings, "billing");
	expect_lacks(strings, "hunter2");
}

Test(agent, it_rolls_up_and_expires_by_itself)
{
	struct agent agent = agent_start("-F 499");
	sandbox_run("$EXAMPLES/burn 1");
	agent_await_metric(&agent, "windows_written_total", 4);
	agent_stop(&agent);
	const char *options = "--total -o collapsed --where process=burn";
	const char *before = query(options);
	const char *count_old = "sqlite3 store/smolder.db 'SELECT count(*) FROM windows WHERE "
				"start_ns < (unixepoch() - 3000) * 1e9'";
	run_ok("sqlite3 store/smolder.db 'UPDATE windows SET start_ns = start_ns - 3600000000000, "
	       "end_ns = end_ns - 3600000000000'");
	cr_expect_geq(strtol(run_ok("%s", count_old), NULL, 10), 4);

	agent = agent_start("--roll-up-after 30m");
	agent_await_window(&agent);
	cr_expect_leq(strtol(run_ok("%s", count_old), NULL, 10), 2);
	cr_expect_str_eq(query(options), before);
	agent_stop(&agent);

	agent = agent_start("--retention 30m");
	agent_await_window(&agent);
	cr_expect_str_eq(run_ok("%s", count_old), "0\n");
	agent_stop(&agent);
}

Test(agent, it_ends_with_its_target_and_reads_a_config_file)
{
	require_root();
	struct child burn = child_start("$EXAMPLES/burn 600");
	const char *config =
		temp_file("store = store\nlisten = none\nevent = cpu\nfrequency = 499\n"
			  "label = team=a b\n");
	struct agent agent =
		agent_await(child_start("smolder agent --config %s %d", config, burn.pid));
	cr_expect_str_eq(agent.url, "");
	await_cpu(burn.pid, 0.3);
	child_stop(&burn, SIGKILL);
	struct outcome outcome = child_wait(&agent.child);
	cr_expect_eq(outcome.status, 0);
	expect_contains(outcome.err, "The target has ended");
	expect_contains(query("--labels"), "100.0%  team=a b\n");

	run_ok("smolder query --store store -f a.svg -f a.html -f a.pb.gz -f a.jfr -f a.otlp "
	       "-f a.speedscope.json -f a.folded --reverse -X '*audit*'");
	const char *folded = read_text(temp_path("a.folded"));
	cr_expect(folded_sum(folded, "spin;price;main*") && !folded_sum(folded, "*audit*"));
	cr_expect_eq(folded_sum(run_ok("smolder convert a.pb.gz -o collapsed"), "*"),
		     folded_sum(folded, "*"));
	static const char *const mistakes[][2] = {
		{"--from -3h --to -2h", "the store spans"},
		{"-e wall", "its events are: cpu"},
		{"--where service=none", "--labels"},
		{"--store elsewhere", "`sudo smolder agent` creates a store"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
		outcome = run("smolder query --store store %s", mistakes[i][0]);
		cr_expect_eq(outcome.status, 1);
		expect_contains(outcome.err, mistakes[i][1]);
	}
}

Test(agent, the_systemd_unit_verifies)
{
	struct outcome outcome =
		run("sed \"s|/usr/bin/smolder|$(command -v smolder)|\" " SOURCE_DIR
		    "/packaging/systemd/smolder-agent.service >smolder-agent.service "
		    "&& systemd-analyze verify --man=no smolder-agent.service 2>&1");
	cr_expect_eq(outcome.status, 0);
	expect_lacks(outcome.out, "smolder-agent");
	// Every example in the config file is a valid line.
	run_ok("sed 's/^#\\([a-z]\\)/\\1/' " SOURCE_DIR
	       "/packaging/systemd/agent.conf >agent.conf");
	// The command has its own target, store and port, in case the agent does start.
	outcome = run(AGENT_COMMAND " --config agent.conf %d -- true", getpid());
	expect_contains(outcome.err, "runs no command");
}

Test(agent, the_capabilities_of_the_unit_are_enough_for_the_jvm_of_another_user)
{
	const char *capabilities = run_ok(
		"grep ^CapabilityBoundingSet " SOURCE_DIR "/packaging/systemd/smolder-agent.service"
		" | grep -o 'CAP_[A-Z_]*' | sed 's/CAP_/,+/' | tr -d '\\n' | tr A-Z a-z");
	struct agent agent = agent_await(sandbox_start(
		"setpriv --no-new-privs --bounding-set -all%s " AGENT_COMMAND " -F 499",
		capabilities));
	run_ok("chmod 755 . && cp $EXAMPLES/java/Burn.class .");
	struct child java =
		sandbox_start("setpriv --reuid 4711 --regid 4711 --clear-groups env "
			      "OTEL_SERVICE_NAME=theirs java -XX:-UsePerfData -cp . Burn 600");
	child_await(&java, "ready");
	await_cpu(java.pid, 1);
	agent_await_window(&agent);
	child_stop(&java, SIGKILL);
	expect_lacks(agent_stop(&agent), "cannot");
	expect_contains(query("-o collapsed --where service=theirs"),
			"Burn.main;Burn.serve;Burn.price");
	expect_contains(query("-o collapsed --where service=theirs -e wall"), "schedule_[k]");
}
