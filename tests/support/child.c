#include "support/child.h"

#include "support/await.h"
#include "support/janitor.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>

static void become_shell(const struct child *child, const char *line)
{
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	for (int number = 1; number < SIGSYS; number++)
		signal(number, SIG_DFL);
	dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
	dup2(open(child->out_path, O_WRONLY | O_APPEND), STDOUT_FILENO);
	dup2(open(child->err_path, O_WRONLY | O_APPEND), STDERR_FILENO);
	close_range(STDERR_FILENO + 1, ~0U, 0);
	const char *product = getenv("PRODUCT_DIR") ?: BUILD_DIR; // see `make test-tsan`
	setenv("PATH", format("%s:%s:/usr/sbin", product, getenv("PATH")), 1);
	setenv("EXAMPLES", BUILD_DIR "/examples", 1);
	// `sudo make test` sets these, and with them Smolder would act for that user.
	unsetenv("SUDO_UID");
	unsetenv("SUDO_GID");
	// Criterion's marker would make a nested test binary act as a worker.
	unsetenv("BXFI_MAP");
	if (chdir(temp_dir()) == 0)
		execl("/bin/bash", "bash", "-o", "pipefail", "-c", line, NULL);
	_exit(127);
}

static struct child spawn(const char *line)
{
	struct child child = {.out_path = temp_file(""), .err_path = temp_file("")};
	child.pid = fork();
	cr_assert_geq(child.pid, 0);
	if (child.pid == 0)
		become_shell(&child, line);
	setpgid(child.pid, child.pid);
	janitor_add_group(child.pid);
	return child;
}

struct child child_start(const char *line_format, ...)
{
	FORMAT_TEXT(line, line_format);
	return spawn(format("exec %s", line));
}

bool child_is_alive(const struct child *child)
{
	siginfo_t info = {0};
	return waitid(P_PID, child->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && !info.si_pid;
}

static bool has_printed(const struct child *child, const char *text)
{
	return strstr(read_text(child->out_path), text) || strstr(read_text(child->err_path), text);
}

void child_await(const struct child *child, const char *text)
{
	struct await await = await_start();
	while (child_is_alive(child) && !has_printed(child, text) && await_pause(&await))
		continue;
	cr_assert(has_printed(child, text), "never printed '%s':\n%s%s", text,
		  read_text(child->out_path), read_text(child->err_path));
}

struct outcome child_wait(const struct child *child)
{
	AWAIT(!child_is_alive(child), "still running:\n%s", read_text(child->err_path));
	// While the leader is unreaped, the group's id cannot belong to anything else.
	kill(-child->pid, SIGKILL);
	janitor_forget_group(child->pid);
	int status = 0;
	cr_assert_eq(waitpid(child->pid, &status, 0), child->pid);
	return (struct outcome){
		.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
		.out = read_text(child->out_path),
		.err = read_text(child->err_path),
	};
}

struct outcome child_stop(const struct child *child, int signal)
{
	kill(child->pid, signal);
	return child_wait(child);
}

struct outcome run(const char *line_format, ...)
{
	FORMAT_TEXT(line, line_format);
	struct child child = spawn(line);
	return child_wait(&child);
}

char *run_ok(const char *line_format, ...)
{
	FORMAT_TEXT(line, line_format);
	struct outcome outcome = run("%s", line);
	cr_assert_eq(outcome.status, 0, "`%s` gave %d:\n%.4000s", line, outcome.status,
		     outcome.err);
	return outcome.out;
}

void sleep_ms(unsigned milliseconds)
{
	usleep(milliseconds * 1000);
}

void child_write_memory(pid_t pid, uint64_t address, const void *bytes, size_t size)
{
	struct iovec local = {(void *)bytes, size}, remote = {(void *)address, size};
	cr_assert_eq(process_vm_writev(pid, &local, 1, &remote, 1, 0), (ssize_t)size);
}
