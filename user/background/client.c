#include "background/client.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/user.h"
#include "format/pprof.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>

// A recording can be busy with a large file. Another user's socket may never answer at all.
#define PATIENCE_MS 300000
#define PATIENCE_WITH_OTHERS_MS 10000
#define MAX_PROFILE_BYTES (2ULL << 30)

bool background_is_own_user(uid_t uid)
{
	struct user caller;
	return uid == geteuid() || (user_behind_sudo(&caller) && uid == caller.uid);
}

void background_client_clear(struct background_client *client)
{
	cleanup_close(&client->channel.fd);
	profile_destroy(client->profile);
	*client = BACKGROUND_CLIENT_INIT;
}

// Ranks a recording by how likely it is that the user means it. The rank 0 means that it must not
// be trusted.
static int closeness(const struct channel *channel)
{
	uid_t uid = channel->peer.uid;
	return uid == geteuid() ? 3 : background_is_own_user(uid) ? 2 : uid == 0 || geteuid() == 0;
}

static struct error *explain_forbidden(const struct channel *channel)
{
	struct error *err =
		error_hint(error_create("the recording of process %d belongs to another user",
					channel->target),
			   "only that user and root can reach it; run this with sudo");
	err->errnum = EACCES;
	return err;
}

static bool send_and_await(const struct channel *channel, uint8_t request)
{
	bool may_be_slow = request != REQUEST_STATUS || channel->peer.uid == 0 ||
			   background_is_own_user(channel->peer.uid);
	send(channel->fd, &request, 1, MSG_NOSIGNAL);
	return poll(&(struct pollfd){channel->fd, POLLIN}, 1,
		    may_be_slow ? PATIENCE_MS : PATIENCE_WITH_OTHERS_MS) > 0;
}

static struct error *ask(struct background_client *client, enum channel_request request,
			 int *ret_profile_fd)
{
	const struct channel *channel = &client->channel;
	if (!closeness(channel))
		return explain_forbidden(channel);
	if (!send_and_await(channel, request))
		return error_hint(error_create("the recording of process %d does not answer",
					       channel->target),
				  "`kill %d` ends it", channel->peer.pid);
	struct error *err = channel_receive_report(channel->fd, &client->report, ret_profile_fd);
	if (!err && client->report.flags & REPORT_FORBIDDEN)
		return explain_forbidden(channel);
	return err;
}

static struct error *ask_status(struct background_client *client, struct channel *channel)
{
	client->channel = *channel;
	channel->fd = -1;
	CLEANUP(close) int unwanted = -1;
	return ask(client, REQUEST_STATUS, &unwanted);
}

struct error *background_find(pid_t target, struct background_client *client)
{
	CLEANUP(channels_close) struct channels channels = {0};
	channels_connect(target, &channels);
	struct channel *best = NULL;
	VEC_FOREACH(channel, &channels)
		if (!best || closeness(channel) > closeness(best))
			best = channel;
	if (best)
		return ask_status(client, best);
	return error_hint(error_create("there is no background recording of process %d", target),
			  "`smolder start %d` starts one, and `smolder status` lists them", target);
}

// A recording that ends during the request counts as absent.
static struct error *unless_ended(struct error *err)
{
	if (!err || err->errnum != ECONNRESET)
		return err;
	error_destroy(err);
	return NULL;
}

struct error *background_find_earlier(pid_t target, bool wants_profile,
				      struct background_client *client)
{
	CLEANUP(channels_close) struct channels channels = {0};
	channels_connect(target, &channels);
	VEC_FOREACH(channel, &channels) {
		if (channel->peer.uid != geteuid())
			continue;
		struct error *err = ask_status(client, channel);
		if (err)
			return unless_ended(err);
		if (client->report.flags & REPORT_RUNNING)
			return error_hint(
				error_create("process %d is being recorded already", target),
				"`smolder stop %d` ends that recording", target);
		if (!wants_profile || client->report.flags & REPORT_TARGET_GONE)
			return NULL;
		return background_fetch(client, REQUEST_DUMP, RESOLUTION_EXACT);
	}
	return NULL;
}

struct error *background_list(pid_t target,
			      void (*visit)(void *context, const struct background_client *client),
			      void *context)
{
	CLEANUP(channels_close) struct channels channels = {0};
	channels_connect(target, &channels);
	struct error *last = NULL;
	VEC_FOREACH(channel, &channels) {
		CLEANUP(background_client_clear)
		struct background_client client = BACKGROUND_CLIENT_INIT;
		struct error *err = ask_status(&client, channel);
		if (!err) {
			visit(context, &client);
		} else if (err->errnum == ECONNRESET || (err->errnum == EACCES && !target)) {
			error_destroy(err);
		} else {
			error_destroy(last);
			last = err;
		}
	}
	return last;
}

struct error *background_fetch(struct background_client *client, enum channel_request request,
			       uint64_t resolution_ns)
{
	const struct channel_report *report = &client->report;
	CLEANUP(close) int fd = -1;
	struct error *err = ask(client, request, &fd);
	if (err)
		return err;
	if (fd < 0 && report->flags & REPORT_RUNNING && report->flags & REPORT_ONLY_AT_END)
		return error_hint(
			error_create("with %s, the recording has a profile only at its end",
				     report->events),
			"`smolder stop %d` ends the recording and gives the profile",
			client->channel.target);
	// Only a file in memory has seals. Reading anything else could take for ever.
	if (fd < 0 || fcntl(fd, F_GET_SEALS) < 0)
		return error_create("%s", *report->problem ? report->problem
							   : "the recording has no profile");
	CLEANUP(free) char *bytes = NULL;
	size_t size = 0;
	client->profile = profile_create(resolution_ns && report->resolution_ns
						 ? MAX(resolution_ns, report->resolution_ns)
						 : RESOLUTION_NONE);
	return file_read_fd(fd, MAX_PROFILE_BYTES, &bytes, &size)
		       ?: pprof_decode(bytes, size, MAX_PROFILE_BYTES, client->profile);
}

struct error *background_apply_view(char *options, struct view *view)
{
	struct error *err = NULL;
	for (char *next = options; !err && *next;) {
		char *value = next;
		next += strlen(next) + 1;
		const char *name = strsep(&value, "=");
		err = view_set(view, name, value);
	}
	return err;
}

void background_release(struct background_client *client, enum channel_request request)
{
	send_and_await(&client->channel, request);
}
