// Collects the signals that end an agent or a server. Their main thread calls it before it starts
// any other.
#pragma once

#include <signal.h>

// Blocks SIGINT, SIGTERM and, unless nohup has it ignored, SIGHUP, and gives that set to wait for.
// A closed socket and a file past its limit become errors instead of signals. Call it while the
// process has one thread.
sigset_t stop_signals_block(void);
