// Chooses the BPF programs that find requests, and sizes their maps. The capture calls it on its
// thread before the programs load. Without --requests none of them is loaded.
#pragma once

#include "capture/kernel/programs.h"

// The kernel's features for which the programs have no replacement.
#define REQUEST_HOOKS_NEED (FEATURE_POINTER_ARGUMENTS | FEATURE_ATOMICS | FEATURE_TASK_REGISTERS)

// A kernel without the socket tracepoints gets a program on the exit from every system call. So
// does any kernel if SMOLDER_SOCKET_HOOK is "sys_exit".
void request_hooks_choose(struct programs *programs);
