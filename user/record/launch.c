#include "record/launch.h"

#include <errno.h>
#include <pwd.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

static int become(const struct user *user)
{
	CLEANUP(error_destroy) struct error *err = user_become(user);
	if (err)
		return err->errnum;
	const struct passwd *entry = getpwuid(user->uid);
	if (entry) {
		setenv("HOME", entry->pw_dir, 1);
		setenv("USER", entry->pw_name, 1);
		setenv("LOGNAME", entry->pw_name, 1);
	}
	return 0;
}

static _Noreturn void run_child(int channel, char **argv, const struct user *user)
{
	int errnum = user ? become(user) : 0;
	char go;
	if (read(channel, &go, 1) != 1)
		_exit(LAUNCH_WRAPPER_FAILED);
	if (!errnum) {
		execvp(argv[0], argv);
		errnum = errno;
	}
	send(channel, &errnum, sizeof(errnum), MSG_NOSIGNAL);
	_exit(errnum == ENOENT ? LAUNCH_NOT_FOUND : LAUNCH_CANNOT_RUN);
}

struct error *launch_prepare(struct launch *launch, char **argv, const struct user *user)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_errno(errno, "cannot start %s", argv[0]);
	CLEANUP(close) int ours = ends[0];
	CLEANUP(close) int theirs = ends[1];
	// If Smolder's parent left SIGCHLD ignored, the kernel would reap the child and tell us
	// nothing.
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
	pid_t pid = fork();
	if (pid < 0)
		return error_errno(errno, "cannot start %s", argv[0]);
	if (pid == 0) {
		signal(SIGCHLD, inherited);
		close(ours);
		run_child(theirs, argv, user);
	}
	*launch = (struct launch){.pid = pid, .name = argv[0], .channel = TAKE_FD(ours)};
	return NULL;
}

struct error *launch_release(struct launch *launch)
{
	launch->released = true;
	CLEANUP(close) int channel = TAKE_FD(launch->channel);
	int errnum = 0;
	send(channel, "", 1, MSG_NOSIGNAL);
	if (read(channel, &errnum, sizeof(errnum)) != sizeof(errnum))
		return NULL;
	launch_reap(launch, true);
	launch->failed = true;
	struct error *err = error_errno(errnum, "cannot run %s", launch->name);
	if (errnum == ENOENT)
		return error_hint(err, "give its whole path: sudo has a PATH of its own");
	return error_hint(err,
			  "under sudo it runs as the user who called sudo; --user names another");
}

bool launch_reap(struct launch *launch, bool block)
{
	int status;
	if (launch->pid && !launch->ended &&
	    waitpid(launch->pid, &status, block ? 0 : WNOHANG) == launch->pid) {
		launch->ended = true;
		launch->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	}
	return launch->ended;
}

void launch_clear(struct launch *launch)
{
	if (!launch->pid || launch->released)
		return;
	close(launch->channel);
	launch_reap(launch, true);
}
