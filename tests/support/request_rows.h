// Records with --requests, and answers questions about the requests in the profile. The end-to-end
// tests of requests call it on the test's own thread.
#pragma once

#include "profile/model/distribution.h"
#include "profile/model/request.h"
#include "support/child.h"

// Runs `smolder --requests OPTIONS` on the process, and waits until it records.
struct child request_recorder_start(const char *options, pid_t pid);
// Ends the recording as Ctrl-C does, and returns the profile.
struct profile *request_recorder_stop(const struct child *recorder);

// The durations of all requests whose endpoint matches `pattern`, in which '*' is the wildcard.
struct histogram request_durations(const struct profile *profile, const char *pattern);
// One line for each endpoint, with its count, and one for each loss. It is for failure messages.
const char *request_summary(const struct profile *profile);
// How many rows have all of these flags.
size_t request_rows_with(const struct profile *profile, uint32_t flags);
// The sum of a request's exact parts.
uint64_t request_parts_ns(const struct request *request);
// The parts come from the scheduler, so they are independent of the times of the reads and writes.
// At most `unfollowed` requests may have left or shared their threads.
void request_expect_parts_to_add_up(const struct profile *profile, size_t unfollowed);
// The weight of the request's samples that have a frame whose name ends like this.
uint64_t request_time_in(const struct profile *profile, const struct request *request,
			 const char *frame);
