// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Defines the message that names the socket or the file that a wait is on. bpf/peer.bpf.c sends it
// ahead of the wait's sample or report, and user/capture/waits/peers.c reads it on the capture
// thread.
#pragma once

#include "bpf/abi/messages.h"

enum peer_kind {
	PEER_IPV4,   // `bytes` is the address
	PEER_IPV6,   // likewise
	PEER_CLIENT, // the connection was accepted, and `port` is the one that listens
	PEER_UNIX,   // `bytes` is the path, or a zero and the abstract name
	// `bytes` has the file's name and then those of its folders, each ended by a zero.
	PEER_FILE,
	PEER_DEEP_FILE, // the same, but the outer folders did not fit
};

#define PEER_PATH_BYTES 256

struct peer_message {
	struct message_header header;
	__u64 since_ns; // these two identify the wait
	__u32 tid;
	__u16 kind, port;
	__u8 bytes[2 * PEER_PATH_BYTES]; // the message ends after the last
};

// A task iterator cannot read the descriptor that a thread polls, because that is in user memory.
// The loader reads it, and leaves it in the map `polled_descriptors` under the thread's id.
struct polled_descriptor {
	__u64 since_ns;
	__u64 fd;
};

#define MAX_POLLED_DESCRIPTORS 4096
