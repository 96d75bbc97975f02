// Tests many processes that start at once, on a machine that they saturate.

#include "support/folded.h"
#include "support/jdk.h"
#include "support/recorder.h"

Test(crowded_start, eight_jvms_get_whole_stacks_with_names)
{
	require_root();
	char *mount = run("findmnt -nft cgroup2 -o TARGET | tr -d '\\n'").out;
	if (!*mount)
		skip_test("cgroup v2 is not mounted");
	const char *script = temp_file(format(
		"group=%s/smolder-test-%d && mkdir $group && mkfifo go\n"
		"trap 'kill $(jobs -p) 2>/dev/null || :; wait; rmdir $group' EXIT\n"
		"(echo 0 >$group/cgroup.procs && touch joined && read -r <go &&\n"
		" for i in {1..8}; do %s/bin/java -cp $EXAMPLES/java Burn 1 >/dev/null & done\n"
		" wait) &\n"
		"starter=$!\n"
		"until [ -e joined ]; do sleep 0.01; done\n"
		"smolder -i 1ms --cgroup $group -o collapsed 2>log &\n"
		"until grep -q Recording log; do sleep 0.01; done\n"
		"echo >go && wait $starter\n"
		"kill $! && wait $!\n",
		mount, getpid(), jdk_default()->home));
	char *folded = run_ok("unshare -pfm --mount-proc --kill-child bash -eu %s", script);
	cr_assert_gt(folded_sum(folded, "*Burn.serve*"), 0, "%.3000s", folded);
	const char *log = read_text(temp_path("log"));
	// A JVM runs a few stubs before it has published what a walk needs. They take a fixed time,
	// whose share depends on the machine's load, so they get a limit in milliseconds.
	uint64_t early = folded_sum(folded, "*;[broken: starting]*");
	cr_expect_lt(early, 8 * 10, "%s", log);
	uint64_t unnamed = folded_sum(folded, "*[unknown]*") -
			   folded_sum(folded, "*;[broken: starting]*[unknown]*");
	uint64_t one_percent = folded_sum(folded, "*") / 100;
	cr_expect_leq(folded_sum(folded, "*;[broken*") - early, one_percent, "%s", log);
	cr_expect_leq(unnamed, one_percent, "%s", log);
	cr_expect_eq(folded_sum(folded, "*[lost]*"), 0, "%s", log);
}
