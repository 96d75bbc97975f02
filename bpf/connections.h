// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Keeps what requests.bpf.c knows about each accepted TCP connection. Its programs use it in the
// threads that read and write, and in interrupts when a connection ends.
#pragma once

#include "bpf/payload.h"

#define OPAQUE barrier_var
#define ROUTINE __noinline
#include "bpf/protocols.h"

struct connection {
	__u64 key; // see CONNECTION_KEY; 0 in a free slot
	struct conversation conversation;
	__u32 watched_pid; // of `virtual_thread`, until the reply begins; else 0
	__u64 request;	   // the latest, or 0
	// The time of the last write, or of the first read after it. A request that BPF notices
	// only by its reply began at this time.
	__u64 turn_ns;
	__u64 virtual_thread; // that has read the request, or 0
	__u16 port;	      // the server's
	__u8 context_tries;   // how many more writes may look for the request's trace
	bool was_read;
	bool lacks_reply; // a message about the reply was lost
	__u8 padding[11];
};

_Static_assert(sizeof(struct connection) == 64, "a slot is one cache line");

// TCP's own hash covers both addresses, both ports and the network namespace. The socket still has
// it, and the client's port, when it is closed.
#define CONNECTION_KEY(read, sock) \
	(1ULL << 48 | (__u64)read(sock, __sk_common.skc_dport) << 32 | \
	 read(sock, __sk_common.skc_hash))

// Between two reads, a server's own work evicts this data from the CPU's caches. A slot then costs
// one cache miss, and a hash map three. So a connection takes the slot for its key, if that is
// free.
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE); // for its alignment
	__uint(max_entries, 1);		   // set by the loader
	__type(key, __u32);
	__type(value, struct connection);
} connection_slots SEC(".maps");

// The connections that found their slot taken. When the map is full, it forgets the connection that
// was idle for longest.
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1); // set by the loader
	__type(key, __u64);
	__type(value, struct connection);
} connections SEC(".maps");

INLINE struct connection *connection_slot_for(__u64 key)
{
	return bpf_map_lookup_elem(&connection_slots, &(__u32){key % CONNECTION_SLOTS});
}

INLINE struct connection *connection_of(__u64 key)
{
	struct connection *slot = connection_slot_for(key);
	return slot && slot->key == key ? slot : bpf_map_lookup_elem(&connections, &key);
}

static __noinline void connection_add(__u64 key, __u16 port)
{
	struct connection fresh = {key, .port = port}, *slot = connection_slot_for(key);
	if (slot && !__sync_val_compare_and_swap(&slot->key, 0, key))
		*slot = fresh;
	else if (bpf_map_update_elem(&connections, &key, &fresh, BPF_ANY))
		__sync_fetch_and_add(&control.requests_lost, 1);
}

INLINE void connection_remove(__u64 key)
{
	struct connection *slot = connection_slot_for(key);
	if (!slot || __sync_val_compare_and_swap(&slot->key, key, 0) != key)
		bpf_map_delete_elem(&connections, &key);
}
