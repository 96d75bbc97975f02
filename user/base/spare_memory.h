// Says how much more memory Smolder could take before the host, or a cgroup that Smolder is in,
// runs out. The analysis of heaps calls it before it allocates, on any thread.
#pragma once

#include <stdint.h>

// The page cache that the kernel can drop counts as spare, and swap does not. `root` is put before
// /proc and /sys, and is "" outside of tests. The result is UINT64_MAX if nothing is known.
uint64_t spare_memory_read(const char *root);
