#include "symbolizer/root.h"

#include "base/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

struct error *root_open(pid_t pid, int *ret_fd)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/root", procfs_living_id(pid));
	int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return error_errno(errno, "cannot open %s", path);
	*ret_fd = fd;
	return NULL;
}

static int resolve(int root_fd, const char *path, int flags)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC | flags,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	// A rename or mount anywhere on the host during a lookup of ".." gives EAGAIN.
	for (int attempt = 0;; attempt++) {
		int fd = syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
		if (fd >= 0 || errno != EAGAIN || attempt == 8)
			return fd;
	}
}

// These file systems call their files regular, but reading such a file can block or consume its
// data, as with /proc/kmsg and trace_pipe.
static bool is_kernel_interface(int fd)
{
	struct statfs system;
	return fstatfs(fd, &system) != 0 || system.f_type == PROC_SUPER_MAGIC ||
	       system.f_type == SYSFS_MAGIC || system.f_type == DEBUGFS_MAGIC ||
	       system.f_type == TRACEFS_MAGIC;
}

static struct error *open_regular(int root_fd, const char *path, int flags, int *ret_fd)
{
	CLEANUP(close) int place = resolve(root_fd, path, flags);
	struct stat status;
	if (place < 0 || fstat(place, &status) != 0)
		return error_errno(errno, "cannot open %s", path);
	if (S_ISLNK(status.st_mode))
		return error_create("%s is a symbolic link", path);
	if (!S_ISREG(status.st_mode) || is_kernel_interface(place))
		return error_create("%s is not a regular file", path);

	char same_file[32];
	snprintf(same_file, sizeof(same_file), "/proc/self/fd/%d", place);
	// Without O_NONBLOCK, the file's owner could hold us up with a lease.
	int fd = open(same_file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return error_errno(errno, "cannot open %s", path);
	*ret_fd = fd;
	return NULL;
}

struct error *root_open_file(int root_fd, const char *path, int *ret_fd)
{
	return open_regular(root_fd, path, 0, ret_fd);
}

struct error *root_open_file_nofollow(int root_fd, const char *path, int *ret_fd)
{
	return open_regular(root_fd, path, O_NOFOLLOW, ret_fd);
}
