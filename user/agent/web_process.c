// There are three processes: the agent, the server, and a keeper that stays root and only restarts
// the server. A packet socket connects the agent to the other two.
#include "agent/web_process.h"

#include "agent/read_only.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "base/user.h"
#include "server/api.h"
#include "server/metrics.h"

#include <errno.h>
#include <linux/capability.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define METRICS_TIMEOUT_MS 5000
#define MAX_METRICS_BYTES (128 << 10)
#define RESTART_PAUSE_MS 1000
#define MAX_SILENCE_NS (2 * WEB_HEARTBEAT_NS)
// The memory that the server needs beside its queries, mostly for the stacks of its connections.
#define OWN_MEMORY (128 << 20)
// A server exits with this status so that the keeper starts a new server, which opens the store's
// new file.
#define EXIT_REOPEN 3

// The agent writes this in a shared page, so that /healthz never waits for the agent.
struct heartbeat {
	_Atomic uint64_t time_ns; // monotonic
	atomic_bool store_is_failing;
};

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
	int reopen_fd; // an eventfd
	struct heartbeat *heartbeat;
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
			await(web->channel, POLLIN, METRICS_TIMEOUT_MS);
	ssize_t size = answered ? recv(web->channel, text, MAX_METRICS_BYTES, MSG_DONTWAIT) : 0;
	pthread_mutex_unlock(&web->channel_mutex);
	if (size <= 0)
		return error_errno(ETIMEDOUT, "the recording process does not answer");
	fwrite(text, 1, size, out);
	metrics_write_own_cost(out, "web");
	return NULL;
}

static struct error *check_health(void *context)
{
	const struct heartbeat *heartbeat = ((struct web_process *)context)->heartbeat;
	uint64_t last_ns = heartbeat->time_ns;
	if (clock_monotonic_ns() - last_ns > MAX_SILENCE_NS)
		return error_create("the recording process does not answer");
	if (heartbeat->store_is_failing)
		return error_hint(error_create("windows cannot be stored"),
				  "the agent's standard error says why");
	return NULL;
}

static struct error *give_up_privileges(const struct user *user)
{
	struct error *err = geteuid() == 0 ? user_become(user) : NULL;
	if (err)
		return error_hint(err, "the web UI does not run as root: see --web-user");
	struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
	// The process must not be dumpable, or other processes of that user could reach the store
	// through this one.
	if (syscall(SYS_capset, &header, none) != 0 || prctl(PR_SET_DUMPABLE, 0) != 0)
		return error_errno(errno, "cannot give up privileges");
	return read_only_enforce();
}

// A query's memory is only estimated. Past this limit an allocation fails and ends this process,
// whereas Kubernetes has the OOM killer end the whole container, with the recording.
static struct error *limit_memory(uint64_t query_bytes)
{
	struct rlimit limit;
	getrlimit(RLIMIT_DATA, &limit);
	limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_cur, query_bytes + OWN_MEMORY);
	if (query_bytes && setrlimit(RLIMIT_DATA, &limit) != 0)
		return error_errno(errno, "cannot limit the memory of the web UI's process");
	return NULL;
}

static void greet(const struct web_process *web, const struct error *err, const char *url)
{
	struct greeting greeting = {.failed = err, .usage = err && err->usage};
	snprintf(greeting.text, sizeof(greeting.text), "%s", err ? err->message : url);
	snprintf(greeting.hint, sizeof(greeting.hint), "%s", err && err->hint ? err->hint : "");
	send(web->channel, &greeting, sizeof(greeting), MSG_NOSIGNAL);
}

// The server closes nothing at its end, because it only reads, and a query must not hold up the
// agent's exit.
static _Noreturn void serve(struct web_process *web, bool is_first)
{
	prctl(PR_SET_NAME, "smolder-web");
	mallopt(M_ARENA_MAX, 1);
	struct api api = {
		.write_metrics = fetch_metrics, .check_health = check_health, .context = web};
	struct http_server *server = NULL;
	struct error *err = http_server_create(web->options, &server);
	eventfd_read(web->reopen_fd, &(eventfd_t){0});
	struct store_options store = {.location = web->folder, .beside_writer = true};
	err = err ?: store_open(&store, &api.store);
	err = err ?: limit_memory(web->options->query_memory);
	err = err ?: give_up_privileges(&web->user);
	if (!err) {
		api_add_routes(&api, web->options, server);
		err = http_server_start(server);
	}
	if (is_first)
		greet(web, err, err ? NULL : http_server_url(server));
	else if (err)
		error_print(err, "warning", stderr);
	else
		fprintf(stderr, "Web UI at %s again\n", http_server_url(server));
	if (err)
		_exit(!is_first);
	struct pollfd events[] = {{web->channel, POLLRDHUP}, {web->reopen_fd, POLLIN}};
	while (poll(events, ARRAY_SIZE(events), -1) <= 0)
		continue;
	_exit(events[0].revents ? 0 : EXIT_REOPEN);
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
		if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_REOPEN)
			continue;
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
	web.heartbeat = mmap(NULL, sizeof(*web.heartbeat), PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	web.reopen_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	int ends[2];
	if (web.heartbeat == MAP_FAILED || web.reopen_fd < 0 ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_errno(errno, "cannot prepare the web UI's process");
	web_process_beat(&web, false);
	web.keeper = fork();
	err = web.keeper < 0 ? error_errno(errno, "cannot start a process") : NULL;
	web.channel = ends[web.keeper == 0];
	close(ends[web.keeper != 0]);
	if (web.keeper == 0)
		keep(&web);
	*ret = xmemdup(&web, sizeof(web));
	return err;
}

void web_process_stop(struct web_process *web)
{
	if (!web)
		return;
	shutdown(web->channel, SHUT_RDWR);
	if (web->keeper > 0)
		waitpid(web->keeper, NULL, 0);
	web->keeper = 0;
}

void web_process_destroy(struct web_process *web)
{
	if (!web)
		return;
	web_process_stop(web);
	close(web->channel);
	close(web->reopen_fd);
	munmap(web->heartbeat, sizeof(*web->heartbeat));
	free(web);
}

struct error *web_process_start(struct web_process *web)
{
	struct greeting *greeting = &web->greeting;
	if (*greeting->text) {
		eventfd_write(web->reopen_fd, 1);
		return NULL;
	}
	if (send(web->channel, "s", 1, MSG_NOSIGNAL) != 1 ||
	    recv(web->channel, greeting, sizeof(*greeting), 0) != sizeof(*greeting))
		return error_create("the web UI's process did not start");
	if (!greeting->failed)
		return NULL;
	struct error *err = error_create("%s", greeting->text);
	err->usage = greeting->usage;
	return *greeting->hint ? error_hint(err, "%s", greeting->hint) : err;
}

void web_process_beat(struct web_process *web, bool store_is_failing)
{
	web->heartbeat->time_ns = clock_monotonic_ns();
	web->heartbeat->store_is_failing = store_is_failing;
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
