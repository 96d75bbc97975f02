// Reads from a process's cgroups which systemd service, container and pod it belongs to. The
// agent's labels, `--pod` and `smolder ps` call it, and any thread may.
#pragma once

#include <sys/types.h>

// Each is "" if the cgroups do not say.
struct cgroup_names {
	char unit[128]; // the systemd service, without ".service"
	char container[65];
	char pod[37];
};

// From the text of /proc/PID/cgroup, v1 or v2.
struct cgroup_names cgroup_names_parse(const char *text);
struct cgroup_names cgroup_names_of(pid_t pid);
