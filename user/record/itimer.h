// -e itimer: the stand-in for a capture where there is no BPF. Flight Recorder samples each JVM of
// the target, and its recordings become the profile.
#pragma once

#include "capture/capture.h"

// How long it records without -d.
#define ITIMER_DEFAULT_LIMIT_NS (600 * 1000000000ULL)

struct itimer;

// Whether -e names itimer and nothing else.
bool itimer_is_wanted(const struct capture_options *options);

// Checks the options, which must outlive it, and touches no JVM yet.
MUST_CHECK struct error *itimer_create(const struct capture_options *options, struct itimer **ret);
// Stops the recordings that still run.
void itimer_destroy(struct itimer *itimer);
DEFINE_CLEANUP(itimer_destroy, struct itimer *)

// Each JVM ends its recording by itself shortly after `duration_ns`.
MUST_CHECK struct error *itimer_start(struct itimer *itimer, uint64_t duration_ns);
// Returns at `deadline_ns` or sooner, and at once when `wake_fd` is readable.
void itimer_wait(uint64_t deadline_ns, int wake_fd);
// Whether it was started, and all its JVMs have exited.
bool itimer_has_ended(const struct itimer *itimer);
// The caller owns the profile.
MUST_CHECK struct error *itimer_finish(struct itimer *itimer, struct profile **ret);
