// Tests an agent whose store is slow or damaged, and what its web process can do to the store.
#include "store/damage.h"
#include "support/agent.h"
#include "support/await.h"
#include "support/folded.h"
#include "support/recorder.h"
#include "support/toolchain.h"
#include "support/windows.h"

#include <fcntl.h>
#include <signal.h>

static double sql_number(const char *statement)
{
	return strtod(run_ok("sqlite3 -readonly store/smolder.db '%s'", statement), NULL);
}

// Unlike agent_metric, it does not wait for the store to catch up.
static double metric_now(const struct agent *agent, const char *series)
{
	const char *start = format("\nsmolder_%s ", series);
	const char *line = strstr(agent_get(agent, "metrics"), start);
	cr_assert_not_null(line, "no %s", series);
	return strtod(line + strlen(start), NULL);
}

static const char *health(const struct agent *agent)
{
	return run_ok(CURL "-w '%%{http_code}' %s/healthz", agent->url);
}

// Each fsync takes 2 s while the file `slow` exists, and hangs while the file `stuck` exists. Each
// fsync also adds a line to `syncs` that says whether the main thread called it.
static struct child start_with_slow_disk(const char *options)
{
	write_source("disk.c",
		     "#define _GNU_SOURCE\n#include <fcntl.h>\n#include <sys/syscall.h>\n"
		     "#include <unistd.h>\n"
		     "int fsync(int fd) {\n"
		     "  int log = open(\"syncs\", O_WRONLY | O_APPEND | O_CREAT, 0600);\n"
		     "  write(log, gettid() == getpid() ? \"main\\n\" : \"else\\n\", 5);\n"
		     "  close(log);\n"
		     "  if (!access(\"slow\", F_OK)) sleep(2);\n"
		     "  while (!access(\"stuck\", F_OK)) usleep(10000);\n"
		     "  return syscall(SYS_fsync, fd);\n}\n"
		     "int fdatasync(int fd) { return fsync(fd); }\n");
	run_ok("gcc -w -shared -fPIC disk.c -o disk.so");
	return sandbox_start("env LD_PRELOAD=$PWD/disk.so "
			     "ASAN_OPTIONS=verify_asan_link_order=0:${ASAN_OPTIONS-} " AGENT_COMMAND
			     " %s",
			     options);
}

Test(agent_store, an_fsync_of_two_seconds_changes_no_window_and_loses_no_sample)
{
	struct child burn = sandbox_start("$EXAMPLES/burn 600");
	child_await(&burn, "ready");
	kill(burn.pid, SIGSTOP);
	struct agent agent = agent_await(start_with_slow_disk("-e cpu -F 999 --window 250ms"));
	agent_await_window(&agent);
	run_ok("touch slow; : >syncs");
	double first = metric_now(&agent, "windows_written_total");
	double before = cpu_seconds(burn.pid);
	kill(burn.pid, SIGCONT);
	AWAIT(metric_now(&agent, "windows_written_total") >= first + 24 &&
		      cpu_seconds(burn.pid) > before + 1,
	      "the queue never drained");
	// With one transaction for each window, there would have been 24 syncs.
	double syncs = strtod(run_ok("wc -l <syncs"), NULL);
	cr_expect_lt(syncs, (metric_now(&agent, "windows_written_total") - first) / 2);
	cr_expect_str_eq(health(&agent), "ok\n200");
	kill(burn.pid, SIGSTOP);
	expect_lacks(read_text(temp_path("syncs")), "main");
	run_ok("rm slow");
	agent_await_window(&agent);
	double spent = cpu_seconds(burn.pid) - before;
	cr_expect_eq(agent_metric(&agent, "windows_dropped_total"), 0);
	cr_expect_str_eq(run_ok(CURL "%s/metrics | awk '/^smolder_samples_lost/ { sum += $NF } END "
				     "{ print sum }'",
				agent.url),
			 "0\n");
	agent_stop(&agent);

	cr_expect_lt(sql_number("SELECT max(end_ns - start_ns) FROM windows"), 2e9);
	cr_expect_lt(sql_number("SELECT avg(end_ns - start_ns) FROM windows"), 2 * 250e6);
	cr_expect_eq(sql_number("SELECT sum(a.end_ns != b.start_ns) FROM windows a, windows b "
				"WHERE b.id = a.id + 1"),
		     0);
	const char *stored =
		run_ok("smolder query --store store --total -o collapsed --where process=burn");
	expect_near(folded_sum(stored, "*") / 1e9, spent, spent * 0.05);
}

Test(agent_store, recording_starts_while_the_store_is_still_being_opened)
{
	run_ok("touch stuck");
	struct child child = start_with_slow_disk("-e cpu -F 499");
	AWAIT(access(temp_path("syncs"), F_OK) == 0, "the store was never opened");
	struct child burn = sandbox_start("$EXAMPLES/burn 600");
	await_cpu(burn.pid, 1);
	kill(burn.pid, SIGSTOP);
	uint64_t opened_ns = clock_unix_ns();
	double spent = cpu_seconds(burn.pid);
	run_ok("rm stuck");
	struct agent agent = agent_await(child);
	agent_stop(&agent);
	cr_expect_lt(sql_number("SELECT min(start_ns) FROM windows"), opened_ns - 1e9);
	const char *stored =
		run_ok("smolder query --store store --total -o collapsed --where process=burn");
	expect_near(folded_sum(stored, "*") / 1e9, spent, spent * 0.1);
}

// Many short processes with many labels each make large windows, which soon fill the queue.
Test(agent_store, a_disk_that_hangs_costs_the_oldest_windows_and_shows_in_the_health)
{
	struct agent agent = agent_await(start_with_slow_disk(
		format("-e cpu -F 4999 --window 100ms %s",
		       run_ok("seq -f '--label k%%g=v' 250 | xargs | tr -d '\\n'"))));
	agent_await_window(&agent);
	run_ok("touch stuck");
	struct child churn = sandbox_start(
		"bash -c 'for i in {1..100000}; do $EXAMPLES/burn 0.002; done >/dev/null'");
	child_await(&agent.child, "the store is too slow");
	child_stop(&churn, SIGKILL);
	AWAIT(strstr(health(&agent), "503"), "/healthz still says %s", health(&agent));
	expect_contains(health(&agent), "windows cannot be stored");
	cr_expect_gt(metric_now(&agent, "windows_dropped_total"), 0);
	run_ok("rm stuck");
	AWAIT(strstr(health(&agent), "ok\n200"), "/healthz still says %s", health(&agent));
	agent_stop(&agent);
}

// Writes windows that are an hour old, and gives the start of the first.
static uint64_t write_history(size_t count, struct profile *all)
{
	uint64_t start_ns = clock_unix_ns() / (600 * NS_PER_S) * 600 * NS_PER_S - 3600 * NS_PER_S;
	CLEANUP(store_close) struct store *store = NULL;
	assert_ok(store_open(&(struct store_options){temp_path("store"), true}, &store));
	windows_write_random(store, &(uint64_t){1}, start_ns, count, all);
	return start_ns;
}

static void flip_byte(uint64_t offset)
{
	CLEANUP(close) int fd = open(temp_path("store/smolder.db"), O_RDWR | O_CLOEXEC);
	uint8_t byte = 0;
	cr_assert_eq(pread(fd, &byte, 1, offset), 1);
	byte = ~byte;
	cr_assert_eq(pwrite(fd, &byte, 1, offset), 1);
}

// Flips a byte in the file, inside the blob that the statement selects.
static void flip_in_blob(const char *selection, uint64_t *seed)
{
	const char *blob =
		run_ok("sqlite3 store/smolder.db 'SELECT lower(hex(%s' | tr -d '\\n'", selection);
	const char *file = run_ok("od -An -v -tx1 store/smolder.db | tr -d ' \\n'");
	// A page that was split may keep a stale copy.
	uint64_t within = random_below(seed, strlen(blob) / 2);
	cr_assert_not_null(strstr(file, blob));
	for (const char *at = file; (at = strstr(at, blob)); at++)
		flip_byte((at - file) / 2 + within);
}

Test(agent_store, damage_costs_only_its_windows_and_the_health_says_so)
{
	CLEANUP(profile_destroy) struct profile *all = profile_create(NS_PER_S);
	uint64_t start_ns = write_history(30, all), seed = 14;
	flip_in_blob("tallies)) FROM windows WHERE id = 1", &seed);
	flip_in_blob("stacks)) FROM dictionary_parts ORDER BY id DESC LIMIT 1", &seed);

	struct agent agent = agent_start("-e cpu --roll-up-after 30m");
	agent_await_window(&agent);
	cr_expect_eq(agent_metric(&agent, "store_damaged_windows"), 2);
	cr_expect_eq(agent_metric(&agent, "store_failures_total"), 0);
	cr_expect_str_eq(health(&agent), "degraded: 2 stored windows are damaged\n200");
	cr_expect_eq(sql_number("SELECT count(*) FROM windows WHERE span_ns > 0"), 5);
	const char *warning =
		format("2 windows are damaged and left out: %s", damage_format_time(start_ns).text);
	expect_contains(run("smolder query --store %s", agent.url).err, warning);
	static const char *const routes[] = {"timeline", "labels", "top?by=service", "status"};
	for (size_t i = 0; i < ARRAY_SIZE(routes); i++)
		agent_get(&agent, format("api/v1/%s", routes[i]));
	expect_contains(agent_stop(&agent), warning);

	CLEANUP(store_close) struct store *store = NULL;
	assert_ok(store_open(&(struct store_options){temp_path("store")}, &store));
	expect_answer(store, all,
		      &(struct store_query){start_ns + WINDOW_NS, start_ns + 29 * WINDOW_NS,
					    .all_labels = true});
	// A range that holds nothing else must not look as if nothing had been recorded.
	for (uint64_t second = 0; second <= 290; second += 290) {
		uint64_t from = start_ns / NS_PER_S + second;
		expect_contains(
			run("smolder query --store store --from @%lu --to @%lu", from, from + 10)
				.err,
			"1 window is damaged");
	}
}

Test(agent_store, a_store_that_cannot_be_opened_is_set_aside)
{
	const char *checksum = run_ok("mkdir store; seq 5000 | tee store/smolder.db | cksum");
	struct agent agent = agent_start("-e cpu");
	agent_await_window(&agent);
	cr_expect_eq(agent_metric(&agent, "store_replacements_total"), 1);
	expect_contains(agent_stop(&agent),
			"the store is damaged, so it was set aside in store/damaged-");
	cr_expect_str_eq(run_ok("cat store/damaged-*/smolder.db | cksum"), checksum);
	cr_expect_gt(sql_number("SELECT count(*) FROM windows"), 0);
}

static void await_fresh_samples(const struct agent *agent)
{
	struct child burn = sandbox_start("$EXAMPLES/burn 600");
	AWAIT(strstr(run(CURL "'%s/api/v1/profile?format=collapsed&where=process=burn'", agent->url)
			     .out,
		     "main;price;spin"),
	      "the web process never saw the new windows");
	child_stop(&burn, SIGKILL);
}

Test(agent_store, the_web_ui_follows_a_store_that_is_replaced_while_it_runs)
{
	CLEANUP(profile_destroy) struct profile *all = profile_create(NS_PER_S);
	write_history(60, all);
	flip_byte((sql_number("SELECT pageno FROM dbstat WHERE name = \"windows\" AND pagetype = "
			      "\"leaf\" ORDER BY path LIMIT 1") -
		   1) *
		  4096);
	struct agent agent = agent_start("-e cpu -F 499");
	child_await(&agent.child, " again\n");
	agent.url = run_ok("sed -n 's/Web UI at \\(.*\\) again/\\1/p' %s | tr -d '\\n'",
			   agent.child.err_path);
	await_fresh_samples(&agent);
	expect_contains(agent_get(&agent, "api/v1/profile?format=collapsed"), "Cart.m0");
	expect_contains(health(&agent), "degraded");
	expect_lacks(agent_stop(&agent), "process ended");
}

Test(agent_store, the_web_process_holds_nothing_by_which_to_change_the_store)
{
	struct agent agent = agent_start("-F 499");
	await_fresh_samples(&agent);
	pid_t web = agent_web_pid(&agent);
	// The last octal digit of the flags is the access mode.
	cr_expect_str_eq(
		run_ok("cd /proc/%d; for fd in $(ls fd); do case $(readlink fd/$fd) in */store*) "
		       "echo $(basename $(readlink fd/$fd)) $(sed -n 's/^flags.*\\(.\\)$/\\1/p' "
		       "fdinfo/$fd); "
		       "esac; done | LC_ALL=C sort -u | xargs",
		       web),
		"smolder.db 0 smolder.db-shm 0 smolder.db-wal 0\n");
	cr_expect_str_eq(run_ok("awk '/\\/store\\// { print $2 }' /proc/%d/maps | sort -u", web),
			 "r--s\n");
	// Without "mw", mprotect cannot make the mapping writable.
	expect_lacks(run_ok("awk '/\\/store\\// { ours = 1 } ours && /^VmFlags/ { print; ours = 0 "
			    "}' /proc/%d/smaps",
			    web),
		     " mw");
	cr_expect_str_eq(
		run_ok("grep -h '^Seccomp:' /proc/%d/task/*/status | sort -u | xargs", web),
		"Seccomp: 2\n");
	agent_stop(&agent);
}
