// Gives a test its own cgroups, on cgroup v1 or v2. They are removed when the test ends. These
// functions require root, and skip the test if the machine lacks the controller.
#pragma once

#include <sys/types.h>

// The group has the largest weight, so its processes hardly wait for a CPU on a busy machine.
// `percent` is its quota, in percent of one CPU; 0 is none. It returns the group's folder.
const char *cgroup_create_for_cpu(unsigned percent);
// `limit` is a size such as "400M". It returns the group's folder.
const char *cgroup_create_for_memory(const char *limit);
void cgroup_add_process(const char *folder, pid_t pid);
