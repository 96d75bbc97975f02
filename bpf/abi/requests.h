// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Defines what BPF tells the loader about the requests that arrive on accepted TCP sockets. Both
// sides include this file, and the loader reads the messages on the capture thread.
#pragma once

#include "bpf/abi/messages.h"

// The protocol of a connection, as far as the first bytes of its reads show it.
enum protocol {
	PROTOCOL_OTHER, // a read that follows a write is taken for a request
	PROTOCOL_HTTP1,
	PROTOCOL_HTTP2,
	PROTOCOL_TLS,
	PROTOCOL_TLS_HTTP2, // TLS with records that are too short for HTTP/1
	PROTOCOL_UPGRADED,  // it has left HTTP/1, as a WebSocket does, and carries no requests
};

#define MAX_CONNECTIONS 32768
#define CONNECTION_SLOTS 4096
#define MAX_REQUEST_LINE 128

// The method and, after a space, the path. Nothing else of a request is ever sent to the loader.
struct request_line {
	__u16 length;
	__u16 was_cut; // the path is longer than the text
	__u32 hash;    // it leaves out the segments that hold a digit
	char text[MAX_REQUEST_LINE];
};

// The lengths of a thread's timelines so far. Runnable time includes throttled time.
struct thread_times {
	__u64 running_ns, runnable_ns, blocked_ns;
};

// MESSAGE_REPLY: a thread has written a part of the reply, which may be the last.
struct request_step {
	struct message_header header; // without an image, except at the start
	__u64 request;
	__u64 threads_request; // the request that the thread served until now, or 0
	__u64 virtual_thread;  // or 0
	__u32 tid;
	__u32 protocol; // enum protocol; HTTP/2 under TLS can show only after the start
	struct thread_times times;
};

// MESSAGE_REQUEST_CONTEXT: what the request's own thread was working on at its first write.
struct request_context {
	struct message_header header; // without a time
	__u64 request;
	union runtime_context context; // the message ends after the part in use
};

// MESSAGE_REQUEST_END: the connection has closed, or carries its next request.
struct request_end {
	struct message_header header; // only its type and time
	__u64 request;		      // or 0
	__u64 lacks_reply;	      // a MESSAGE_REPLY of the request was lost
};

// MESSAGE_REQUEST_START: a thread has read the first bytes of a request.
struct request_start {
	struct request_step step;
	struct request_end previous; // on the same connection
	struct thread_identity thread;
	__u32 queued_ticks; // of the kernel's clock, since the last bytes arrived
	__u16 port;	    // the server's
	__u16 slot;	    // in `slow_request_us` of struct control
	// The request was read along with an earlier request, so BPF saw only its reply.
	__u64 is_pipelined;
	struct request_line line; // only `length` bytes of its text are set
};
