// Tests what `-e wall` answers on real servers, and which of their threads it counts as idle.
#include "base/text.h"
#include "support/folded.h"
#include "support/jdk.h"

#include <signal.h>

TestSuite(why_slow, .init = require_root);

// Returns the number that starts the first line with `part`, or 0.
static double figure_before(const char *text, const char *part)
{
	const char *at = strstr(text, part);
	while (at && at > text && at[-1] != '\n')
		at--;
	return at ? strtod(at, NULL) : 0;
}

// Returns the sum of those numbers over all lines with `part`, because a method has a row for each
// state.
static double figures_before(const char *text, const char *part)
{
	double sum = 0;
	for (const char *line = text; (line = strchr(line, '\n')); line++)
		sum += figure_before(format("%.*s", (int)strcspn(line + 1, "\n"), line + 1), part);
	return sum;
}

static char *between(const char *text, const char *from, const char *to)
{
	const char *start = strstr(text, from), *end = start ? strstr(start, to) : NULL;
	cr_assert_not_null(end, "no '%s' and '%s' in:\n%s", from, to, text);
	return format("%.*s", (int)(end - start), start);
}

Test(why_slow, tomcats_four_phases_are_ranked_as_the_servlet_timed_them)
{
	const struct jdk *jdk = jdk_default();
	struct child shop = child_start("%s/bin/java -jar $EXAMPLES/shop.jar 170", jdk->home);
	child_await(&shop, "ready");
	const char *url = between(read_text(shop.out_path), "http://", "\n");
	child_start("wrk -t1 -c16 -d170 --timeout 30 %s/order", url);
	// Once rendering is compiled the pool is the bottleneck, unless the machine is overloaded.
	for (int tries = 0; tries < 10; tries++)
		if (figure_before(run_ok("sleep 1; " CURL "-f %s/phases", url),
				  "borrowConnection") > 55)
			break;

	struct child smolder = child_start("smolder -e wall %d", shop.pid);
	child_await(&smolder, "Recording");
	const char *truth = run_ok(CURL "-f %s/phases > /dev/null; sleep %d; " CURL "-f %s/phases",
				   url, accepting() ? 30 : 8, url);
	const char *out = child_stop(&smolder, SIGINT).out;
	cr_log_info("%s\n%s", truth, out);

	// The workers come first, and their rows are the answer.
	const char *workers = between(strstr(out, "\n\n"), "http", "\n\n");
	cr_assert(text_starts_with(workers, "http-nio-N-auto-N-exec-N"), "%s", out);
	const char *const phases[] = {"Shop.borrowConnection", "Shop.queryDatabase",
				      "Shop.writeAudit", "Shop.render"};
	// Where CPUs are short, the workers also wait for one inside Tomcat, which no phase times.
	double in_phases = 0;
	for (size_t i = 0; i < ARRAY_SIZE(phases); i++)
		in_phases += figures_before(workers, phases[i]);
	double runnable = strtod(strstr(workers, "runnable ") + strlen("runnable "), NULL);
	cr_assert_gt(in_phases, 97 - runnable, "%s", out);
	for (size_t i = 0; i < ARRAY_SIZE(phases); i++) {
		double timed = figure_before(truth, phases[i]);
		cr_assert(strstr(workers, phases[i]) || timed < 1, "%s%s", truth, out);
		expect_near(100 * figures_before(workers, phases[i]) / in_phases, timed, 3);
		for (size_t j = 0; j < ARRAY_SIZE(phases); j++)
			if (timed > figure_before(truth, phases[j]) + 3 &&
			    strstr(workers, phases[j]))
				cr_expect_lt(strstr(workers, phases[i]),
					     strstr(workers, phases[j]));
	}
	cr_expect(text_matches(workers, "* net*  Shop.queryDatabase  in Socket*"), "%s", out);
	expect_contains(out, "idle and hidden");
}

// Every thread that does not count as idle shows up as stuck, so the number of stuck threads is the
// check.
JDK_TEST(why_slow, the_jdks_idle_threads_are_hidden_and_waiting_tasks_are_not)
{
	struct child pools = jdk_start(jdk, "Pools 170");
	const char *out;
	for (int tries = 0; tries < 10; tries++) {
		out = run_ok("smolder -e wall -d 0.5 -f - -f wall.pb.gz %d", pools.pid);
		if (strstr(out, "whole window: 4 threads"))
			break;
	}
	const char *stuck = between(out, "Stuck", "\n\n");
	expect_contains(stuck, "whole window: 4 threads");
	expect_contains(stuck, "park       Pools.borrowConnection  in ArrayBlockingQueue.take\n");
	expect_contains(stuck, "net        Pools.awaitReply  in Selector");
	expect_contains(stuck, "park       Pools.awaitResult  in CompletableFuture.get\n");
	expect_contains(stuck, "sleep      Pools.main  in Thread.sleep\n");
	expect_contains(out, "\nrequest-N (2 threads)");

	const char *folded = run_ok("smolder convert --pools -o collapsed wall.pb.gz");
	expect_near(folded_sum(folded, "[request-N];*") / (double)folded_sum(folded, "[main];*"), 2,
		    0.05);
	cr_expect_gt(folded_sum(folded, "[pool-N-thread-N];*ThreadPoolExecutor.getTask;*"), 0);
}

Test(why_slow, jettys_and_nettys_idle_threads_are_hidden_and_their_requests_are_not)
{
	struct child servers = child_start(
		"%s/bin/java -cp $(printf %%s: "
		"/usr/share/java/{servlet-api,jetty9-{server,http,io,util},"
		"netty-{transport,common,buffer,resolver},jctools-core}.jar) " SOURCE_DIR
		"/examples/servers/Servers.java",
		jdk_default()->home);
	child_await(&servers, "ready");
	sleep_ms(1000);
	const char *out = run_ok("smolder -e wall -d 2 %d", servers.pid);
	cr_log_info("%s", out);
	const char *stuck = between(out, "Stuck", "\n\n");
	expect_contains(stuck, "whole window: 2 threads\n  park       Servers.awaitBackend");
	expect_contains(stuck, "qtp");
	expect_contains(stuck, "nioEventLoopGroup");
	double threads = strtod(strchr(strstr(out, " samples ("), ',') + 1, NULL);
	expect_near(threads, 2, 0.5);
}
