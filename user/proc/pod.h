// Finds the processes of the Kubernetes pod that --pod names, on cgroup v1 and v2. The capture's
// search for targets calls it, and any thread may.
#pragma once

#include "proc/process.h"

// `name` is NAME or NAMESPACE/NAME. It fails unless exactly one pod of this node has that name.
MUST_CHECK struct error *pod_check(const char *name);
// Appends the pod's processes. A pod that has come back under its name, as in a StatefulSet, counts
// too.
void pod_list_processes(const char *name, struct pid_vec *pids);
