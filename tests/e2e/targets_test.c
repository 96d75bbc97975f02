// Tests each kind of TARGET. The kinds that search for processes run in a pid namespace, where they
// find only the test's own.

#include "support/folded.h"
#include "support/jdk.h"
#include "support/recorder.h"

#include <signal.h>

static char *run_in_own_namespace(const char *script)
{
	require_root();
	return run_ok("unshare -pfm --mount-proc --kill-child bash -eu %s", temp_file(script));
}

#define BURN_AND_DEEP \
	"$EXAMPLES/burn 300 >burn.out &\n" \
	"$EXAMPLES/deep recursive 3 300 >deep.out &\n" \
	"until [ -s burn.out ] && [ -s deep.out ]; do sleep 0.01; done\n"

Test(targets, all_means_our_pid_namespace)
{
	struct child outsider = child_start("$EXAMPLES/paths 300");
	char *folded =
		run_in_own_namespace(BURN_AND_DEEP "smolder -F 999 -ag -o collapsed -- sleep 1");
	cr_expect_gt(folded_sum(folded, "*burn*;_start;*;main;price;spin"), 0, "%s", folded);
	cr_expect_gt(folded_sum(folded, "*deep*;_start;*;main;recurse*"), 0, "%s", folded);
	cr_expect(child_is_alive(&outsider));
	expect_lacks(folded, "digit_");
}

Test(targets, a_name_finds_those_that_start_later_too)
{
	char *folded = run_in_own_namespace(
		BURN_AND_DEEP "smolder -F 999 --name '^(burn|paths)$' -o collapsed 2>log &\n"
			      "until grep -q Recording log; do sleep 0.01; done\n"
			      "$EXAMPLES/paths 0.5 >/dev/null\n"
			      "kill $! && wait $!\n");
	expect_contains(folded, "main;price");
	expect_contains(folded, "main;digit_");
	expect_lacks(folded, "recurse");
}

Test(targets, a_name_is_matched_within_limits)
{
	expect_contains(run_in_own_namespace("ulimit -v 1000000\n"
					     "! smolder -d 1 --name '((a{200}){200}){200}' 2>&1\n"),
			"is too complex");
	expect_contains(
		run_in_own_namespace(
			"ln -s $EXAMPLES/burn aaaaaaaaaaaaaaa; ./aaaaaaaaaaaaaaa 300 >out &\n"
			"until [ -s out ]; do sleep 0.01; done\n"
			"! smolder -d 1 --name '(a*)*(a*)*(a*)*\\1\\2\\3[bc]' 2>&1\n"),
		"--name could not be tried on every process");
}

Test(targets, a_name_can_be_a_main_class)
{
	expect_contains(run_in_own_namespace(format(
				"%s/bin/java -XX:-UsePerfData -cp $EXAMPLES/java Burn >out &\n"
				"until [ -s out ]; do sleep 0.01; done\n"
				"smolder -F 999 -d 1 --name ^Burn$ -o collapsed\n",
				jdk_default()->home)),
			"Burn.price");
}

Test(targets, several_pids_are_told_apart)
{
	char *folded = run_in_own_namespace(
		BURN_AND_DEEP "smolder -F 999 -d 1 -o collapsed -p $(jobs -p | paste -sd,)");
	cr_expect_gt(folded_sum(folded, "*burn*;main;price*"), 0, "%s", folded);
	cr_expect_gt(folded_sum(folded, "*deep*;main;recurse*"), 0, "%s", folded);
}

Test(targets, a_cgroup_has_its_descendants_and_those_that_join)
{
	require_root();
	char *mount = run("findmnt -nft cgroup2 -o TARGET | tr -d '\\n'").out;
	if (!*mount)
		skip_test("cgroup v2 is not mounted");
	char *folded = run_in_own_namespace(format(
		"group=%s/smolder-test-%d && mkdir -p $group/inner\n"
		"trap 'kill $(jobs -p); wait; rmdir $group/inner $group' EXIT\n" BURN_AND_DEEP
		"jobs -p | head -1 >$group/inner/cgroup.procs\n"
		"smolder -F 999 --cgroup $group -o collapsed 2>log &\n"
		"until grep -q Recording log; do sleep 0.01; done\n"
		"(echo 0 >$group/cgroup.procs && exec $EXAMPLES/paths 0.5 >/dev/null)\n"
		"kill $! && wait $!\n",
		mount, getpid()));
	expect_contains(folded, "main;price");
	expect_contains(folded, "main;digit_");
	expect_lacks(folded, "recurse");
}

Test(targets, a_command_gives_its_exit_status)
{
	require_root();
	cr_expect_eq(run("smolder -- sh -c 'exit 7'").status, 7);
	cr_expect_eq(run("smolder -- sh -c 'kill -TERM $$'").status, 128 + SIGTERM);
	cr_expect_eq(run("smolder -- ./absent").status, 127);
	cr_expect_eq(run("touch plain && smolder -- ./plain").status, 126);
	cr_expect_eq(run("smolder -f /absent/out.svg -- touch ran").status, 125);
	cr_expect_neq(access(temp_path("ran"), F_OK), 0);
}

Test(targets, a_command_outlives_a_shorter_duration)
{
	require_root();
	run_ok("smolder -e wall -d 100ms -f out.folded -- sh -c "
	       "'until [ -s out.folded ]; do sleep 0.05; done; touch finished'");
	cr_expect_eq(access(temp_path("finished"), F_OK), 0);
}

Test(targets, under_sudo_the_command_and_the_files_are_the_callers)
{
	require_root();
	const char *sudo = "chmod 777 . && SUDO_UID=65534 SUDO_GID=65534 smolder -e wall";
	cr_expect_str_eq(run_ok("%s -f out.svg -- id -u && stat -c %%u out.svg", sudo),
			 "65534\n65534\n");
	cr_expect_str_eq(run_ok("%s -f out.svg --user root -- id -u", sudo), "0\n");
}
