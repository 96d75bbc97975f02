#include "background/detach.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

// Otherwise, a process that reads from an inherited pipe would wait until the recording ends.
static void close_inherited(int kept)
{
	CLEANUP(closedir) DIR *folder = opendir("/proc/self/fd");
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);
		if (fd > STDERR_FILENO && fd != kept && fd != dirfd(folder))
			close(fd);
	}
}

static struct error *await_child(pid_t child, int fd, int *ret_status)
{
	char ready;
	int status = 0;
	if (TEMP_FAILURE_RETRY(read(fd, &ready, 1)) != 1)
		TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	*ret_status = WEXITSTATUS(status);
	return WIFSIGNALED(status)
		       ? error_create("the recording was ended by signal %d", WTERMSIG(status))
		       : NULL;
}

struct error *detach_begin(struct detached *ret)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_errno(errno, "cannot start a background process");
	CLEANUP(close) int ours = ends[0];
	CLEANUP(close) int theirs = ends[1];
	signal(SIGCHLD, SIG_DFL);
	fflush(NULL);
	pid_t child = fork();
	if (child < 0)
		return error_errno(errno, "cannot start a background process");
	*ret = (struct detached){.is_child = !child, .fd = -1};
	if (child) {
		close(TAKE_FD(theirs));
		return await_child(child, ours, &ret->status);
	}
	setsid();
	close(TAKE_FD(ours));
	close_inherited(theirs);
	ret->fd = TAKE_FD(theirs);
	return NULL;
}

struct error *detach_finish(struct detached *detached)
{
	CLEANUP(close) int parent = TAKE_FD(detached->fd);
	CLEANUP(close) int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (null < 0)
		return error_errno(errno, "cannot open /dev/null");
	fflush(NULL);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	return send(parent, "", 1, MSG_NOSIGNAL) == 1
		       ? NULL
		       : error_errno(errno, "the start was interrupted");
}
