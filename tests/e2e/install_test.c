// Tests what `make install` puts in place. tests/accept/ tries the Debian package and the static
// binary.
#include "cli/command.h"
#include "support/child.h"

#define COMMAND_ADDRESS(name) &name##_command,
static const struct command *const commands[] = {COMMANDS(COMMAND_ADDRESS)};

// Installs into the test's folder. It calls make's script directly, so that nothing is built.
static void install(const char *action)
{
	run_ok("BUILD=" BUILD_DIR
	       " DESTDIR=$PWD/root PREFIX=/opt/s SYSCONFDIR=/etc UNITDIR=/units " SOURCE_DIR
	       "/packaging/install.sh %s",
	       action);
}

Test(install, puts_files_under_the_prefix_and_takes_them_away_again)
{
	install("install");
	expect_contains(run_ok("root/opt/s/bin/smolder --version"), "smolder ");
	char *units = run_ok("grep -h ^ExecStart= root/units/*.service");
	expect_contains(units, "ExecStart=/opt/s/bin/smolder agent");
	expect_lacks(units, "/usr/bin");

	run_ok("echo '# mine' >>root/etc/smolder/agent.conf");
	install("install");
	install("uninstall");
	expect_contains(run_ok("cat root/etc/smolder/agent.conf"), "# mine");
	cr_expect_str_eq(run_ok("find root -type f ! -path 'root/etc/*'"), "");
}

Test(install, man_page_has_every_command_and_option_and_no_warning)
{
	struct outcome page = run("MANWIDTH=100 LC_ALL=C.UTF-8 man --warnings=w -l " BUILD_DIR
				  "/manual/smolder.1");
	cr_expect_str_eq(page.err, "");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		expect_contains(page.out, format("\nsmolder %s\n", commands[i]->name));
		for (const struct option_group *const *group = commands[i]->groups; *group; group++)
			for (const struct option_spec *option = (*group)->options; option->name;
			     option++)
				expect_contains(page.out, format("--%s", option->name));
	}
}

// Types each line and a tab into an interactive shell, and waits for the line that must result.
static void expect_completions(const char *shell, const char *set_up)
{
	static const char *const lines[][2] = {
		{"smolder conv", "smolder convert"},
		{"smolder -d 5 --java-o", "smolder -d 5 --java-only"},
		{"smolder diff --fail-a", "smolder diff --fail-above"},
		{"smolder record -e cpu,offc", "smolder record -e cpu,offcpu"},
		{"smolder convert -o speeds", "smolder convert -o speedscope"},
		{"smolder query --state=monit", "smolder query --state=monitor"},
		{"smolder agent --java perfm", "smolder agent --java perfmap"},
		{"smolder convert some-pro", "smolder convert some-profile.jfr"},
		{"smolder -e wall -- sha512s", "smolder -e wall -- sha512sum"},
	};
	run_ok("touch some-profile.jfr");
	child_start("tmux -f /dev/null -S socket -D");
	run_ok("until [ -S socket ]; do sleep 0.02; done");
	run_ok("tmux -S socket new -d -x 200 \"HOME=$PWD %s\"", shell);
	// A shell that is still starting may drop what is typed.
	run_ok("for try in {1..20}; do tmux -S socket send C-u '%s; touch ready' Enter; "
	       "for wait in {1..60}; do [ -e ready ] && exit; sleep 0.05; done; done; "
	       "tmux -S socket capture-pane -p >&2; exit 1",
	       set_up);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		run_ok("tmux -S socket send C-u C-l '%s' Tab", lines[i][0]);
		const char *screen = "";
		for (int tries = 0; tries < 600 && !strstr(screen, lines[i][1]);
		     tries++, sleep_ms(50))
			screen = run_ok("tmux -S socket capture-pane -p");
		cr_assert_not_null(strstr(screen, lines[i][1]), "no '%s' in:\n%s", lines[i][1],
				   screen);
	}
}

Test(install, bash_completes_commands_options_and_values)
{
	expect_completions("bash --norc",
			   ". /usr/share/bash-completion/bash_completion; . " BUILD_DIR
			   "/manual/smolder.bash");
}

Test(install, zsh_completes_commands_options_and_values)
{
	expect_completions("zsh -f",
			   "fpath+=" BUILD_DIR "/manual; autoload compinit; compinit -u -D");
}
