// Three processes: the agent, a keeper that stays root and does nothing but start the server
// again, and the server. A packet socket joins the first to the other two.
#include "agent/web_process.h"

#include "base/alloc.h"
#include "base/user.h"
#include "server/api.h"
#include "server/metrics.h"

#include <errno.h>
#include <linux/capability.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define METRICS_PATIENCE_MS 5000
#define MAX_METRICS_BYTES (128 << 10)
#define RESTART_PAUSE_MS 1000

// What the first server says about its start.
struct greeting {
	bool failed, usage;
	char text[1024]; // its URL, or the error
	char hint[512];
};

struct web_process {
	const struct http_options *options;
	const char *folder;
	struct user user;
	int channel;
	pthread_mutex_t channel_mutex; // in the server
	pid_t keeper;
	struct greeting greeting;
};

static bool await(int fd, short events, int timeout_ms)
{
	return poll(&(struct pollfd){fd, events}, 1, timeout_ms) > 0;
}

static struct error *fetch_metrics(void *context, FILE *out)
{
	struct web_process *web = context;
	CLEANUP(free) char *text = xmalloc(MAX_METRICS_BYTES);
	pthread_mutex_lock(&web->channel_mutex);
	while (recv(web->channel, text, 1, MSG_DONTWAIT) > 0)
		continue; // answers that came too late
	bool answered = send(web->channel, "m", 1, MSG_DONTWAIT | MSG_NOSIGNAL) == 1 &&
			await(web->channel, POLLIN, METRICS_PATIENCE_MS);
	ssize_t size = answered ? recv(web->channel, text, MAX_METRICS_BYTES, MSG_DONTWAIT) : 0;
	pthread_mutex_unlock(&web->channel_mutex);
	if (size <= 0)
		return error_errno(ETIMEDOUT, "the recording process does not answer");
	fwrite(text, 1, size, out);
	metrics_write_own_cost(out, "web");
	return NULL;
}

static struct error *give_up_privileges(const struct user *user)
{
	struct error *err = geteuid() == 0 ? user_become(user) : NULL;
	if (err)
		return error_hint(err, "the web UI does not run as root: see --web-user");
	struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
	// Not dumpable: other processes of that user must not reach the store through this one.
	if (syscall(SYS_capset, &header, none) != 0 ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_DUMPABLE, 0) != 0)
		return error_errno(errno, "cannot give up privileges");
	return NULL;
}

static void greet(const struct web_process *web, const struct error *err, const char *url)
{
	struct greeting greeting = {.failed = err, .usage = err && err->usage};
	snprintf(greeting.text, sizeof(greeting.text), "%s", err ? err->message : url);
	snprintf(greeting.hint, sizeof(greeting.hint), "%s", err && err->hint ? err->hint : "");
	send(web->channel, &greeting, sizeof(greeting), MSG_NOSIGNAL);
}

// Nothing is closed at the end: it only reads, and a query must not hold up the agent's exit.
static _Noreturn void serve(struct web_process *web, bool is_first)
{
	prctl(PR_SET_NAME, "smolder-web");
	mallopt(M_ARENA_MAX, 1);
	struct api api = {.write_metrics = fetch_metrics, .context = web};
	struct http_server *server = NULL;
	struct error *err = http_server_create(web->options, &server);
	err = err ?: store_open(&(struct store_options){.location = web->folder}, &api.store);
	err = err ?: give_up_privileges(&web->user);
	if (!err) {
		http_server_add(server, api_routes, &api);
		err = http_server_start(server);
	}
	if (is_first)
		greet(web, err, err ? NULL : http_server_url(server));
	else if (err)
		error_print(err, "warning", stderr);
	else
		fprintf(stderr, "Web UI at %s again\n", http_server_url(server));
	while (!err && !await(web->channel, POLLRDHUP, -1))
		continue;
	_exit(err && !is_first);
}

static _Noreturn void keep(struct web_process *web)
{
	prctl(PR_SET_NAME, "smolder-keeper");
	bool is_wanted = recv(web->channel, &(char){0}, 1, 0) == 1;
	for (bool is_first = true; is_wanted; is_first = false) {
		int status = -1;
		pid_t server = fork();
		if (server == 0)
			serve(web, is_first);
		if (server > 0 && waitpid(server, &status, 0) == server && status == 0)
			break;
		fprintf(stderr, "warning: the web UI's process ended (%s); recording goes on\n",
			WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it failed");
		if (is_first) // in case it had not got that far
			greet(web, error_create("the web UI's process did not start"), NULL);
		is_wanted = !await(web->channel, POLLRDHUP, RESTART_PAUSE_MS);
	}
	_exit(0);
}

struct error *web_process_create(const struct http_options *options, const char *folder,
				 const char *user, struct web_process **ret)
{
	struct web_process web = {options, folder, .channel_mutex = PTHREAD_MUTEX_INITIALIZER};
	struct error *err = user_find(user, &web.user);
	if (!err && web.user.uid == 0)
		err = error_usage("the web UI does not run as root");
	if (err)
		return error_wrap(err, "bad --web-user");
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_errno(errno, "cannot create a socket");
	web.keeper = fork();
	err = web.keeper < 0 ? error_errno(errno, "cannot start a process") : NULL;
	web.channel = ends[web.keeper == 0];
	close(ends[web.keeper != 0]);
	if (web.keeper == 0)
		keep(&web);
	*ret = xmemdup(&web, sizeof(web));
	return err;
}

void web_process_destroy(struct web_process *web)
{
	if (!web)
		return;
	close(web->channel);
	if (web->keeper > 0)
		waitpid(web->keeper, NULL, 0);
	free(web);
}

struct error *web_process_start(struct web_process *web)
{
	struct greeting *greeting = &web->greeting;
	if (send(web->channel, "s", 1, MSG_NOSIGNAL) != 1 ||
	    recv(web->channel, greeting, sizeof(*greeting), 0) != sizeof(*greeting))
		return error_create("the web UI's process did not start");
	if (!greeting->failed)
		return NULL;
	struct error *err = error_create("%s", greeting->text);
	err->usage = greeting->usage;
	return *greeting->hint ? error_hint(err, "%s", greeting->hint) : err;
}

const char *web_process_url(const struct web_process *web)
{
	return web->greeting.text;
}

int web_process_fd(const struct web_process *web)
{
	return web->channel;
}

bool web_process_wants_metrics(struct web_process *web)
{
	return recv(web->channel, &(char){0}, 1, MSG_DONTWAIT) > 0;
}

void web_process_send_metrics(struct web_process *web, const char *text, size_t size)
{
	send(web->channel, text, size, MSG_DONTWAIT | MSG_NOSIGNAL);
}
