// Tests `smolder requests` on the checkout example, with one planted fault at a time. Each fault
// runs on one of the two servers, and on both in the long form.
#include "base/text.h"
#include "support/checkout.h"
#include "support/formats.h"
#include "support/recorder.h"
#include "support/request_rows.h"

#include <signal.h>

TestSuite(request_causes, .init = require_root);

struct scenario {
	const char *fault;
	size_t requests;   // enough for the fault to strike at least three times
	const char *cause; // a pattern for the first finding; PORT is the slow backend's port
	int jdk;	   // or 0 for the default one
	unsigned quota_percent;
};

static const char *report_on(const struct checkout *checkout, size_t requests)
{
	struct child recorder =
		child_start("smolder requests -f saved.pb.gz -f - %d", checkout->child.pid);
	child_await(&recorder, "Recording requests");
	checkout_load(checkout, requests);
	const char *report = recorder_stop(&recorder);
	if (getenv("SHOW"))
		fprintf(stderr, "%s\n", report);
	cr_expect_str_eq(run_ok("smolder convert saved.pb.gz"), report);
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	assert_ok(import_file(temp_path("saved.pb.gz"), NULL, profile));
	request_expect_parts_to_add_up(profile, requests / 10);
	return report;
}

// The first line after the title.
static const char *verdict_of(const char *report)
{
	const char *line = strstr(report, "\n\n");
	cr_assert_not_null(line, "%s", report);
	return format("%.*s", (int)strcspn(line + 2, "\n"), line + 2);
}

static void expect_cause_on(const char *server, struct scenario scenario)
{
	const struct jdk *jdk = scenario.jdk ? jdk_require(scenario.jdk) : jdk_default();
	struct checkout checkout =
		checkout_start(jdk, format("%s --fault=%s", server, scenario.fault));
	// A fault that is no worse than the machine's noise is not named.
	checkout_prefer(&checkout, scenario.quota_percent);
	const char *report = report_on(&checkout, scenario.requests * (accepting() ? 3 : 1));
	const char *pattern = blob_replace(blob_of(scenario.cause), "PORT",
					   format("%d", checkout.backend_ports[2]))
				      .data;
	cr_expect(text_matches(verdict_of(report), pattern), "%s has no '%s':\n%s", server, pattern,
		  report);
	child_stop(&checkout.child, SIGKILL);
}

static void expect_cause(const char *server, struct scenario scenario)
{
	expect_cause_on(server, scenario);
	if (accepting())
		expect_cause_on(text_equals(server, "tomcat") ? "jetty" : "tomcat", scenario);
}

Test(request_causes, one_slow_backend_of_three_is_named_with_its_port)
{
	expect_cause("tomcat",
		     (struct scenario){"backend", 500,
				       "Cause: waiting for 127.0.0.1:PORT in Checkout.queryShard"});
}

Test(request_causes, a_lock_is_named_with_its_holder)
{
	expect_cause("jetty",
		     (struct scenario){"lock", 1000,
				       "Cause: waiting for a lock in Checkout.reserveStock, held "
				       "by thread \"maintenance\"*"});
}

Test(request_causes, a_full_collection_is_named)
{
	expect_cause("tomcat", (struct scenario){"gc", 600, "Cause: a full GC (System.gc())"});
}

Test(request_causes, a_slow_safepoint_is_named_with_its_loop)
{
	expect_cause("jetty", (struct scenario){"safepoint", 600,
						"Cause: a slow safepoint, which waited for "
						"\"maintenance\"* in Maintenance.checksum"});
}

Test(request_causes, a_cpu_quota_is_named)
{
	expect_cause("tomcat",
		     (struct scenario){"burst", 600,
				       "Cause: held back by the CPU quota of its cgroup (0.4 CPUs)",
				       .quota_percent = 40});
}

Test(request_causes, an_exhausted_pool_under_virtual_threads_is_named)
{
	expect_cause(
		"jetty",
		(struct scenario){
			"pool", 1000,
			"Cause: waiting in Checkout.borrowConnection (ArrayBlockingQueue.take)",
			.jdk = 21});
}

// The server gets no priority here, so on a busy machine the test meets all of the machine's noise.
Test(request_causes, without_a_fault_none_is_named)
{
	for (int run = 0; run < (accepting() ? 4 : 1); run++) {
		struct checkout checkout =
			checkout_start(jdk_default(), run % 2 ? "jetty" : "tomcat");
		const char *report = report_on(&checkout, accepting() ? 3000 : 600);
		cr_expect(text_starts_with(verdict_of(report), "No cause found"), "%s", report);
		child_stop(&checkout.child, SIGKILL);
	}
}
