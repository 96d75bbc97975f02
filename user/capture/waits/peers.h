// Gives waits their label `peer`: the other end of the socket that they are on, or the path of
// their file. BPF sends that ahead of the wait itself, so it is kept here until the wait comes. The
// dispatcher and the time accounting call it, on the capture thread.
#pragma once

#include "base/map.h"
#include "bpf/abi/peer.h"
#include "profile/model/state.h"

// In one window, at most this many sockets and this many files of each process keep their own
// names.
#define PEER_LIMIT 100
#define PEER_OTHERS "(others)"

// Zero-initialise it, and set `polled_fd` if the BPF programs are loaded.
struct peers {
	int polled_fd; // the map `polled_descriptors`

	struct map by_wait; // the string id of the peer, and whether that is a file
	struct map named;   // in this window: the peers of each process, and their numbers
	struct u32_vec polling_tids;
};

// `size` is that of the whole message.
void peers_add(struct peers *peers, struct profile *profile, const struct peer_message *message,
	       size_t size);
// Returns the string id of the wait's peer and forgets it. It is 0 if there is none, or if the
// state shows that the thread waited for something else, such as for memory during a send.
uint32_t peers_take(struct peers *peers, uint32_t tid, uint64_t since_ns, enum thread_state state);

// Makes BPF send the peer of an open wait in poll with the thread's next report.
void peers_request(struct peers *peers, const struct open_wait *wait);

void peers_open_window(struct peers *peers);
// Forgets all that refers to the profile, and frees it.
void peers_forget(struct peers *peers);
