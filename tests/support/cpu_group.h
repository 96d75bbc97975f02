// Gives a test cgroups of its own with the cpu controller, on cgroup v1 or v2. They are removed
// when the test ends. It requires root, and skips the test where there is no such controller.
#pragma once

#include <sys/types.h>

// The group has the largest weight, so its processes hardly wait for a CPU on a busy machine.
// `percent` is its quota, in percent of one CPU; 0 is none. It returns the group's folder.
const char *cpu_group_create(unsigned percent);
void cpu_group_add(const char *folder, pid_t pid);
