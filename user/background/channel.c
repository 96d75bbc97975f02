#include "background/channel.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/intern.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/un.h>

#define VERSION 0x536d0001
#define SOCKET_FLAGS (SOCK_CLOEXEC | SOCK_NONBLOCK)
#define BACKLOG 64

// A pid means something only in its namespace, and containers can share the sockets' namespace.
static char *name_prefix(void)
{
	struct stat namespace = {0};
	stat("/proc/self/ns/pid", &namespace);
	return xasprintf("smolder/%ju/", (uintmax_t) namespace.st_ino);
}

static socklen_t fill_address(const char *name, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	size_t length = MIN(strlen(name), sizeof(address->sun_path) - 1);
	memcpy(address->sun_path + 1, name, length);
	return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}

// Anyone may take any name, so this name ends in a part that cannot be known beforehand.
struct error *channel_listen(pid_t target, int *ret)
{
	CLEANUP(free) char *prefix = name_prefix();
	CLEANUP(free) char *name = xasprintf("%s%d/%" PRIx64, prefix, target, clock_unix_ns());
	struct sockaddr_un address;
	socklen_t size = fill_address(name, &address);
	CLEANUP(close) int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCKET_FLAGS, 0);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) != 0 || listen(fd, BACKLOG) != 0)
		return error_errno(errno, "cannot listen for `smolder stop`");
	*ret = TAKE_FD(fd);
	return NULL;
}

static struct channel identify(int fd, pid_t target)
{
	struct channel channel = {fd, target};
	socklen_t size = sizeof(channel.peer);
	if (fd >= 0 && getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &channel.peer, &size) != 0)
		close(TAKE_FD(channel.fd));
	return channel;
}

struct channel channel_accept(int listener)
{
	return identify(accept4(listener, NULL, NULL, SOCKET_FLAGS), 0);
}

static void connect_to(const char *name, pid_t target, struct channels *channels)
{
	struct sockaddr_un address;
	socklen_t size = fill_address(name, &address);
	CLEANUP(close) int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCKET_FLAGS, 0);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, size) != 0)
		return;
	struct channel channel = identify(TAKE_FD(fd), target);
	if (channel.fd >= 0)
		VEC_PUSH(channels, channel);
}

void channels_connect(pid_t target, struct channels *channels)
{
	CLEANUP(free) char *prefix = name_prefix();
	CLEANUP(free) char *line = NULL;
	CLEANUP(fclose) FILE *sockets = fopen("/proc/net/unix", "re");
	// A connection is listed under its listener's name too.
	CLEANUP(intern_clear) struct intern seen = {0};
	for (size_t size = 0; sockets && getline(&line, &size, sockets) > 0;) {
		line[strcspn(line, "\n")] = '\0';
		const char *name = strstr(line, " @");
		if (!name || !text_starts_with(name += strlen(" @"), prefix))
			continue;
		pid_t its_target = (pid_t)strtol(name + strlen(prefix), NULL, 10);
		size_t known = intern_count(&seen);
		if ((!target || its_target == target) &&
		    intern_add(&seen, name, strlen(name)) == known)
			connect_to(name, its_target, channels);
	}
}

void channels_close(struct channels *channels)
{
	VEC_FOREACH(channel, channels)
		cleanup_close(&channel->fd);
	VEC_FREE(channels);
}

union one_descriptor {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

void channel_send_report(int fd, const struct channel_report *report, int profile_fd)
{
	struct channel_report sent = *report;
	sent.version = VERSION;
	struct msghdr message = {.msg_iov = &(struct iovec){&sent, sizeof(sent)}, .msg_iovlen = 1};
	union one_descriptor control = {.room = ""};
	if (profile_fd >= 0) {
		control.header.cmsg_len = CMSG_LEN(sizeof(int));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&control.header), &profile_fd, sizeof(int));
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}
	sendmsg(fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

#define TERMINATE(text) ((text)[sizeof(text) - 1] = (text)[sizeof(text) - 2] = '\0')

struct error *channel_receive_report(int fd, struct channel_report *ret, int *ret_profile_fd)
{
	union one_descriptor control = {.room = ""};
	struct msghdr message = {.msg_iov = &(struct iovec){ret, sizeof(*ret)},
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = CMSG_LEN(sizeof(int))};
	ssize_t size = recvmsg(fd, &message, MSG_CMSG_CLOEXEC);
	// A process that refuses us closes without reading the request, and the kernel reports
	// that once, before the answer.
	if (size < 0 && errno == ECONNRESET)
		size = recvmsg(fd, &message, MSG_CMSG_CLOEXEC);
	*ret_profile_fd = -1;
	if (size <= 0)
		return error_errno(size ? errno : ECONNRESET, "the recording did not answer");
	CLEANUP(close) int profile_fd = -1;
	if (message.msg_controllen && control.header.cmsg_type == SCM_RIGHTS)
		memcpy(&profile_fd, CMSG_DATA(&control.header), sizeof(int));
	if (size != sizeof(*ret) || ret->version != VERSION)
		return error_hint(error_create("another version of Smolder started the recording"),
				  "use that version to stop it");
	TERMINATE(ret->title);
	TERMINATE(ret->events);
	TERMINATE(ret->files);
	TERMINATE(ret->problem);
	TERMINATE(ret->view);
	*ret_profile_fd = TAKE_FD(profile_fd);
	return NULL;
}
