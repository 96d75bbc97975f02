#include "runtime/hotspot/attach_socket.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#define POLL_INTERVAL_US 2000

struct rendezvous {
	const struct process_status *jvm;
	int tmp_fd, socket_fd, pid_fd;
	char socket_name[32], trigger_name[32];
	bool may_signal;
	uint64_t deadline_ns;
};

bool attach_socket_exists(const struct process_status *jvm)
{
	char name[32];
	snprintf(name, sizeof(name), ".java_pid%d", jvm->inner_pid);
	CLEANUP(close) int tmp_fd = process_open_tmp(jvm->pid);
	struct stat status;
	return tmp_fd >= 0 && fstatat(tmp_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISSOCK(status.st_mode) && status.st_uid == jvm->user.uid &&
	       (status.st_ctime + 1) * NS_PER_S >= process_started_unix_ns(jvm);
}

// These run in the child, and give 0 or an errno value.

static int try_connect(const struct rendezvous *at)
{
	// This goes through a descriptor, because connect would follow a link out of the JVM's
	// root.
	CLEANUP(close) int fd = openat(at->tmp_fd, at->socket_name, O_PATH | O_NOFOLLOW);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0)
		return errno;
	if (!S_ISSOCK(status.st_mode))
		return ENOTSOCK;
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", fd);
	return connect(at->socket_fd, &address, sizeof(address)) < 0 ? errno : 0;
}

static int await_socket(const struct rendezvous *at)
{
	while (try_connect(at) != 0) {
		if (pidfd_send_signal(at->pid_fd, 0, NULL, 0) < 0)
			return errno;
		if (clock_monotonic_ns() > at->deadline_ns)
			return ETIMEDOUT;
		usleep(POLL_INTERVAL_US);
	}
	return 0;
}

static int signal_and_connect(const struct rendezvous *at)
{
	CLEANUP(close)
	int fd = openat(at->tmp_fd, at->trigger_name,
			O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, 0600);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0)
		return errno;
	// The JVM would ignore such a trigger file, and print a thread dump.
	if (!S_ISREG(status.st_mode) || status.st_uid != at->jvm->user.uid)
		return EEXIST;
	// A second signal would cause a thread dump too. So if two Smolders attach at once, one of
	// them only waits.
	if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		return await_socket(at);

	int failure = try_connect(at);
	if (failure)
		failure = pidfd_send_signal(at->pid_fd, SIGQUIT, NULL, 0) < 0 ? errno
									      : await_socket(at);
	// A JVM that has yet to handle the signal must still find the file.
	if (failure != ETIMEDOUT)
		unlinkat(at->tmp_fd, at->trigger_name, 0);
	return failure;
}

// A child does this, because JDK 8 accepts only its own user, and because a child can remove the
// trigger file after Smolder was killed.
static int connect_as_owner(const struct rendezvous *at)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	const struct user *owner = &at->jvm->user;
	if (geteuid() != owner->uid || getegid() != owner->gid) {
		if (setgroups(0, NULL) < 0 || setresgid(owner->gid, owner->gid, owner->gid) < 0 ||
		    setresuid(owner->uid, owner->uid, owner->uid) < 0)
			return errno;
	}
	int failure = try_connect(at);
	bool missing = failure == ENOENT || failure == ECONNREFUSED;
	return missing && at->may_signal ? signal_and_connect(at) : failure;
}

static struct error *explain(const struct rendezvous *at, int errnum)
{
	if (errnum == ETIMEDOUT)
		return error_hint(error_errno(errnum, "it did not open its attach socket"),
				  "`smolder threads %d` works on a hung JVM; its /tmp/%s stays, "
				  "so that it prints no thread dump when it recovers",
				  at->jvm->pid, at->trigger_name);
	if (errnum == EPERM || errnum == EACCES)
		return error_hint(error_errno(errnum, "cannot use its /tmp"),
				  "run as its user (uid %u, gid %u), or with sudo",
				  at->jvm->user.uid, at->jvm->user.gid);
	return error_hint(error_errno(errnum, "cannot use its /tmp"),
			  "the JVM must be able to create /tmp/%s, and Smolder must be able to "
			  "create /tmp/%s",
			  at->socket_name, at->trigger_name);
}

static int connect_in_child(const struct rendezvous *at)
{
	pid_t child = fork();
	if (child < 0)
		return errno;
	if (child == 0)
		_exit(connect_as_owner(at));
	int status = 0;
	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		;
	return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

struct error *attach_socket_connect(const struct process_status *jvm, bool may_signal,
				    uint64_t deadline_ns, int *ret_fd)
{
	// The descriptor pins the process, so a reused pid is never signalled.
	CLEANUP(close) int pid_fd = pidfd_open(jvm->pid, 0);
	if (pid_fd < 0 && may_signal)
		return error_errno(errno, "pidfd_open");
	struct process_status again;
	if (error_discard(process_read(jvm->pid, &again)) || again.start_ticks != jvm->start_ticks)
		return error_create("it has exited");

	CLEANUP(close) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	CLEANUP(close) int tmp_fd = fd < 0 ? -1 : process_open_tmp(jvm->pid);
	int failure = tmp_fd < 0 ? errno : 0;
	struct rendezvous at = {
		jvm, tmp_fd, fd, pid_fd, .may_signal = may_signal, .deadline_ns = deadline_ns};
	snprintf(at.socket_name, sizeof(at.socket_name), ".java_pid%d", jvm->inner_pid);
	snprintf(at.trigger_name, sizeof(at.trigger_name), ".attach_pid%d", jvm->inner_pid);
	failure = failure ?: connect_in_child(&at);
	if (failure)
		return explain(&at, failure);

	struct ucred peer;
	socklen_t size = sizeof(peer);
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 || peer.pid != jvm->pid)
		return error_hint(
			error_create("another process listens on its /tmp/%s", at.socket_name),
			"JVMs in different pid namespaces each need their own /tmp");
	*ret_fd = TAKE_FD(fd);
	return NULL;
}
