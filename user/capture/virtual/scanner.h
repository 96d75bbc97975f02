// Runs the schedules of all processes on a thread of its own, so that reading virtual threads and
// the capture's other work never hold each other up. The capture thread calls these functions, and
// only virtual_scanner_await_first_rounds ever waits.
#pragma once

#include "capture/virtual/schedule.h"

struct virtual_scanner;

MUST_CHECK struct error *virtual_scanner_create(struct scan_settings settings,
						struct virtual_scanner **ret);
void virtual_scanner_destroy(struct virtual_scanner *scanner); // takes NULL
DEFINE_CLEANUP(virtual_scanner_destroy, struct virtual_scanner *)

// These start and stop the reading of a process. Results that are already queued are still
// delivered.
void virtual_scanner_add(struct virtual_scanner *scanner, struct schedule schedule);
void virtual_scanner_remove(struct virtual_scanner *scanner, uint64_t serial);

// Returns the oldest result if its time is at most `until_ns`, and otherwise NULL. The caller owns
// it.
struct scan_result *virtual_scanner_take(struct virtual_scanner *scanner, uint64_t until_ns);
// Waits until each schedule with a `first_round_ns` has read all its threads once, or for two
// seconds at most.
void virtual_scanner_await_first_rounds(struct virtual_scanner *scanner);
