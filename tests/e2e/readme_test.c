// The commands of the README and the guides work as written, and the manual is up to date.

#include "support/jdk.h"

// The commands run as root, for a second each. They run in namespaces in which the agent has
// /var/lib, its port and every process to itself. The agent is stopped after its start, which
// closes its window.
Test(readme, its_commands_work)
{
	require_root();
	char *commands = run_ok("sed -n '/^```sh$/,/^```$/p' %s/README.md | sed -E '/^```/d; "
				"s/ *#.*//; s/^sudo //; s/-d [0-9]+/-d 1/; s/4711/$jvm/; "
				"s/&$/2>log \\& stop_agent/'",
				SOURCE_DIR);
	expect_contains(commands, "smolder query");
	const char *script = temp_file(
		format("mount -t tmpfs none /var/lib; ip link set lo up\n"
		       "stop_agent() {\n"
		       "	until grep -qs Recording log; do kill -0 $!; sleep 0.1; done\n"
		       "	sleep 2 && kill $! && wait $!\n"
		       "}\n"
		       "%s/bin/java -cp $EXAMPLES/java Shop 300 >out &\n"
		       "jvm=$!\n"
		       "until [ -s out ]; do sleep 0.1; done\n"
		       "set -x\n%s",
		       jdk_default()->home, commands));
	char *output = run_ok("unshare -pfmn --mount-proc --kill-child bash -eu %s", script);
	expect_contains(output, "Hottest methods");
	expect_contains(read_text(temp_path("wall.svg")), "Shop.");
}

// `make accept` follows all the guides.
Test(readme, a_guide_finds_what_it_promises)
{
	require_root();
	expect_contains(
		run_ok("BUILD=%1$s %2$s/scripts/follow-guide.sh %2$s/docs/guides/regression.md",
		       BUILD_DIR, SOURCE_DIR),
		"regression: Burn.audit");
}

Test(readme, the_page_of_commands_is_up_to_date)
{
	cr_expect_str_eq(run("%s/write-manual commands.md | diff %s/docs/commands.md -", BUILD_DIR,
			     SOURCE_DIR)
				 .out,
			 "", "run `make docs`");
}
