#include "capture/waits/peers.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/procfs.h"

#include <arpa/inet.h>
#include <bpf/bpf.h>
#include <string.h>

// A peer is never taken if its sample is lost, so the map needs a limit.
#define MAX_UNTAKEN 65536
#define IS_FILE (1ULL << 32)

// The JDK reaches an IPv4 address through an IPv6 socket.
static char *spell_address(const struct peer_message *message, size_t size)
{
	struct in6_addr address = {0};
	memcpy(&address, message->bytes, MIN(size, sizeof(address)));
	bool is_mapped = message->kind == PEER_IPV6 && IN6_IS_ADDR_V4MAPPED(&address);
	bool is_ipv6 = message->kind == PEER_IPV6 && !is_mapped;
	char host[INET6_ADDRSTRLEN] = "";
	inet_ntop(is_ipv6 ? AF_INET6 : AF_INET, address.s6_addr + (is_mapped ? 12 : 0), host,
		  sizeof(host));
	return xasprintf(is_ipv6 ? "[%s]:%u" : "%s:%u", host, message->port);
}

static char *spell_path(const struct peer_message *message, size_t size)
{
	CLEANUP(free) char *path = xstrdup("");
	const char *names = (const char *)message->bytes;
	for (size_t at = 0, length; at < size; at += length + 1) {
		length = strnlen(names + at, size - at);
		CLEANUP(free) char *inner = path;
		path = xasprintf("/%.*s%s", (int)length, names + at, inner);
	}
	return xasprintf("%s%s", message->kind == PEER_DEEP_FILE ? "..." : "", *path ? path : "/");
}

static char *spell(const struct peer_message *message, size_t size)
{
	bool is_abstract = size && !message->bytes[0];
	switch (message->kind) {
	case PEER_CLIENT:
		return xasprintf("client of port %u", message->port);
	case PEER_UNIX:
		return xasprintf("%s%.*s", is_abstract ? "@" : "", (int)(size - is_abstract),
				 message->bytes + is_abstract);
	case PEER_FILE:
	case PEER_DEEP_FILE:
		return spell_path(message, size);
	default:
		return spell_address(message, size);
	}
}

static bool is_within_limit(struct peers *peers, uint32_t pid, bool is_file, const char *name)
{
	uint64_t group = (uint64_t)pid << 1 | is_file, key = hash_seeded(name, strlen(name), group);
	if (map_find(&peers->named, key))
		return true;
	if (map_insert(&peers->named, group)->number++ >= PEER_LIMIT)
		return false;
	map_insert(&peers->named, key);
	return true;
}

static uint64_t wait_key(uint32_t tid, uint64_t since_ns)
{
	return hash_seeded(&tid, sizeof(tid), since_ns);
}

void peers_add(struct peers *peers, struct profile *profile, const struct peer_message *message,
	       size_t size)
{
	CLEANUP(free) char *name = spell(message, size - offsetof(struct peer_message, bytes));
	bool is_file = message->kind >= PEER_FILE;
	bool is_named = is_within_limit(peers, message->header.pid, is_file, name);
	if (!is_named)
		profile_warn(profile,
			     "a process waited on more than %d different %s; the later ones have "
			     "the peer " PEER_OTHERS,
			     PEER_LIMIT, is_file ? "files" : "addresses");
	if (peers->by_wait.count >= MAX_UNTAKEN)
		map_reset(&peers->by_wait);
	map_insert(&peers->by_wait, wait_key(message->tid, message->since_ns))->number =
		profile_add_string(profile, is_named ? name : PEER_OTHERS) |
		(is_file ? IS_FILE : 0);
}

uint32_t peers_take(struct peers *peers, uint32_t tid, uint64_t since_ns, enum thread_state state)
{
	uint64_t key = wait_key(tid, since_ns);
	const union map_value *known = map_find(&peers->by_wait, key);
	if (!known)
		return 0;
	uint64_t peer = known->number;
	map_remove(&peers->by_wait, key);
	bool fits =
		peer & IS_FILE ? state == STATE_DISK || state == STATE_OTHER : state == STATE_NET;
	return fits ? (uint32_t)peer : 0;
}

void peers_request(struct peers *peers, const struct open_wait *wait)
{
	uint32_t fd, tid = wait->thread.tid;
	if (!wait->pollfd_address ||
	    !procfs_read_memory((pid_t)wait->header.pid, &fd, sizeof(fd), wait->pollfd_address))
		return;
	struct polled_descriptor polled = {wait->since_ns, fd};
	if (bpf_map_update_elem(peers->polled_fd, &tid, &polled, BPF_NOEXIST) == 0)
		VEC_PUSH(&peers->polling_tids, tid);
	else
		bpf_map_update_elem(peers->polled_fd, &tid, &polled, BPF_EXIST);
}

void peers_open_window(struct peers *peers)
{
	VEC_FOREACH(tid, &peers->polling_tids)
		bpf_map_delete_elem(peers->polled_fd, tid);
	VEC_FREE(&peers->polling_tids);
	map_clear(&peers->named);
}

void peers_forget(struct peers *peers)
{
	peers_open_window(peers);
	map_clear(&peers->by_wait);
}
