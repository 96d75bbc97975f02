// Many processes that start at once, on a machine that they saturate.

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
	cr_expect_lt(folded_share(folded, "[broken*", "*"), 1, "%s", log);
	cr_expect_lt(folded_share(folded, "*[unknown]*", "*"), 1, "%s", log);
	cr_expect_eq(folded_sum(folded, "*[lost]*"), 0, "%s", log);
}
