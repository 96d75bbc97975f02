// Tests an agent whose receiver refuses for a while: one service with 429, or everything with 404.
#include "support/agent.h"
#include "support/receivers.h"

#include <signal.h>

#define QUOTA_SPENT "{\"code\": \"resource_exhausted\", \"message\": \"limit of 1 GiB reached\"}"

struct rig {
	struct mock mock;
	struct agent agent;
	const char *url;
	uint64_t taken_ns[2]; // of the services `noisy` and `quiet`
	unsigned taken[2], refused;
};

static struct rig rig_start(const char *scheme)
{
	struct rig rig = {mock_start()};
	rig.url = format("%s://%s", scheme, rig.mock.authority);
	sandbox_start("env OTEL_SERVICE_NAME=noisy $EXAMPLES/burn 600");
	sandbox_start("env OTEL_SERVICE_NAME=quiet $EXAMPLES/burn 600");
	rig.agent = agent_start("-e cpu -F 99 --name burn --push %s", rig.url);
	return rig;
}

static double push_metric(const struct rig *rig, const char *name)
{
	return agent_metric(&rig->agent, format("push_%s{receiver=\"%s\"}", name, rig->url));
}

// Returns false if the agent has ended.
static bool answer(struct rig *rig, bool limits_noisy)
{
	struct mock_request request;
	if (!mock_next(&rig->mock, &rig->agent.child, &request))
		return false;
	struct intake intake = {.series = "", .spans = ""};
	cr_assert_null(take_pyroscope(&request, &intake));
	bool is_quiet = strstr(intake.series, "service_name=quiet");
	bool refuses = limits_noisy && !is_quiet;
	mock_reply(&request, refuses ? 429 : 200, "", refuses ? QUOTA_SPENT : "");
	rig->refused += refuses;
	rig->taken[is_quiet] += !refuses;
	rig->taken_ns[is_quiet] += refuses ? 0 : intake.total;
	return true;
}

static uint64_t stored_ns(const char *service)
{
	return strtoull(
		run_ok("smolder query --store store --where service=%s --total -o collapsed "
		       "| awk '{ sum += $NF } END { printf \"%%.0f\", sum }'",
		       service),
		NULL, 10);
}

Test(receiver_refusals, a_lasting_429_for_one_service_holds_up_no_other)
{
	struct rig rig = rig_start("pyroscope+http");
	// After five refusals the agent treats the refusal as lasting, and those take seconds.
	while (rig.refused < (accepting() ? 5 : 2) || rig.taken[1] < 5)
		cr_assert(answer(&rig, true));
	cr_expect_gt(push_metric(&rig, "held_requests"), 0);
	if (!accepting() && rig.refused < 5) // a restart would send them again
		cr_expect_gt(push_metric(&rig, "waiting_windows"), 1);
	for (unsigned goal = rig.taken[1] + 3; accepting() && rig.taken[1] < goal;)
		cr_assert(answer(&rig, true));
	if (accepting())
		cr_expect_geq(push_metric(&rig, "sent_windows_total"), 5);
	expect_contains(read_text(rig.agent.child.err_path), "'noisy' wait while the others go on");

	// Once the quota is raised, everything must arrive exactly once.
	while (!rig.taken[0] || push_metric(&rig, "held_requests") ||
	       push_metric(&rig, "waiting_windows") > 2)
		for (unsigned goal = rig.taken[1] + 10; rig.taken[1] < goal;)
			cr_assert(answer(&rig, false));
	kill(rig.agent.child.pid, SIGTERM);
	while (answer(&rig, false))
		continue;
	cr_expect_eq(child_wait(&rig.agent.child).status, 0);
	cr_expect_eq(rig.taken_ns[0], stored_ns("noisy"));
	cr_expect_eq(rig.taken_ns[1], stored_ns("quiet"));
}

Test(receiver_refusals, a_collector_without_its_feature_gate_loses_no_window)
{
	struct rig rig = rig_start("otlp+http");
	struct mock_request first, second;
	cr_assert(mock_next(&rig.mock, &rig.agent.child, &first));
	mock_reply(&first, 404, "", "404 page not found\n");
	cr_assert(mock_next(&rig.mock, &rig.agent.child, &second));
	cr_expect(second.body.count == first.body.count &&
		  !memcmp(second.body.items, first.body.items, first.body.count));
	expect_contains(read_text(rig.agent.child.err_path), "windows wait in the store: HTTP 404");
	expect_contains(read_text(rig.agent.child.err_path), "service.profilesSupport");
	cr_expect_eq(push_metric(&rig, "refused_windows_total"), 0);
}
