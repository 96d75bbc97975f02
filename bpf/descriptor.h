// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Finds the kernel's objects behind a task's file descriptor. Any program may call it. Each read of
// a pointer that is 0 gives 0, so the calls can be chained without checks.
#pragma once

#include "bpf/program.h"
#include "vmlinux/socket.h"

INLINE struct file *descriptor_file(struct files_struct *files, __u32 fd)
{
	struct fdtable *table = BPF_CORE_READ(files, fdt);
	struct file *file = 0;
	if (fd < BPF_CORE_READ(table, max_fds))
		bpf_probe_read_kernel(&file, sizeof(void *), BPF_CORE_READ(table, fd) + fd);
	return file;
}

// Returns S_IFSOCK, S_IFREG and so on.
INLINE __u32 file_type(struct file *file)
{
	return BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT;
}

// The file's type must be S_IFSOCK.
INLINE struct sock *file_socket(struct file *file)
{
	struct socket *socket = BPF_CORE_READ(file, private_data);
	return BPF_CORE_READ(socket, sk);
}
