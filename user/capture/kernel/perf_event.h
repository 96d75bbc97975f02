// Opens a perf event on every CPU, and explains why the kernel refused one. The events and the side
// band call it, on the capture thread.
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <linux/perf_event.h>

DEFINE_VEC(fd_vec, int)

// Returns a descriptor, or -1 with errno set. ENODEV means that the CPU is offline.
int perf_event_open_one(const struct perf_event_attr *attr, pid_t pid, int cpu);

// Appends a descriptor for each CPU that is online. The error has the cause's errno.
MUST_CHECK struct error *perf_event_open_all(const struct perf_event_attr *attr,
					     struct fd_vec *fds);

// Gives the event the smallest buffer, which never fills up. Returns NULL, with errno set, if that
// fails.
void *perf_event_map_unread(int fd);
void perf_event_unmap_unread(void *buffer);

// These explain why an event could not be opened, and why its buffer could not be mapped.
MUST_CHECK struct error *perf_event_explain(int errnum);
MUST_CHECK struct error *perf_event_explain_mapping(int errnum);

// Returns 0 if this machine can sample the event, and otherwise an errno. It needs no privileges
// where the kernel lets users profile themselves.
int perf_event_probe(const struct perf_event_attr *attr);

void fd_vec_close(struct fd_vec *fds);
#define cleanup_fd_vec_close fd_vec_close
