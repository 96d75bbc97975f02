#include "runtime/hotspot/attach.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "runtime/hotspot/attach_socket.h"
#include "runtime/hotspot/detect.h"
#include "runtime/hotspot/identity.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>

#define MAX_COMMAND_BYTES 1024 // HotSpot's limit for one argument
#define MAX_REPLY_BYTES (256 << 20)
#define START_POLL_US 20000
// Earlier JDKs print a thread dump when asked for their socket a second time.
#define FIRST_JDK_TO_REOPEN_SOCKET 14

static struct error *still_starting(void)
{
	struct error *err = error_create("it is still starting");
	err->errnum = EAGAIN;
	return error_hint(err, "try again in a moment");
}

static struct error *check_signal_is_safe(const struct process_status *jvm)
{
	struct jvm_identity identity;
	struct error *err = jvm_identity_read(jvm->pid, &identity);
	if (err)
		return err;
	if (identity.attach_disabled)
		return error_hint(error_create("it runs with -XX:+DisableAttachMechanism"),
				  "restart it without that flag, or record with `sudo smolder -e "
				  "cpu`, which does not attach");
	// Read the status again, because the JVM may have installed its handler since the last
	// look.
	struct process_status now;
	if (!identity.started || error_discard(process_read(jvm->pid, &now)))
		return still_starting();
	if (identity.reduced_signals || !(now.caught_signals & 1 << (SIGQUIT - 1)))
		return error_hint(error_create("it does not handle SIGQUIT (-Xrs), and its socket "
					       "/tmp/.java_pid%d is gone",
					       jvm->inner_pid),
				  "restart it, and keep /tmp cleaners away from that file");
	if (identity.feature < FIRST_JDK_TO_REOPEN_SOCKET &&
	    process_has_thread(jvm->pid, "Attach Listener"))
		return error_hint(
			error_create("its socket /tmp/.java_pid%d was deleted, and JDK %d may "
				     "not open another",
				     jvm->inner_pid, identity.feature),
			"restart it, and keep /tmp cleaners away from that file");
	return NULL;
}

static struct error *check(pid_t pid, struct process_status *jvm, bool *needs_signal)
{
	struct error *err = process_read(pid, jvm);
	if (!err && jvm->leader != pid)
		err = process_read(jvm->leader, jvm);
	CLEANUP(process_maps_clear) struct process_maps maps = {0};
	err = err ?: process_read_maps(jvm->pid, &maps);
	if (err)
		return err;
	if (jvm->state == 'T' || jvm->state == 't')
		return error_hint(error_create("it is stopped"), "`kill -CONT %d` resumes it", pid);
	if (!process_maps_find(&maps, LIBJVM_PATTERN)) {
		if (text_equals(jvm->comm, "java") && jvm->state != 'Z')
			return still_starting();
		return error_hint(error_create("it is not a JVM, but '%s'", jvm->comm),
				  "`smolder ps` lists the JVMs");
	}
	*needs_signal = !attach_socket_exists(jvm);
	return *needs_signal ? check_signal_is_safe(jvm) : NULL;
}

struct error *attach_check(pid_t pid)
{
	struct process_status jvm;
	bool needs_signal;
	struct error *err = check(pid, &jvm, &needs_signal);
	return err ? error_wrap(err, "cannot attach to %d", pid) : NULL;
}

static struct error *connect_safely(pid_t pid, uint64_t deadline_ns, int *ret_fd)
{
	for (;; usleep(START_POLL_US)) {
		struct process_status jvm;
		bool needs_signal = false;
		struct error *err = check(pid, &jvm, &needs_signal);
		if (!err)
			return attach_socket_connect(&jvm, needs_signal, deadline_ns, ret_fd);
		if (err->errnum != EAGAIN || clock_monotonic_ns() > deadline_ns)
			return err;
		error_destroy(err);
	}
}

static struct error *send_request(int fd, const char *command)
{
	// The protocol's version, the operation, and its three arguments.
	char request[MAX_COMMAND_BYTES + 16];
	if (strlen(command) > MAX_COMMAND_BYTES)
		return error_create("the command is longer than %d bytes", MAX_COMMAND_BYTES);
	int size = sprintf(request, "1%cjcmd%c%s%c%c", 0, 0, command, 0, 0) + 1;
	return send(fd, request, size, MSG_NOSIGNAL) == size ? NULL
							     : error_errno(errno, "cannot send");
}

static struct error *receive_reply(int fd, uint64_t deadline_ns, struct byte_vec *reply)
{
	while (reply->count <= MAX_REPLY_BYTES) {
		VEC_RESERVE(reply, 4096);
		ssize_t got = read(fd, reply->items + reply->count, reply->capacity - reply->count);
		if (got == 0) {
			VEC_PUSH(reply, 0);
			return NULL;
		}
		if (got < 0 && errno != EAGAIN && errno != EINTR)
			return error_errno(errno, "cannot read the reply");
		reply->count += MAX(got, 0);
		uint64_t now_ns = clock_monotonic_ns();
		if (now_ns > deadline_ns)
			return error_hint(error_errno(ETIMEDOUT, "no reply"),
					  "`smolder threads` works on a hung JVM");
		poll(&(struct pollfd){fd, POLLIN}, 1,
		     (int)MIN((deadline_ns - now_ns) / NS_PER_MS + 1, 1000));
	}
	return error_errno(EFBIG, "cannot read the reply");
}

// A reply is a status line and the output.
static struct error *parse_reply(const char *reply, char **ret_output)
{
	const char *newline = strchr(reply, '\n');
	if (!newline)
		return error_create("it closed the connection");
	const char *output = newline + 1;
	if (!text_starts_with(reply, "0\n"))
		return error_create("it answered '%.*s'", (int)MIN(strcspn(output, "\n"), 200),
				    output);
	if (ret_output)
		*ret_output = xstrdup(output);
	return NULL;
}

struct error *attach_jcmd(pid_t pid, const char *command, uint64_t timeout_ns, char **ret_reply)
{
	uint64_t deadline_ns = clock_monotonic_ns() + timeout_ns;
	CLEANUP(close) int fd = -1;
	struct error *err = connect_safely(pid, deadline_ns, &fd);
	if (err)
		return error_wrap(err, "cannot attach to %d", pid);

	CLEANUP(vec_free) struct byte_vec reply = {0};
	err = send_request(fd, command) ?: receive_reply(fd, deadline_ns, &reply);
	err = err ?: parse_reply((const char *)reply.items, ret_reply);
	if (err)
		return error_wrap(err, "cannot run %.*s in JVM %d", (int)strcspn(command, " "),
				  command, pid);
	return NULL;
}
