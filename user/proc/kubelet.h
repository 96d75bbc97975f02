// Finds the Kubernetes names of a process without the API server, from the names of the entries in
// the kubelet's log folders. It opens no log. The agent's labels, `--pod` and `smolder ps` call it,
// and any thread may.
#pragma once

#include "base/cleanup.h"
#include "proc/cgroup_names.h"

#include <stdint.h>

// Each is "" if it is not known.
struct pod_names {
	char namespace[64], pod[254], container[64];
};

// What the folders held at one moment.
struct kubelet_logs;

// Lists `pods` and `containers` in this folder. With NULL it is /var/log, or if that has neither,
// the /var/log of process 1, which is the host's for a container that shares the host's pids.
struct kubelet_logs *kubelet_logs_read(const char *folder);
void kubelet_logs_destroy(struct kubelet_logs *logs);
DEFINE_CLEANUP(kubelet_logs_destroy, struct kubelet_logs *)

// A pod's folder is there before its first process, but a container's link comes just after.
struct pod_names kubelet_logs_find(const struct kubelet_logs *logs, const struct cgroup_names *ids);
// Does the same with a fresh listing, which it makes only for a process in a pod.
struct pod_names kubelet_names_of(const struct cgroup_names *ids);
// Returns the names of each entry in turn, from index 0, and then NULL. A pod has several entries.
const struct pod_names *kubelet_logs_entry(const struct kubelet_logs *logs, size_t index);

// Returns the name of the Deployment, StatefulSet, DaemonSet, Job or CronJob that would give a pod
// this name. A static pod's name ends in that of its node. The caller frees the result.
char *kubelet_workload_of(const char *pod_name, const char *node);
