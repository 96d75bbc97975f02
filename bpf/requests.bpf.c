// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Finds the requests that timed threads read from accepted TCP sockets, and reports the start of
// each and every write of its reply. Which write was the last shows only later, so the loader puts
// the requests together (user/capture/requests/).

#include "bpf/abi/requests.h"
#include "bpf/connections.h"
#include "bpf/context.h"
#include "bpf/descriptor.h"
#include "bpf/scheduler.h"
#include "bpf/virtual_thread.h"
#include "vmlinux/socket.h"

#define EAGAIN 11

INLINE void stop_watching(struct connection *connection)
{
	if (connection->watched_pid)
		virtual_thread_unwatch(connection->watched_pid, connection->virtual_thread);
	connection->watched_pid = 0;
}

// Returns the lengths of the timelines of a thread that is on a CPU.
INLINE struct thread_times times_of(const struct thread *thread, __u64 now_ns)
{
	return (struct thread_times){
		.running_ns = thread->running_ns + recorded_ns(thread->since_ns, now_ns),
		.blocked_ns = thread->points_ns[0] - thread->to_point_ns[0] + thread->idle_ns +
			      thread->sampled_ns[TIMELINE_LONG_BLOCKED],
		.runnable_ns = thread->points_ns[1] - thread->to_point_ns[1] +
			       thread->sampled_ns[TIMELINE_LONG_RUNNABLE],
	};
}

// Reads the clock and the timelines of the current thread, with no switch in between.
INLINE void step_fill(struct request_step *step, const struct connection *connection,
		      const struct thread *thread)
{
	for (int tries = 0; tries < 2; tries++) {
		__u64 since_ns = thread->since_ns;
		COMPILER_BARRIER();
		step->header.time_ns = bpf_ktime_get_ns();
		step->times = times_of(thread, step->header.time_ns);
		COMPILER_BARRIER();
		if (since_ns == thread->since_ns)
			break;
	}
	step->tid = thread->tid;
	step->protocol = connection->conversation.protocol;
	step->threads_request = thread->request;
}

// Gives the connection and the thread their next request.
INLINE void begin_request(struct connection *connection, struct request_start *start,
			  struct thread *thread, __u32 hash)
{
	step_fill(&start->step, connection, thread);
	__u64 now_ns = start->step.header.time_ns;
	start->previous = (struct request_end){.request = connection->request,
					       .lacks_reply = connection->lacks_reply};
	connection->lacks_reply = false;
	// Under TLS, a session ticket can go out between the first request and its reply.
	connection->context_tries = connection->conversation.protocol == PROTOCOL_TLS ? 3 : 1;
	// The id is as good as random, and never 0.
	connection->request = start->step.request =
		((connection->key * 0x9e3779b97f4a7c15ULL + now_ns) * 0xbf58476d1ce4e5b9ULL) | 1;
	start->step.virtual_thread = connection->virtual_thread;
	__u64 slot = (hash + start->port + thread->pid) * 0x9e3779b1U >> 16;
	barrier_var(slot);
	start->slot = slot %= SLOW_REQUEST_SLOTS;
	// A carrier thread serves no request: it goes on with other virtual threads when this one
	// parks.
	if (connection->virtual_thread)
		return;
	thread->request = connection->request;
	thread->request_slow_ns = now_ns + control.slow_request_us[slot] * 1000ULL;
}

// Without a line, the request is a pipelined one whose reply has just begun. The message is built
// in the ring buffer, because the BPF stack on Linux 6.1 has no room for it.
__noinline int requests_start(struct connection *connection, const struct request_line *line,
			      __u32 received)
{
	struct task_struct *task = current_task();
	struct thread *thread = timed_thread_of(task);
	if (!connection || !thread)
		return 0;
	__u64 wake = message_wake_flag(sizeof(struct request_start), false);
	bool counts = is_recording(bpf_ktime_get_ns());
	struct request_start *start =
		counts ? bpf_ringbuf_reserve(&messages, sizeof(*start), 0) : 0;
	if (!start) {
		__sync_fetch_and_add(&control.requests_lost, counts);
		connection->request = thread->request = thread->request_slow_ns = 0;
		return 0;
	}
	start->port = connection->port;
	start->queued_ticks = (__u32)bpf_jiffies64() - received;
	start->is_pipelined = !line;
	start->line.length = 0;
	__u64 size = line ? __builtin_offsetof(struct request_line, text) + line->length : 0;
	barrier_var(size);
	if (size <= sizeof(*line))
		bpf_probe_read_kernel(&start->line, size, line);
	begin_request(connection, start, thread, line ? line->hash : 0);
	header_fill(&start->step.header, MESSAGE_REQUEST_START, thread, task,
		    line ? start->step.header.time_ns : connection->turn_ns);
	identity_fill(&start->thread, thread, task);
	bpf_ringbuf_submit(start, wake);
	return 0;
}

// Returns when the socket's last bytes arrived, in ticks of the kernel's clock.
INLINE __u32 received_ticks(const struct sock *sock)
{
	return BPF_CORE_READ((const struct inet_connection_sock *)sock, icsk_ack.lrcvtime);
}

static __noinline void look_for_request(struct connection *connection, const struct sock *sock,
					__u64 size, const struct thread *thread)
{
	struct conversation *conversation = &connection->conversation;
	struct payload payload;
	payload_find(&payload, size);
	struct request_line line = {0};
	__u32 found = 0;
	if (!has_frames(conversation))
		found = recognise_protocol(conversation, &payload, &line);
	if (has_frames(conversation))
		found = count_request_frames(conversation, &payload);
	// Only in HTTP/2 can requests begin while an earlier request has no reply.
	bool starts = found && !conversation->awaits_reply;
	if (found > starts && is_recording(bpf_ktime_get_ns()))
		__sync_fetch_and_add(&control.requests_overlapping, found - starts);
	if (starts) {
		connection->virtual_thread = thread->is_no_carrier ? 0 : virtual_thread_watch();
		connection->watched_pid = connection->virtual_thread ? thread->pid : 0;
		requests_start(connection, &line, received_ticks(sock));
	} else if (!connection->was_read) {
		connection->turn_ns = bpf_ktime_get_ns();
	}
	conversation->awaits_reply |= starts;
	connection->was_read = true;
}

INLINE struct connection *open_connection(const struct sock *sock, __u64 key)
{
	// After a shutdown, a server only reads in order to discard.
	__u8 state = BPF_CORE_READ(sock, __sk_common.skc_state);
	if (state != TCP_ESTABLISHED && state != TCP_CLOSE_WAIT)
		return 0;
	connection_add(key, BPF_CORE_READ(sock, __sk_common.skc_num));
	return connection_of(key);
}

INLINE void after_read(struct thread *thread, const struct sock *sock, __u64 key, long result)
{
	if (result <= 0 && !thread->request)
		return;
	struct connection *connection = connection_of(key);
	if (result <= 0) {
		// A thread that looks for the next request has finished the previous request.
		if (connection && !connection->conversation.awaits_reply &&
		    thread->request == connection->request)
			thread->request = thread->request_slow_ns = 0;
		return;
	}
	connection = connection ?: open_connection(sock, key);
	if (connection &&
	    (!connection->conversation.awaits_reply || has_frames(&connection->conversation)))
		look_for_request(connection, sock, result, thread);
}

static __noinline enum reply_part classify_write(struct connection *connection, __u64 size)
{
	struct payload payload;
	payload_find(&payload, size);
	return conversation_write(&connection->conversation, &payload);
}

static __noinline void send_reply(struct connection *connection, struct thread *thread)
{
	struct request_step step = {.header.type = MESSAGE_REPLY, .request = connection->request};
	step_fill(&step, connection, thread);
	connection->turn_ns = step.header.time_ns;
	connection->was_read = false;
	stop_watching(connection);
	if (!step.request || !is_recording(step.header.time_ns))
		return;
	if (connection->virtual_thread)
		step.virtual_thread = virtual_thread_id();
	connection->lacks_reply = !message_send(&step, sizeof(step), false);
	// The thread's next wait may be for a new request, and such a wait needs no walk of its
	// own.
	if (thread->request == step.request)
		thread->request_slow_ns = 0;
}

// Only a request whose line cannot be read needs the route.
INLINE void send_context(struct connection *connection)
{
	__u32 parts = connection->conversation.protocol == PROTOCOL_HTTP1 ? 0 : CONTEXT_WANTS_ROUTE;
	if (connection->virtual_thread)
		parts |= CONTEXT_OF_MOUNTED;
	connection->context_tries--;
	if (context_send_for_request(connection->request, parts))
		connection->context_tries = 0;
}

// Under TLS, a session ticket looks like the reply, so the thread can seem to have finished the
// request before it writes the real reply. The loader ignores the context of any other thread.
INLINE bool may_have_context(const struct connection *connection, const struct thread *thread)
{
	return connection->virtual_thread || thread->request == connection->request ||
	       (!thread->request && connection->request &&
		connection->conversation.protocol == PROTOCOL_TLS);
}

INLINE void after_write(struct thread *thread, const struct sock *sock, __u64 key, long result)
{
	struct connection *connection = connection_of(key);
	if (!connection)
		return;
	// The client reads slowly, so the thread's next wait is for the client.
	if (result == -EAGAIN && thread->request == connection->request)
		thread->request_slow_ns = bpf_ktime_get_ns();
	enum reply_part part = result > 0 ? classify_write(connection, result) : REPLY_NONE;
	if (part == REPLY_TO_NEXT && connection->request)
		requests_start(connection, 0, received_ticks(sock));
	if (part == REPLY_NONE)
		return;
	send_reply(connection, thread);
	if (connection->context_tries && control.has_contexts &&
	    may_have_context(connection, thread))
		send_context(connection);
}

// Returns NULL unless the current thread is timed. Its timelines are then up to date.
INLINE struct thread *serving_thread(void)
{
	struct thread *thread = timed_thread_of(current_task());
	if (thread && thread->phase != PHASE_RUNNING)
		scheduler_end_missed_wait(bpf_ktime_get_ns());
	return thread;
}

// An accepted socket inherits the length of its listener's queue. An outgoing socket has no such
// length.
#define IS_ACCEPTED_TCP(read, sock) \
	(read(sock, sk_max_ack_backlog) && read(sock, sk_protocol) == IPPROTO_TCP && \
	 read(sock, sk_type) == SOCK_STREAM)
#define READ_DIRECTLY(pointer, member) ((pointer)->member)

// Linux 6.3 and later have these two tracepoints.
SEC("tp_btf/sock_recv_length")
int BPF_PROG(on_socket_read, struct sock *sock, int result, int flags)
{
	struct thread *thread =
		IS_ACCEPTED_TCP(READ_DIRECTLY, sock) && !(flags & MSG_PEEK) ? serving_thread() : 0;
	if (thread)
		after_read(thread, sock, CONNECTION_KEY(READ_DIRECTLY, sock), result);
	return 0;
}

SEC("tp_btf/sock_send_length")
int BPF_PROG(on_socket_write, struct sock *sock, int result)
{
	struct thread *thread = IS_ACCEPTED_TCP(READ_DIRECTLY, sock) ? serving_thread() : 0;
	if (thread)
		after_write(thread, sock, CONNECTION_KEY(READ_DIRECTLY, sock), result);
	return 0;
}

INLINE struct sock *socket_behind(struct task_struct *task, __u32 fd)
{
	struct file *file = descriptor_file(BPF_CORE_READ(task, files), fd);
	return file_type(file) == S_IFSOCK ? file_socket(file) : 0;
}

// Older kernels get this program instead, which runs after every system call of the machine.
SEC("tp_btf/sys_exit")
int BPF_PROG(on_system_call_exit, void *registers, long result)
{
	(void)registers;
	struct task_struct *task = current_task();
	if (!*may_be_timed(task))
		return 0;
	struct socket_call call = socket_call_read(task);
	struct thread *thread =
		call.form != CALL_OTHER && !(call.flags & MSG_PEEK) ? serving_thread() : 0;
	struct sock *sock = thread ? socket_behind(task, call.fd) : 0;
	if (!sock || !IS_ACCEPTED_TCP(BPF_CORE_READ, sock))
		return 0;
	__u64 key = CONNECTION_KEY(BPF_CORE_READ, sock);
	if (call.writes)
		after_write(thread, sock, key, result);
	else
		after_read(thread, sock, key, result);
	return 0;
}

// The server has closed the socket, or the client has reset it. That can come in an interrupt.
SEC("tp_btf/inet_sock_set_state")
int BPF_PROG(on_socket_state, const struct sock *sock, int old_state, int state)
{
	if ((old_state != TCP_ESTABLISHED && old_state != TCP_CLOSE_WAIT) ||
	    state == TCP_CLOSE_WAIT || !sock->sk_max_ack_backlog)
		return 0;
	__u64 key = CONNECTION_KEY(READ_DIRECTLY, sock);
	struct connection *connection = connection_of(key);
	if (!connection)
		return 0;
	struct request_end end = {
		.header = {.type = MESSAGE_REQUEST_END, .time_ns = bpf_ktime_get_ns()},
		.request = connection->request,
		.lacks_reply = connection->lacks_reply,
	};
	stop_watching(connection);
	connection_remove(key);
	if (end.request && is_recording(end.header.time_ns))
		message_send(&end, sizeof(end), false);
	return 0;
}
