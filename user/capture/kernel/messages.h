// Queues the messages from BPF. It moves them from the ring buffer into a bounded backlog before
// they are handled, so that the ring keeps emptying while the capture works or waits for a file.
// Only the capture thread uses it.
#pragma once

#include "capture/kernel/programs.h"

struct message_queue;

// BPF makes `epoll_fd` readable when a message should not wait for the next poll.
MUST_CHECK struct error *message_queue_create(struct programs *programs, int epoll_fd,
					      struct message_queue **ret);
void message_queue_destroy(struct message_queue *queue);

// Moves what the ring holds into the backlog, as far as there is room. `handle` may call it too.
void message_queue_fetch(struct message_queue *queue);

// Calls `handle` for each message that BPF has sent so far, in the order of the ring.
void message_queue_drain(struct message_queue *queue,
			 void (*handle)(void *context, const void *message, size_t size),
			 void *context);

// Returns whether messages have been fetched that are not handled yet.
bool message_queue_has_backlog(const struct message_queue *queue);
