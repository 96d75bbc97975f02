// Gives an agent's samples their labels: those of each process from a table of providers, and a
// pool in place of each thread. The capture and the agent's loop call it, on the capture thread.
#pragma once

#include "base/error.h"
#include "capture/process/facts.h"
#include "profile/model/profile.h"

#include <sys/types.h>

// What a process's cgroups say about it. Each is "" if they do not.
struct cgroup_names {
	char unit[128]; // the systemd service, without ".service"
	char container[65];
	char pod[37];
};

// From the text of /proc/PID/cgroup, v1 or v2.
struct cgroup_names cgroup_names_parse(const char *text);

// Checks a --label. Returns a usage error.
MUST_CHECK struct error *labels_check(const char *assignment);

// For capture_options.label_process; the context is a string_vec of checked KEY=VALUE.
uint32_t labels_of_process(void *context, const struct process_facts *facts,
			   struct profile *profile);

// Readies a captured window for the store, which merges the samples that become equal: pools take
// the place of threads, which come and go, and every sample of a thread gets a state. Add no sample
// afterwards.
void labels_pool_threads(struct profile *window);
