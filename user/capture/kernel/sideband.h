// Reads the kernel's reports of forks, execs and new code mappings, which come beside any perf
// event. They carry the file's path, so even a process that has gone before Smolder looks at it is
// known. The dispatcher calls this, on the capture thread.
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

// Executable memory, from here or from /proc/PID/maps.
struct code_region {
	uint64_t start, end, offset;
	uint64_t inode;
	const char *path; // or what the kernel calls memory without a file
};

enum change_type {
	CHANGE_FORK,
	CHANGE_EXEC,
	CHANGE_RENAME,
	CHANGE_MAP,
};

struct change {
	enum change_type type;
	uint64_t time_ns;
	pid_t pid;
	pid_t parent;		   // of a fork
	const char *name;	   // after an exec or a rename
	struct code_region region; // that was mapped
};

struct sideband;

// With `prompt`, `epoll_fd` becomes readable at each change, and otherwise only when the buffers
// fill up.
MUST_CHECK struct error *sideband_create(int epoll_fd, bool prompt, struct sideband **ret);
void sideband_destroy(struct sideband *sideband);

// Listens again on a CPU that has come online since the last call. That includes a CPU that was
// online then and has been offline in between.
MUST_CHECK struct error *sideband_renew(struct sideband *sideband, int cpu, bool *ret_came_online);

// Moves what the kernel has reported into a queue, so that its buffers do not overflow.
void sideband_fetch(struct sideband *sideband);

// Returns the next change, in order of time, that happened up to `time_ns`, or NULL. The change is
// valid until the next call of either function.
const struct change *sideband_next(struct sideband *sideband, uint64_t time_ns);

// Returns how many changes the kernel has dropped since the last call.
uint64_t sideband_take_lost(struct sideband *sideband);
