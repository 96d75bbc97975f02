// Starts and stops a Flight Recorder recording of a JVM's execution samples, over the attach
// socket. The recorder of `-e itimer` calls it on the main thread, and each call blocks until the
// JVM answers.
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

struct flight;

struct flight_options {
	uint64_t interval_ms;
	uint64_t limit_s; // the JVM ends the recording after this, even if Smolder has gone
	uint32_t max_depth;
};

MUST_CHECK struct error *flight_start(pid_t pid, const struct flight_options *options,
				      struct flight **ret);
// Stops the recording if need be, and removes its file.
void flight_destroy(struct flight *flight);
DEFINE_CLEANUP(flight_destroy, struct flight *)

bool flight_jvm_has_exited(const struct flight *flight);

// Stops the recording, and gives the JFR file, which the caller frees. That works too after the JVM
// has exited in an orderly way.
MUST_CHECK struct error *flight_finish(struct flight *flight, char **ret, size_t *ret_size);
