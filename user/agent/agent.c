#include "agent/agent.h"

#include "agent/levels.h"
#include "agent/policy.h"
#include "agent/statistics.h"
#include "agent/store_writer.h"
#include "agent/web_process.h"
#include "base/clock.h"
#include "base/escape.h"
#include "base/service_manager.h"
#include "base/stop_signals.h"
#include "base/units.h"
#include "profile/model/relabel.h"
#include "server/metrics.h"
#include "store/kept_requests.h"
#include "store/window_limits.h"

#include <errno.h>
#include <malloc.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>

#define MAX_REMEMBERED_WARNINGS 256
// The metrics wait this long for a write that is under way, so that they agree with the store.
#define MAX_METRICS_DELAY_NS NS_PER_S
#define NEVER UINT64_MAX
#define DEFAULT_LEVELS "rss"

static const struct kept_limits kept_limits = {.each_sort = 3, .requests = 64, .pauses = 256};

struct agent {
	const struct agent_options *options;
	struct capture_options capture_options;
	struct capture *capture;
	char *sampled_events;	     // those of -e that are no levels, or NULL
	struct agent_levels *levels; // or NULL
	struct store_writer *writer;
	struct service_limit services;
	struct kubelet_logs *kubelet_logs; // or NULL
	struct service_watchdog watchdog;
	uint64_t metrics_due_ns; // NEVER unless the web process has asked for them
	struct statistics statistics;
	struct web_process *web; // or NULL
	struct intern warnings;	 // that were printed
	int signal_fd;
	int wake_fd; // an epoll instance
};

static void cleanup_agent_clear(struct agent *agent)
{
	capture_destroy(agent->capture);
	agent_levels_destroy(agent->levels);
	free(agent->sampled_events);
	// The last process to close the store empties its write-ahead log, and only a writer can do
	// that. So the web process stops first.
	web_process_stop(agent->web);
	store_writer_destroy(agent->writer);
	web_process_destroy(agent->web);
	service_limit_clear(&agent->services);
	kubelet_logs_destroy(agent->kubelet_logs);
	statistics_clear(&agent->statistics);
	intern_clear(&agent->warnings);
	cleanup_close(&agent->signal_fd);
	cleanup_close(&agent->wake_fd);
}

static struct error *watch(const struct agent *agent, int fd)
{
	if (epoll_ctl(agent->wake_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN | EPOLLET}))
		return error_errno(errno, "cannot watch for signals and requests");
	return NULL;
}

static struct error *record_events(struct agent *agent, const char *events)
{
	capture_destroy(TAKE(agent->capture));
	agent->capture_options.events = events;
	return capture_create(&agent->capture_options, &agent->capture)
		       ?: capture_start(agent->capture);
}

static struct error *start_capture(struct agent *agent)
{
	struct capture_options *options = &agent->capture_options;
	*options = agent->options->capture;
	options->policy = &agent_policy;
	options->label_process = labels_of_process;
	options->context = (void *)&agent->options->labels;
	options->without_events = options->events && !agent->sampled_events && !options->requests;
	if (options->events)
		return record_events(agent, agent->sampled_events);
	CLEANUP(error_destroy) struct error *no_wall = record_events(agent, "cpu,wall");
	struct error *err = no_wall ? record_events(agent, "cpu") : NULL;
	if (no_wall && !err)
		error_print(no_wall, "warning", stderr);
	return err;
}

static struct error *start_recording(struct agent *agent)
{
	const struct agent_options *options = agent->options;
	struct level_plan plan;
	struct error *err = levels_split_events(options->capture.events ?: DEFAULT_LEVELS, true,
						&plan, &agent->sampled_events);
	if (!err && plan.levels & LEVEL_BIT(EVENT_RETAINED))
		err = error_hint(
			error_usage("the agent does not record retained, which takes tens of "
				    "bytes of memory for each object"),
			"give the agent the event heap instead, and run `smolder memory PID` when "
			"the heap grows");
	err = err ?: start_capture(agent);
	if (!err && plan.levels)
		err = agent_levels_create(&plan, &options->capture.target, options->window_ns,
					  &agent->levels);
	if (!err)
		agent_levels_turn(agent->levels, agent->capture, NULL);
	return err;
}

// A script can wait for the line that starts with "Recording".
static void announce(const struct agent *agent)
{
	const struct agent_options *options = agent->options;
	if (agent->web)
		fprintf(stderr, "Web UI at %s\n", web_process_url(agent->web));
	if (options->capture.events)
		fprintf(stderr, "Recording %s of ", options->capture.events);
	else
		fprintf(stderr, "Recording %s," DEFAULT_LEVELS " of ",
			agent->capture_options.events);
	escape_terminal(stderr, options->title);
	fprintf(stderr, " into %s, in windows of %s\n", options->store.location,
		duration_format(options->window_ns).text);
	service_manager_notify("READY=1");
}

static struct error *start_web(void *web)
{
	return web ? web_process_start(web) : NULL;
}

static struct error *start(struct agent *agent)
{
	const struct agent_options *options = agent->options;
	// With an arena for each thread, malloc_trim would leave most freed memory resident.
	mallopt(M_ARENA_MAX, 1);
	sigset_t signals = stop_signals_block();
	// This forks, so it comes before any thread.
	struct error *err = options->http.listen
				    ? web_process_create(&options->http, options->store.location,
							 options->web_user, &agent->web)
				    : NULL;
	if (err)
		return err;
	agent->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	agent->wake_fd = epoll_create1(EPOLL_CLOEXEC);
	err = watch(agent, agent->signal_fd);
	if (!err && agent->web)
		err = watch(agent, web_process_fd(agent->web));
	struct store_writer_options writer = {options->store, &options->push, options->window_ns,
					      start_web, agent->web};
	err = err ?: start_recording(agent);
	err = err ?: store_writer_create(&writer, &agent->writer);
	return err ?: watch(agent, store_writer_fd(agent->writer));
}

static void send_metrics(struct agent *agent)
{
	CLEANUP(free) char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);
	if (!out)
		return;
	statistics_write_metrics(&agent->statistics, agent->capture, out);
	metrics_write(out, "services", "Values of the label service in the last hour.",
		      (double)agent->services.last_seen_ns.count);
	metrics_write(out, "samples_over_service_limit_total",
		      "Samples whose service was renamed because there were too many.",
		      (double)agent->services.renamed);
	store_writer_write_metrics(agent->writer, out);
	if (fclose(out) == 0)
		web_process_send_metrics(agent->web, text, size);
}

static void answer_web_process(struct agent *agent)
{
	struct store_writer_status store = store_writer_status(agent->writer);
	web_process_beat(agent->web, store.is_failing);
	if (!store.is_open) // the worker is still talking to it
		return;
	uint64_t now_ns = clock_monotonic_ns();
	for (int i = 0; i < 16 && web_process_wants_metrics(agent->web); i++)
		agent->metrics_due_ns = MIN(agent->metrics_due_ns, now_ns + MAX_METRICS_DELAY_NS);
	if (agent->metrics_due_ns == NEVER || (store.is_busy && now_ns < agent->metrics_due_ns))
		return;
	agent->metrics_due_ns = NEVER;
	send_metrics(agent);
}

static struct error *collect_from_store(struct agent *agent, uint64_t deadline_ns)
{
	bool was_open = store_writer_status(agent->writer).is_open;
	struct error *err = store_writer_collect(agent->writer, deadline_ns);
	if (!was_open && store_writer_status(agent->writer).is_open)
		announce(agent);
	return err;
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

// Takes ownership of the profile.
static void keep_window(struct agent *agent, struct profile *window)
{
	statistics_add(&agent->statistics, window);
	window_keep_requests(window, kept_limits);
	agent_levels_turn(agent->levels, agent->capture, window);
	labels_pool_threads(window);
	labels_complete_pods(window, &agent->kubelet_logs);
	profile_name_host(window, &agent->options->labels.assignments);
	service_limit_apply(&agent->services, window, clock_monotonic_ns());
	print_new_warnings(agent, window);
	store_writer_add(agent->writer, window);
}

// Windows end on round times, so that a range such as 03:00 to 03:10 covers whole windows. An edge
// that came a moment early would put the next window into the previous range.
static uint64_t next_edge_ns(uint64_t window_ns)
{
	uint64_t left_ns = window_ns - clock_unix_ns() % window_ns;
	return clock_monotonic_ns() + left_ns + (left_ns < window_ns / 10 ? window_ns : 0);
}

static bool should_stop(const struct agent *agent)
{
	struct signalfd_siginfo info;
	return read(agent->signal_fd, &info, sizeof(info)) == sizeof(info) ||
	       capture_status(agent->capture).ended;
}

// Nothing in this loop waits for a disk or a network. The watchdog's pings and the heartbeat for
// /healthz come from here and nowhere else, so they stop if the loop does.
static struct error *record_until_stopped(struct agent *agent)
{
	uint64_t window_ns = agent->options->window_ns;
	for (uint64_t edge_ns = next_edge_ns(window_ns);;) {
		uint64_t deadline_ns = MIN(edge_ns, clock_monotonic_ns() + WEB_HEARTBEAT_NS);
		deadline_ns = MIN(deadline_ns, agent->watchdog.due_ns);
		deadline_ns = MIN(deadline_ns, agent->metrics_due_ns);
		struct error *err = capture_run(agent->capture, deadline_ns, agent->wake_fd);
		struct epoll_event events[3];
		epoll_wait(agent->wake_fd, events, ARRAY_SIZE(events), 0);
		err = err ?: collect_from_store(agent, 0);
		if (err || should_stop(agent))
			return err;
		service_watchdog_ping(&agent->watchdog);
		if (agent->web)
			answer_web_process(agent);
		if (clock_monotonic_ns() < edge_ns)
			continue;
		struct profile *captured = capture_cut(agent->capture);
		edge_ns = next_edge_ns(window_ns);
		keep_window(agent, captured);
	}
}

static struct error *store_last_window(struct agent *agent)
{
	service_manager_notify("STOPPING=1");
	keep_window(agent, capture_finish(agent->capture));
	struct error *err = NULL;
	while (!err && store_writer_status(agent->writer).is_busy)
		err = collect_from_store(agent, NEVER);
	if (!err && capture_status(agent->capture).ended)
		fputs("The target has ended\n", stderr);
	size_t unwritten = store_writer_status(agent->writer).unwritten;
	if (err || !unwritten)
		return err;
	return error_create("the last %zu windows are lost: the store cannot be written",
			    unwritten);
}

struct error *agent_run(const struct agent_options *options)
{
	CLEANUP(agent_clear)
	struct agent agent = {options, .watchdog = service_watchdog_start(),
			      .metrics_due_ns = NEVER, .signal_fd = -1, .wake_fd = -1};
	struct error *err = start(&agent);
	if (err)
		return err;
	err = record_until_stopped(&agent);
	struct error *last_failure = store_last_window(&agent);
	if (!err)
		return last_failure;
	error_discard(last_failure);
	return err;
}
