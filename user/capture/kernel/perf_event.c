#include "capture/kernel/perf_event.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

// A header page and a page of data.
#define UNREAD_BUFFER_BYTES (2 * sysconf(_SC_PAGESIZE))

int perf_event_open_one(const struct perf_event_attr *attr, pid_t pid, int cpu)
{
	struct perf_event_attr sized = *attr;
	sized.size = sizeof(sized);
	return (int)syscall(SYS_perf_event_open, &sized, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

struct error *perf_event_open_all(const struct perf_event_attr *attr, struct fd_vec *fds)
{
	size_t before = fds->count;
	int errnum = ENODEV;
	for (int cpu = 0; cpu < libbpf_num_possible_cpus() && errnum == ENODEV; cpu++) {
		int fd = perf_event_open_one(attr, -1, cpu);
		if (fd >= 0)
			VEC_PUSH(fds, fd);
		else
			errnum = errno;
	}
	if (errnum == ENODEV && fds->count > before)
		return NULL;
	return perf_event_explain(errnum);
}

void *perf_event_map_unread(int fd)
{
	// The kernel overwrites a buffer that is mapped read-only.
	void *buffer = mmap(NULL, UNREAD_BUFFER_BYTES, PROT_READ, MAP_SHARED, fd, 0);
	return buffer == MAP_FAILED ? NULL : buffer;
}

void perf_event_unmap_unread(void *buffer)
{
	if (buffer)
		munmap(buffer, UNREAD_BUFFER_BYTES);
}

struct error *perf_event_explain(int errnum)
{
	struct error *err = error_errno(errnum, "cannot open a perf event");
	if (errnum == EACCES || errnum == EPERM)
		return error_hint(err,
				  "run it with sudo: where kernel.perf_event_paranoid is above "
				  "2, as on Debian, CAP_PERFMON is not enough");
	return err;
}

struct error *perf_event_explain_mapping(int errnum)
{
	return error_hint(error_errno(errnum, "cannot map a perf buffer"),
			  "raise `ulimit -l`, or grant CAP_IPC_LOCK");
}

int perf_event_probe(const struct perf_event_attr *attr)
{
	struct perf_event_attr own = *attr;
	own.disabled = own.exclude_kernel = 1;
	own.exclude_idle = 0;
	CLEANUP(close) int fd = perf_event_open_one(&own, 0, -1);
	return fd < 0 ? errno : 0;
}

void fd_vec_close(struct fd_vec *fds)
{
	VEC_FOREACH(fd, fds)
		close(*fd);
	VEC_FREE(fds);
}
