// Adds the virtual threads that are not mounted to a thread dump. The other files of the dump call
// it, on the thread that takes the dump.
#pragma once

#include "runtime/hotspot/dump.h"

// Appends each virtual thread that is not mounted. The mounted threads must be in the dump already.
void dump_virtual_add(struct virtual_reader *reader, struct thread_dump *dump);

// Reads again what a thread that is not mounted waits for. It returns false if it no longer waits.
bool dump_virtual_read_wait(struct virtual_reader *reader, struct dumped_thread *thread);
