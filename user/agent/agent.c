#include "agent/agent.h"

#include "agent/forward.h"
#include "agent/labels.h"
#include "agent/policy.h"
#include "agent/statistics.h"
#include "agent/store_writer.h"
#include "agent/web_process.h"
#include "base/clock.h"
#include "base/escape.h"
#include "base/stop_signals.h"
#include "base/units.h"

#include <errno.h>
#include <malloc.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>

#define MAX_REMEMBERED_WARNINGS 256

struct agent {
	const struct agent_options *options;
	struct capture_options capture_options;
	struct capture *capture;
	struct store_writer writer;
	struct forwarder *forwarder;
	struct statistics statistics;
	struct web_process *web; // or NULL
	struct intern warnings;	 // that were printed
	int signal_fd;
	int wake_fd; // an epoll instance
};

static void cleanup_agent_clear(struct agent *agent)
{
	capture_destroy(agent->capture);
	// The store's last user empties its log, and only a writer can.
	web_process_destroy(agent->web);
	forwarder_destroy(agent->forwarder);
	store_writer_clear(&agent->writer);
	statistics_clear(&agent->statistics);
	intern_clear(&agent->warnings);
	cleanup_close(&agent->signal_fd);
	cleanup_close(&agent->wake_fd);
}

static struct error *watch_descriptors(struct agent *agent, const sigset_t *signals)
{
	agent->signal_fd = signalfd(-1, signals, SFD_NONBLOCK | SFD_CLOEXEC);
	agent->wake_fd = epoll_create1(EPOLL_CLOEXEC);
	struct epoll_event by_edge = {EPOLLIN | EPOLLET};
	if (epoll_ctl(agent->wake_fd, EPOLL_CTL_ADD, agent->signal_fd, &by_edge) != 0 ||
	    (agent->web &&
	     epoll_ctl(agent->wake_fd, EPOLL_CTL_ADD, web_process_fd(agent->web), &by_edge) != 0))
		return error_errno(errno, "cannot watch for signals");
	return NULL;
}

static struct error *record_events(struct agent *agent, const char *events)
{
	capture_destroy(TAKE(agent->capture));
	agent->capture_options.events = events;
	return capture_create(&agent->capture_options, &agent->capture)
		       ?: capture_start(agent->capture);
}

static struct error *start_recording(struct agent *agent)
{
	struct capture_options *options = &agent->capture_options;
	*options = agent->options->capture;
	options->policy = &agent_policy;
	options->label_process = labels_of_process;
	options->context = (void *)&agent->options->labels;
	if (options->events)
		return record_events(agent, options->events);
	CLEANUP(error_destroy) struct error *no_wall = record_events(agent, "cpu,wall");
	struct error *err = no_wall ? record_events(agent, "cpu") : NULL;
	if (no_wall && !err)
		error_print(no_wall, "warning", stderr);
	return err;
}

// Scripts can wait for the second line.
static void announce(const struct agent *agent)
{
	const struct agent_options *options = agent->options;
	if (agent->web)
		fprintf(stderr, "Web UI at %s\n", web_process_url(agent->web));
	fprintf(stderr, "Recording %s of ", agent->capture_options.events);
	escape_terminal(stderr, options->title);
	fprintf(stderr, " into %s, in windows of %s\n", options->store.location,
		duration_format(options->window_ns).text);
}

static struct error *start(struct agent *agent)
{
	const struct agent_options *options = agent->options;
	sigset_t signals = stop_signals_block();
	struct error *err = options->http.listen
				    ? web_process_create(&options->http, options->store.location,
							 options->web_user, &agent->web)
				    : NULL;
	err = err ?: watch_descriptors(agent, &signals);
	err = err ?: start_recording(agent);
	err = err ?: store_writer_open(&agent->writer, &options->store);
	if (!err && agent->web)
		err = web_process_start(agent->web);
	err = err
		      ?: forwarder_create(agent->writer.store, &options->push,
					  options->window_ns / 2, &agent->forwarder);
	if (!err)
		announce(agent);
	return err;
}

static void send_metrics(struct agent *agent)
{
	CLEANUP(free) char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);
	if (!out)
		return;
	statistics_write_metrics(&agent->statistics, agent->capture, out);
	store_writer_write_metrics(&agent->writer, out);
	forwarder_write_metrics(agent->forwarder, out);
	if (fclose(out) == 0)
		web_process_send_metrics(agent->web, text, size);
}

// Says whether to stop.
static bool attend(struct agent *agent)
{
	struct epoll_event events[2];
	if (epoll_wait(agent->wake_fd, events, ARRAY_SIZE(events), 0) <= 0)
		return false;
	bool wants_metrics = false;
	for (int i = 0; agent->web && i < 16 && web_process_wants_metrics(agent->web); i++)
		wants_metrics = true;
	if (wants_metrics)
		send_metrics(agent);
	struct signalfd_siginfo info;
	return read(agent->signal_fd, &info, sizeof(info)) == sizeof(info);
}

static void print_new_warnings(struct agent *agent, const struct profile *window)
{
	if (intern_count(&agent->warnings) > MAX_REMEMBERED_WARNINGS)
		intern_clear(&agent->warnings);
	VEC_FOREACH(warning, &window->warnings) {
		size_t known = intern_count(&agent->warnings);
		if (intern_add(&agent->warnings, *warning, strlen(*warning)) == known)
			error_print(&(struct error){(char *)*warning}, "warning", stderr);
	}
}

// Takes the profile. Says whether nothing is left unwritten.
static bool keep_window(struct agent *agent, struct profile *window)
{
	labels_pool_threads(window);
	print_new_warnings(agent, window);
	statistics_add(&agent->statistics, window);
	bool is_stored = store_writer_add(&agent->writer, window);
	forwarder_notify(agent->forwarder);
	malloc_trim(0);
	return is_stored;
}

// Windows end on round times, so that a range such as 03:00 to 03:10 has just its own. An edge
// that comes a moment early would put the next window into the range before.
static uint64_t next_edge_ns(uint64_t window_ns)
{
	uint64_t left_ns = window_ns - clock_unix_ns() % window_ns;
	return clock_monotonic_ns() + left_ns + (left_ns < window_ns / 10 ? window_ns : 0);
}

struct error *agent_run(const struct agent_options *options)
{
	CLEANUP(agent_clear) struct agent agent = {options, .signal_fd = -1, .wake_fd = -1};
	struct error *err = start(&agent);
	if (err)
		return err;
	for (uint64_t edge_ns = next_edge_ns(options->window_ns);;) {
		err = capture_run(agent.capture, edge_ns, agent.wake_fd);
		if (err || attend(&agent) || capture_status(agent.capture).ended)
			break;
		if (clock_monotonic_ns() < edge_ns)
			continue;
		struct profile *captured = capture_cut(agent.capture);
		edge_ns = next_edge_ns(options->window_ns);
		keep_window(&agent, captured);
	}
	if (capture_status(agent.capture).ended)
		fputs("The target has ended\n", stderr);
	if (!keep_window(&agent, capture_finish(agent.capture)) && !err)
		err = error_create("the last %zu windows are lost: the store cannot be written",
				   agent.writer.held.count);
	return err;
}
