// An agent's resources must level off while processes come and go, and must fall when that ends.
#include "base/clock.h"
#include "support/agent.h"
#include "support/folded.h"
#include "support/mock.h"
#include "support/toolchain.h"

#include <signal.h>

#define MB 1e6

struct holdings {
	double descriptors, resident_bytes, map_bytes;
};

static struct holdings measure(const struct agent *agent)
{
	struct holdings holdings = {
		strtod(run_ok("ls /proc/%d/fd | wc -l", agent->child.pid), NULL),
		agent_metric(agent, "agent_resident_bytes"),
		agent_metric(agent, "bpf_map_bytes"),
	};
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
	holdings.resident_bytes = 0; // their allocators keep what was freed
#endif
	return holdings;
}

static bool is_within(struct holdings now, struct holdings base, struct holdings slack)
{
	return now.descriptors <= base.descriptors + slack.descriptors &&
	       now.resident_bytes <= base.resident_bytes + slack.resident_bytes &&
	       now.map_bytes <= base.map_bytes + slack.map_bytes;
}

static const char *describe(struct holdings holdings)
{
	return format("%.0f descriptors, %.1f MB resident, %.2f MB of maps", holdings.descriptors,
		      holdings.resident_bytes / MB, holdings.map_bytes / MB);
}

static void expect_within(const char *when, struct holdings now, struct holdings base,
			  struct holdings slack)
{
	cr_log_info("%s: %s", when, describe(now));
	cr_expect(is_within(now, base, slack), "%s: %s, after %s", when, describe(now),
		  describe(base));
}

// Builds a file of 200 MB with 300,000 functions, each with a symbol and unwind data.
static void build_huge_binary(void)
{
	write_source("many.s",
		     ".macro one\n.type filler\\@, %function\nfiller\\@:\n.cfi_startproc\n"
		     "nop\n.cfi_def_cfa_offset 32\nret\n.cfi_endproc\n"
		     ".size filler\\@, . - filler\\@\n.endm\n"
		     ".text\n.rept 300000\none\n.endr\n"
		     ".section .note.GNU-stack, \"\", %progbits\n");
	run_ok("gcc -O2 -D_GNU_SOURCE " SOURCE_DIR "/examples/c/burn.c many.s -o huge && "
	       "truncate -s 200M huge");
}

Test(agent_growth, descriptors_and_memory_level_off_and_fall)
{
	enum {
		ROUNDS = 4,
		PROCESSES = 10000 / ROUNDS,
		BINARIES = 2000 / ROUNDS
	};
	build_huge_binary();
	// The kernel accepts connections to this receiver, but nobody ever reads them.
	struct mock deaf = mock_start();
	struct agent agent = agent_start("-F 499 --window 1s --push http://%s", deaf.authority);
	sandbox_run("$EXAMPLES/burn 0.3");
	agent_await_window(&agent);
	struct holdings at_rest = measure(&agent), level = {0};
	cr_log_info("at rest: %s", describe(at_rest));

	for (int round = 0; round < ROUNDS; round++) {
		sandbox_run("for i in {1..%d}; do /bin/true; done\n"
			    "mkdir copies; tee copies/round%d-{1..%d} <$EXAMPLES/burn >/dev/null\n"
			    "chmod +x copies/*; for copy in copies/*; do $copy 0.004; done\n"
			    "rm -r copies",
			    PROCESSES, round, BINARIES);
		level = round < 2 ? measure(&agent) : level;
		expect_within("under churn", measure(&agent), at_rest,
			      (struct holdings){BINARIES + 64, 24 * MB, 6 * MB});
	}
	expect_within("in the last round", measure(&agent), level,
		      (struct holdings){BINARIES, 8 * MB, 5 * MB});

	struct child huge = sandbox_start("./huge 600");
	run_ok("until smolder query --store store -o collapsed --where process=huge | "
	       "grep 'main;price;spin'; do sleep 0.3; done");
	agent_await_window(&agent);
	cr_expect_gt(measure(&agent).map_bytes, at_rest.map_bytes + 2 * MB);
	expect_within("with a huge binary", measure(&agent), at_rest,
		      (struct holdings){BINARIES + 64, 40 * MB, 12 * MB});
	child_stop(&huge, SIGKILL);

	struct holdings slack = {16, 8 * MB, 1 * MB};
	uint64_t deadline_ns = clock_monotonic_ns() + 60 * NS_PER_S;
	while (!is_within(measure(&agent), at_rest, slack) && clock_monotonic_ns() < deadline_ns)
		sleep_ms(500);
	expect_within("afterwards", measure(&agent), at_rest, slack);
	cr_expect_lt(agent_metric(&agent, "processes"), 10);

	const char *copies =
		run_ok("smolder query --store store -o collapsed --where process=~^round");
	cr_expect_gt(folded_share(copies, "*;main;*;spin", "*"), 30);
	child_stop(&agent.child, SIGKILL);
}
