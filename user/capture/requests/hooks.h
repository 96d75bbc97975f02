// Chooses the BPF programs that find requests, and sizes their maps. The capture calls it on its
// thread before the programs load. Without --requests none of them is loaded.
#pragma once

#include "capture/kernel/programs.h"

// A kernel without the socket tracepoints gets a program on the exit from every system call. So
// does any kernel if SMOLDER_SOCKET_HOOK is "sys_exit".
void request_hooks_choose(struct programs *programs);
