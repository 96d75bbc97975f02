// Tests `top` in a real terminal, which is the test's own tmux server.
#include "base/text.h"
#include "support/await.h"
#include "support/child.h"
#include "support/folded.h"

#include <signal.h>

TestSuite(top, .init = require_root);

#define TMUX "tmux -S tmux.socket "

// The shell around `top` shows its status, and whether the terminal's modes are as before.
static void open_terminal(const char *arguments)
{
	const char *script = temp_file(format("echo before top; modes=$(stty -g)\n"
					      "sh -c 'echo $$ > top.pid; exec smolder top %s'\n"
					      "echo \"status $?\"\n"
					      "[ \"$modes\" = \"$(stty -g)\" ] && echo same modes\n"
					      "sleep 600\n",
					      arguments));
	// tmux runs in the foreground, so that it ends with the test.
	child_start("env LC_ALL=C.UTF-8 " TMUX "-f /dev/null -D");
	run_ok("until [ -S tmux.socket ]; do sleep 0.02; done; " TMUX
	       "new-session -d -x 100 -y 24 'sh %s'",
	       script);
}

static const char *await_screen(const char *pattern)
{
	const char *screen;
	AWAIT(text_matches(screen = run_ok(TMUX "capture-pane -p"), pattern), "never '%s':\n%s",
	      pattern, screen);
	return screen;
}

static const char *press(const char *keys, const char *pattern)
{
	run_ok(TMUX "send-keys %s", keys);
	return await_screen(pattern);
}

static void expect_terminal_restored(void)
{
	expect_lacks(await_screen("before top\n*status 0\nsame modes\n*"), "q quit");
	cr_expect_str_eq(run_ok(TMUX "display -p '#{alternate_on} #{cursor_flag}'"), "0 1\n");
}

static struct child start_burning(const char *program)
{
	struct child burn = child_start("%s 170", program);
	child_await(&burn, "ready");
	return burn;
}

Test(top, shows_the_hot_method_and_survives_a_resize_and_the_targets_exit)
{
	struct child burn = start_burning("$EXAMPLES/burn");
	open_terminal(format("-F 500 %d", burn.pid));
	await_screen("burn (pid *cpu: *Methods by self\n *%  spin\n*q quit\n");
	press("Enter", "*Callers of spin\n*%  price\n*%  render\n*%  audit\n*");
	press("Down Enter", "*Callers of render > spin\n*%  main\n*");
	press("Left Left s", "*Methods by total\n*%  main\n*%  price\n*");
	press("t", format("*Threads*\n*100.0%%  burn tid=%d *spin\n*", burn.pid));
	press("Enter", format("*Methods by total, in burn tid=%d\n*%%  price\n*", burn.pid));
	press("p", "*\nPaused.\n*");
	run_ok(TMUX "send-keys p");

	run_ok(TMUX "resize-window -x 8 -y 2");
	await_screen("burn (pi\ncpu: *");
	run_ok(TMUX "resize-window -x 40 -y 30");
	await_screen("*%  price\n*\ns self/total  t threads  Enter open  Esc\n");

	child_stop(&burn, SIGKILL);
	await_screen("*%  price\n*The target has exited*");
	press("s", "*Methods by self*%  spin\n*The target has exited*");
	run_ok(TMUX "send-keys q");
	expect_terminal_restored();
}

Test(top, names_stay_text_and_a_signal_restores_the_terminal)
{
	run_ok("cp $EXAMPLES/burn $'\\e[2J\\e]2;x\\aé'");
	struct child burn = start_burning("./$'\\e[2J\\e]2;x\\aé'");
	open_terminal(format("-t %d", burn.pid));
	await_screen("?[2J?]2;x?é (pid *100.0%  ?[2J?]2;x?é tid=*");
	run_ok("kill -TERM $(cat top.pid)");
	expect_terminal_restored();
}

Test(top, prints_a_table_a_second_without_a_terminal)
{
	struct outcome top = run("smolder top -- sh -c '$EXAMPLES/burn 2.5; exit 7'");
	cr_expect_eq(top.status, 7, "%s", top.err);
	cr_expect(text_matches(top.out,
			       "*by self\n*%  spin\n*by self\n*%  spin\n*by self\n*%  spin\n*"),
		  "%s", top.out);
	expect_lacks(top.out, "\033");
}

Test(top, wall_is_by_total_and_looks_back_one_window)
{
	struct child sleeper = child_start("sleep 170");
	const char *out =
		run_ok("smolder top -e wall --window 1 -d 3 %d | tail -n 12", sleeper.pid);
	expect_contains(out, "by state: sleep 100.0%");
	expect_contains(out, "Methods by total");
	const char *title = strrchr(run_ok("echo '%s' | grep pid", out), ',');
	double window = strtod(title + 1, NULL) / (strstr(title, "ms") ? 1000 : 1);
	expect_near(window, 1, 0.9);
}

Test(top, says_why_the_table_is_empty)
{
	struct child sleeper = child_start("sleep 170");
	expect_contains(run_ok("smolder top -d 1 %d", sleeper.pid), "-e wall shows what it waits");
	struct outcome top = run("smolder top --from +1s %d", sleeper.pid);
	cr_expect_eq(top.status, 2);
	expect_contains(top.err, "--window");
}
