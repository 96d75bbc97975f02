// Reaches a process whose main thread may have exited. The kernel then keeps that thread as a
// zombie without memory, root or arguments, and shows those only under the id of another thread.
// Whatever reads another process calls this, on any thread.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// Returns the id to put in paths such as /proc/ID/maps. It is `pid` if the main thread lives, or
// none does.
pid_t procfs_living_id(pid_t pid);

// Reads the process's memory without stopping or waking it. If not all of it can be read, it
// returns false and leaves errno as process_vm_readv has set it.
bool procfs_read_memory(pid_t pid, void *to, size_t size, uint64_t address);
