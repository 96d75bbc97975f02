// Perf events that run on every CPU.
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <linux/perf_event.h>

DEFINE_VEC(fd_vec, int)

// Appends a descriptor for each CPU that is online. The error has the cause's errno.
MUST_CHECK struct error *perf_event_open_all(const struct perf_event_attr *attr,
					     struct fd_vec *fds);

// Whether this machine can sample the event at all: 0, or an errno. Needs no privileges where the
// kernel lets users profile themselves.
int perf_event_probe(const struct perf_event_attr *attr);

void fd_vec_close(struct fd_vec *fds);
#define cleanup_fd_vec_close fd_vec_close
