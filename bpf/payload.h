// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Finds the bytes that the current system call has read from a socket or written to one, through
// the registers that the kernel saved when the thread entered it. requests.bpf.c calls it in that
// thread, before the call returns.
#pragma once

#include "bpf/program.h"

enum call_form {
	CALL_OTHER,
	CALL_BUFFER,  // read, write, recvfrom, sendto
	CALL_VECTOR,  // readv, writev
	CALL_MESSAGE, // recvmsg, sendmsg
	CALL_FILE,    // sendfile
};

struct socket_call {
	enum call_form form;
	bool writes;
	__u32 fd, flags;
	__u64 address, count; // the second and third arguments
};

INLINE struct socket_call socket_call_read(struct task_struct *task)
{
#ifdef ARCH_ARM64
	enum {
		READ = 63,
		WRITE,
		READV,
		WRITEV,
		SENDFILE = 71
	};
	enum {
		SENDTO = 206,
		RECVFROM,
		SENDMSG = 211,
		RECVMSG
	};
	const struct syscall_registers *saved = (void *)bpf_task_pt_regs(task);
	__u32 number = saved->user.pstate & PSR_MODE32_BIT ? -1 : saved->syscallno;
	struct socket_call call = {
		.fd = saved->orig_x0, .address = saved->user.regs[1], .count = saved->user.regs[2]};
	__u64 fourth = saved->user.regs[3];
#else
	enum {
		READ,
		WRITE,
		READV = 19,
		WRITEV,
		SENDFILE = 40
	};
	enum {
		SENDTO = 44,
		RECVFROM,
		SENDMSG,
		RECVMSG
	};
	const struct pt_regs *saved = (void *)bpf_task_pt_regs(task);
	__u32 number = *(const __u16 *)&saved->cs == USER_CODE_SEGMENT_64 ? saved->orig_ax : -1;
	struct socket_call call = {.fd = saved->di, .address = saved->si, .count = saved->dx};
	__u64 fourth = saved->r10;
#endif
	if (number == READ || number == WRITE || number == RECVFROM || number == SENDTO)
		call.form = CALL_BUFFER;
	else if (number == READV || number == WRITEV)
		call.form = CALL_VECTOR;
	else if (number == RECVMSG || number == SENDMSG)
		call.form = CALL_MESSAGE;
	else if (number == SENDFILE)
		call.form = CALL_FILE;
	call.writes = number == WRITE || number == WRITEV || number == SENDTO ||
		      number == SENDMSG || number == SENDFILE;
	call.flags = number == RECVFROM ? fourth : number == RECVMSG ? call.count : 0;
	return call;
}

struct user_vector {
	__u64 address, size;
};

// BPF reads only the first two parts of a vector. Tomcat reads HTTP/2 into two parts.
struct payload {
	__u64 size;
	struct user_vector parts[2];
};

INLINE void payload_find(struct payload *payload, __u64 size)
{
	struct socket_call call = socket_call_read(current_task());
	*payload = (struct payload){.size = size};
	struct user_vector vectors = {call.address, call.count};
	// In a struct msghdr, the vectors follow the name and its length.
	if (call.form == CALL_MESSAGE)
		bpf_probe_read_user(&vectors, sizeof(vectors), (const void *)(call.address + 16));
	if (call.form == CALL_BUFFER)
		payload->parts[0] = (struct user_vector){call.address, size};
	else if (call.form == CALL_VECTOR || call.form == CALL_MESSAGE)
		bpf_probe_read_user(payload->parts,
				    vectors.size > 1 ? sizeof(payload->parts) : sizeof(vectors),
				    (const void *)vectors.address);
}

INLINE bool payload_read(const struct payload *payload, __u64 offset, void *to, __u32 size)
{
	const struct user_vector *first = &payload->parts[0], *second = &payload->parts[1];
	__u64 end = offset + size, address = first->address + offset;
	if (end > payload->size)
		return false;
	if (end > first->size) {
		if (offset < first->size || end - first->size > second->size)
			return false;
		address = second->address + offset - first->size;
	}
	return !bpf_probe_read_user(to, size, (const void *)address);
}
