#include "base/procfs.h"

#include "base/cleanup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>

static bool has_exited(pid_t id)
{
	char path[32], target;
	snprintf(path, sizeof(path), "/proc/%d/exe", id);
	return readlink(path, &target, 1) < 0 && errno == ENOENT;
}

pid_t procfs_living_id(pid_t pid)
{
	if (!has_exited(pid))
		return pid;
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	CLEANUP(close) int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	// This can run for each read of memory, and readdir would list a thousand threads at once.
	struct dirent64 entries[1];
	for (ssize_t size; fd >= 0 && (size = getdents64(fd, entries, sizeof(entries))) > 0;) {
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *entry = (const void *)((const char *)entries + at);
			pid_t tid = atoi(entry->d_name);
			if (tid > 0 && tid != pid && !has_exited(tid))
				return tid;
			at += entry->d_reclen;
		}
	}
	return pid;
}

bool procfs_read_memory(pid_t pid, void *to, size_t size, uint64_t address)
{
	struct iovec local = {to, size}, remote = {(void *)address, size};
	ssize_t got = process_vm_readv(pid, &local, 1, &remote, 1, 0);
	if (got < 0 && errno == ESRCH)
		got = process_vm_readv(procfs_living_id(pid), &local, 1, &remote, 1, 0);
	return got == (ssize_t)size;
}
