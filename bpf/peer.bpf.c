// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Follows a file descriptor to the address of its socket's other end, or to its file's path. It
// defines the functions of bpf/peer.h.

#include "bpf/peer.h"

#include "bpf/descriptor.h"

#include <bpf/bpf_endian.h>

#define MAX_PATH_STEPS 48 // folders and mounts
#define NO_PEER (-1)

// These return how many bytes of `peer->bytes` they have used, or NO_PEER.

INLINE long describe_unix_socket(struct peer_message *peer, struct sock *sock)
{
	if (!bpf_core_type_exists(struct unix_sock))
		return NO_PEER;
	// An accepted socket has the address of the listening socket, and a client's socket has no
	// address.
	struct unix_sock *own = (void *)sock, *other = (void *)BPF_CORE_READ(own, peer);
	struct unix_address *address = BPF_CORE_READ(other, addr) ?: BPF_CORE_READ(own, addr);
	const __u64 family_bytes = sizeof(short);
	__u64 size = BPF_CORE_READ(address, len) - family_bytes;
	barrier_var(size);
	if (!other || size > PEER_PATH_BYTES)
		return NO_PEER;
	peer->kind = PEER_UNIX;
	const void *name = (void *)address + bpf_core_field_offset(struct unix_address, name);
	return bpf_probe_read_kernel(peer->bytes, size, name + family_bytes) ? NO_PEER : (long)size;
}

INLINE long describe_socket(struct peer_message *peer, struct sock *sock)
{
	struct sock_common *common = (void *)sock;
	__u16 family = BPF_CORE_READ(common, skc_family);
	if (family == AF_UNIX)
		return describe_unix_socket(peer, sock);
	peer->port = bpf_ntohs(BPF_CORE_READ(common, skc_dport));
	if (!peer->port || (family != AF_INET && family != AF_INET6))
		return NO_PEER;
	// An accepted socket inherits the backlog of the listening socket.
	if (BPF_CORE_READ(sock, sk_max_ack_backlog)) {
		peer->kind = PEER_CLIENT;
		peer->port = BPF_CORE_READ(common, skc_num);
		return 0;
	}
	if (family == AF_INET6 && bpf_core_field_exists(common->skc_v6_daddr)) {
		peer->kind = PEER_IPV6;
		return bpf_core_read(peer->bytes, 16, &common->skc_v6_daddr) ? NO_PEER : 16;
	}
	peer->kind = PEER_IPV4;
	return bpf_core_read(peer->bytes, 4, &common->skc_daddr) ? NO_PEER : 4;
}

INLINE struct mount *mount_around(const struct vfsmount *inner)
{
	return (void *)inner - bpf_core_field_offset(struct mount, mnt);
}

// Goes up by one folder or one mount. Its state is in the scratch space, because the verifier does
// not follow what a callback does to the stack.
static long climb(__u32 step, const __u32 *slot)
{
	(void)step;
	struct scratch *scratch = bpf_map_lookup_elem(&scratches, slot);
	if (!scratch)
		return 1;
	struct path_walk *walk = &scratch->path_walk;
	struct dentry *dentry = (void *)walk->dentry, *parent = BPF_CORE_READ(dentry, d_parent);
	struct mount *mount = (void *)walk->mount, *outer = BPF_CORE_READ(mount, mnt_parent);
	bool tops_mount = dentry == BPF_CORE_READ(mount, mnt.mnt_root);
	if ((walk->dentry == walk->root_dentry && walk->mount == walk->root_mount) ||
	    (tops_mount && outer == mount)) {
		scratch->peer.kind = PEER_FILE;
		return 1;
	}
	if (tops_mount) {
		walk->dentry = (__u64)BPF_CORE_READ(mount, mnt_mountpoint);
		walk->mount = (__u64)outer;
		return 0;
	}
	__u64 used = walk->used;
	if (used >= PEER_PATH_BYTES)
		return 1;
	long size = bpf_probe_read_kernel_str(scratch->peer.bytes + used, PEER_PATH_BYTES,
					      BPF_CORE_READ(dentry, d_name.name));
	if (size <= 0)
		return 1;
	walk->used += size;
	walk->dentry = (__u64)parent;
	// A file that is in no folder, such as one from memfd_create, is its own parent.
	return parent == dentry;
}

#ifdef COMPAT
__noinline int peer_climb(__u32 slot)
{
	return (int)climb(0, &(__u32){slot});
}
#endif

// The path is the one that the process would use, from its own root.
INLINE long describe_file(struct scratch *scratch, struct file *file, struct fs_struct *fs)
{
	struct path_walk *walk = &scratch->path_walk;
	walk->dentry = (__u64)BPF_CORE_READ(file, f_path.dentry);
	walk->mount = (__u64)mount_around(BPF_CORE_READ(file, f_path.mnt));
	walk->root_dentry = (__u64)BPF_CORE_READ(fs, root.dentry);
	walk->root_mount = (__u64)mount_around(BPF_CORE_READ(fs, root.mnt));
	walk->used = 0;
	scratch->peer.kind = PEER_DEEP_FILE;
	__u32 slot = scratch->slot;
#ifdef COMPAT
	for (int step = 0; step < MAX_PATH_STEPS && !peer_climb(slot); step++)
		;
#else
	bpf_loop(MAX_PATH_STEPS, climb, &slot, 0);
#endif
	return (long)walk->used;
}

__noinline int peer_send(__u32 slot, __u64 files, __u64 fs, __u32 fd)
{
	struct scratch *scratch = bpf_map_lookup_elem(&scratches, &slot);
	if (!scratch)
		return 0;
	struct file *file = descriptor_file((void *)files, fd);
	__u32 type = file_type(file);
	__u64 size = NO_PEER;
	if (type == S_IFSOCK)
		size = describe_socket(&scratch->peer, file_socket(file));
	else if (type == S_IFREG || type == S_IFDIR || type == S_IFBLK)
		size = describe_file(scratch, file, (void *)fs);
	barrier_var(size);
	if (size > sizeof(scratch->peer.bytes))
		return 0;
	scratch->peer.header.type = MESSAGE_PEER;
	message_send(&scratch->peer, __builtin_offsetof(struct peer_message, bytes) + size, false);
	return 0;
}

// HotSpot's timed waits use a futex with a deadline.
INLINE bool has_passed(__u64 deadline_address, __u64 now_ns)
{
	__u64 time[2];
	return !bpf_probe_read_user(time, sizeof(time), (const void *)deadline_address) &&
	       time[0] * 1000000000 + time[1] <= now_ns;
}

__noinline int peer_describe_sample(__u32 slot)
{
	struct scratch *scratch = bpf_map_lookup_elem(&scratches, &slot);
	if (!scratch || scratch->sample.woken_ns == scratch->sample.since_ns)
		return 0;
	struct sample_message *sample = &scratch->sample;
	struct task_struct *task = current_task();
	struct blocking_call call = blocking_call_read(task);
	if (call.deadline_address)
		sample->timed_out = has_passed(call.deadline_address, sample->woken_ns);
	__u32 fd = call.fd;
	if (call.pollfd_address &&
	    bpf_probe_read_user(&fd, sizeof(fd), (const void *)call.pollfd_address))
		return 0;
	if (fd == NO_DESCRIPTOR)
		return 0;
	scratch->peer.header = sample->header;
	scratch->peer.since_ns = sample->since_ns;
	scratch->peer.tid = sample->thread.tid;
	peer_send_of_task(scratch, task, fd);
	return 0;
}
