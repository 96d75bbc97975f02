// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The kernel's types on the way from a file descriptor to a TCP socket. See vmlinux/kernel.h.
#pragma once

#include "vmlinux/kernel.h"

#define IPPROTO_TCP 6
#define SOCK_STREAM 1
#define MSG_PEEK 2
#define S_IFMT 0170000
#define S_IFSOCK 0140000

#define TCP_ESTABLISHED 1
#define TCP_FIN_WAIT1 4
#define TCP_CLOSE 7
#define TCP_CLOSE_WAIT 8
#define TCP_LAST_ACK 9

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct sock_common {
	__u16 skc_num;
	__u32 skc_portpair;
	unsigned char skc_state;
};

struct sock {
	struct sock_common __sk_common;
	__u16 sk_type, sk_protocol;
	__u32 sk_max_ack_backlog;
};

struct inet_connection_sock {
	struct {
		__u32 lrcvtime;
	} icsk_ack;
};

struct socket {
	struct sock *sk;
};

struct inode {
	unsigned short i_mode;
};

struct file {
	struct inode *f_inode;
	void *private_data;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

#pragma clang attribute pop
