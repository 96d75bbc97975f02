// Puts requests together from what BPF reports of their reads and writes, and gives them their
// samples. A request is counted in the window in which it is found to be over, and its samples stay
// in the windows of their own times. The dispatcher, the time accounting and the code that closes a
// window call it, on the capture thread.
#pragma once

#include "bpf/abi/control.h"
#include "capture/requests/open_request.h"
#include "runtime/runtime.h"

#define MAX_OPEN_REQUESTS (2 * MAX_CONNECTIONS)

#define LOSS_REQUESTS_MISSED "requests that were not counted"
#define LOSS_REQUESTS_UNTRACED "trace ids of requests that could not be read"
#define LOSS_REQUESTS_OVERLAPPING "HTTP/2 requests that overlapped another"

// Without --requests this is all zeros, and takes no samples.
struct requests {
	struct control *control;
	struct profile *const *names; // where the capture keeps its profile
	uint32_t wall_event;
	uint64_t tick_ns;    // of the kernel's clock
	uint64_t to_unix_ns; // added to a monotonic time; whoever opens a window sets it

	struct endpoints endpoints;
	struct request_rows rows;
	struct map open;	      // by id
	struct map by_virtual_thread; // the id of its latest request
	uint64_t missed;	      // in this window, apart from those that BPF has counted
	uint64_t reported_lost, reported_overlapping;
};

// `wall_event` is the index of the event that covers all time. A window lists at most `listed`
// rows.
struct requests requests_make(struct control *control, struct profile *const *names,
			      uint32_t wall_event, size_t listed);

// The two label sets are those of the process and of the thread that has read the request.
void requests_start(struct requests *requests, const struct request_start *start,
		    uint32_t process_labels, uint32_t thread_labels);
void requests_add_write(struct requests *requests, const struct request_step *write);
// `context` is what its thread had at that write, or NULL if that could not be read.
void requests_add_context(struct requests *requests, uint64_t id,
			  const struct thread_context *context);
void requests_end(struct requests *requests, const struct request_end *end);

// Returns the id of the request that this virtual thread serves, or 0. The request of a platform
// thread is in its struct thread_identity.
uint64_t requests_of_virtual_thread(const struct requests *requests, uint32_t pid, uint64_t thread);
// Returns the process that has read this request, or 0 if the request is not open.
pid_t requests_pid_of(const struct requests *requests, uint64_t id);
// Takes a sample of a thread that serves the request with this id, and returns true. It returns
// false for any other sample, which the caller then adds to the profile itself.
bool requests_take_sample(struct requests *requests, uint64_t id, const struct sample *sample);

// Call it once the threads' time is flushed, and before the profile's samples are copied.
// `request_of` says which request a thread is serving now. In the last window all requests end.
void requests_reach_edge(struct requests *requests, uint64_t edge_ns, bool last,
			 uint64_t (*request_of)(void *context, uint32_t tid), void *context);
// Moves the window's requests, with their samples and distributions, into the copier's target.
void requests_close_window(struct requests *requests, struct copier *copier, uint64_t edge_ns);
// Translates what the open requests refer to into the copier's target, which is to replace the
// capture's profile.
void requests_move(struct requests *requests, struct copier *copier);
void requests_clear(struct requests *requests);
