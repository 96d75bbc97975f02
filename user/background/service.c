#include "background/service.h"

#include "background/client.h"
#include "background/detach.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/syscall.h>

// The open window is the only part that the limit on memory does not cover, so it is kept short.
#define WINDOW_NS (5 * NS_PER_S)
#define LOCK_PATIENCE_NS (10 * NS_PER_S)
#define NEVER UINT64_MAX

struct service {
	struct recording *recording;
	const struct background_plan *plan;
	struct keeper *keeper;
	struct channel_report report;
	int epoll_fd, listener, target_fd;
	uint64_t earlier_ns, earlier_samples; // of the recording that this one resumes
	uint64_t start_bytes;		      // resident
	// These times are on the monotonic clock. `end_ns` is when sampling ends, and after that it
	// is when the process ends.
	uint64_t start_ns, end_ns, window_end_ns, loop_end_ns;
	bool delivered, forgotten;
};

static void cleanup_service_clear(struct service *service)
{
	keeper_destroy(service->keeper);
	cleanup_close(&service->listener);
	cleanup_close(&service->target_fd);
	cleanup_close(&service->epoll_fd);
}

static bool is_running(const struct service *service)
{
	return service->report.flags & REPORT_RUNNING;
}

static void count_samples(struct service *service)
{
	const struct recorder *recorder = service->recording->recorder;
	uint64_t until_ns = MIN(clock_monotonic_ns(), service->end_ns);
	service->report.sampled_ns = service->earlier_ns + until_ns - service->start_ns;
	service->report.samples =
		service->earlier_samples + recorder->kind->status(recorder).samples;
}

static void add_window(struct service *service, struct profile *window)
{
	profile_set_property(window, PROPERTY_PROCESS, service->recording->title);
	keeper_add(service->keeper, window);
}

static void close_window(struct service *service)
{
	add_window(service, recording_close_window(service->recording));
	service->window_end_ns = clock_monotonic_ns() + WINDOW_NS;
}

// Takes over `cause`, which is NULL unless something went wrong.
static void end_sampling(struct service *service, struct error *cause)
{
	count_samples(service);
	struct profile *window = NULL;
	CLEANUP(error_destroy) struct error *failure = recording_stop(service->recording, &window);
	if (window)
		add_window(service, window);
	keeper_write(service->keeper, false);
	if (cause || failure)
		snprintf(service->report.problem, sizeof(service->report.problem),
			 "the recording ended early: %s", (cause ?: failure)->message);
	error_destroy(cause);
	service->report.flags &= ~REPORT_RUNNING;
	service->end_ns = clock_monotonic_ns() + service->plan->keep_ns;
	malloc_trim(0);
}

static uint64_t resident_bytes(void)
{
	CLEANUP(free) char *sizes = file_try_read("/proc/self/statm");
	const char *resident = sizes ? strchr(sizes, ' ') : NULL;
	return resident ? strtoull(resident, NULL, 10) * getpagesize() : 0;
}

// Without windows, nothing can be made smaller before the end.
static struct error *check_growth(struct service *service)
{
	service->window_end_ns = clock_monotonic_ns() + WINDOW_NS;
	if (resident_bytes() <= service->start_bytes + service->plan->limit_bytes)
		return NULL;
	return error_create("it reached its --memlimit of %s",
			    size_format(service->plan->limit_bytes).text);
}

static void schedule_loop(struct service *service)
{
	uint64_t wait_ns = schedule_wait_ns(&service->plan->loop, clock_unix_ns());
	service->loop_end_ns = wait_ns ? clock_monotonic_ns() + wait_ns : NEVER;
}

static void sample(struct service *service)
{
	struct recording *recording = service->recording;
	struct recorder *recorder = recording->recorder;
	uint64_t due_ns = MIN(service->window_end_ns, service->loop_end_ns);
	struct error *err =
		recorder->kind->poll(recorder, MIN(due_ns, service->end_ns), service->epoll_fd);
	recording_await_signal(recording, 0);
	uint64_t now_ns = clock_monotonic_ns();
	if (!err && now_ns >= due_ns && !recording->needs_windows)
		err = check_growth(service);
	if (err || now_ns >= service->end_ns || recording_is_over(recording)) {
		end_sampling(service, err);
		return;
	}
	if (now_ns >= due_ns && recording->needs_windows)
		close_window(service);
	if (now_ns >= service->loop_end_ns) {
		keeper_write(service->keeper, true);
		schedule_loop(service);
	}
}

static void answer(struct service *service, int fd, enum channel_request request)
{
	if (request == REQUEST_STOP && is_running(service))
		end_sampling(service, NULL);
	bool has_profile = !is_running(service) || service->recording->needs_windows;
	if (is_running(service))
		count_samples(service);
	if (request == REQUEST_DUMP && is_running(service) && has_profile)
		close_window(service);
	uint64_t now_ns = clock_monotonic_ns();
	service->report.left_ns =
		service->end_ns == NEVER ? 0 : service->end_ns - MIN(now_ns, service->end_ns - 1);
	keeper_answer(service->keeper, fd, &service->report,
		      has_profile && request != REQUEST_STATUS);
}

static bool may_stay(const struct service *service)
{
	bool unwanted = service->delivered && service->report.flags & REPORT_TARGET_GONE;
	return !service->forgotten && !unwanted && !service->recording->interrupted &&
	       clock_monotonic_ns() < service->end_ns;
}

static void unwatch(struct service *service, int fd)
{
	epoll_ctl(service->epoll_fd, EPOLL_CTL_DEL, fd, NULL);
	close(fd);
}

static void take_request(struct service *service, int fd)
{
	uint8_t request = 0;
	if (recv(fd, &request, 1, 0) != 1) {
		unwatch(service, fd);
	} else if (request <= REQUEST_STOP) {
		answer(service, fd, request);
	} else if (!is_running(service)) {
		service->delivered = true;
		service->forgotten |= request == REQUEST_FORGET;
		// The asking command waits until the connection closes, or else until this process
		// ends.
		if (may_stay(service))
			unwatch(service, fd);
	}
}

static int watch(const struct service *service, int fd)
{
	return epoll_ctl(service->epoll_fd, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){EPOLLIN, {.fd = fd}});
}

static void take_connection(struct service *service)
{
	struct channel channel = channel_accept(service->listener);
	if (channel.fd < 0)
		return;
	bool allowed = channel.peer.uid == 0 || background_is_own_user(channel.peer.uid);
	if (!allowed)
		channel_send_report(channel.fd, &(struct channel_report){.flags = REPORT_FORBIDDEN},
				    -1);
	if (!allowed || watch(service, channel.fd) != 0)
		close(channel.fd);
}

static void note_target(struct service *service)
{
	if (service->target_fd < 0 || poll(&(struct pollfd){service->target_fd, POLLIN}, 1, 0) < 1)
		return;
	unwatch(service, TAKE_FD(service->target_fd));
	service->report.flags |= REPORT_TARGET_GONE;
	if (is_running(service))
		end_sampling(service, NULL);
}

static void serve(struct service *service)
{
	while (is_running(service) || may_stay(service)) {
		uint64_t left_ns = service->end_ns - MIN(clock_monotonic_ns(), service->end_ns);
		int wait_ms =
			is_running(service) ? 0 : (int)MIN(left_ns / NS_PER_MS + 1, INT32_MAX);
		if (is_running(service))
			sample(service);
		struct epoll_event event = {.data.fd = -1};
		epoll_wait(service->epoll_fd, &event, 1, wait_ms);
		int fd = event.data.fd;
		bool is_request = fd >= 0 && fd != service->listener && fd != service->target_fd &&
				  fd != service->recording->signal_fd;
		note_target(service);
		recording_await_signal(service->recording, 0);
		if (fd == service->listener)
			take_connection(service);
		else if (is_request)
			take_request(service, fd);
	}
}

static struct error *begin_sampling(struct service *service, pid_t target)
{
	struct recording *recording = service->recording;
	service->target_fd = (int)syscall(SYS_pidfd_open, target, 0);
	if (service->target_fd < 0)
		return error_errno(errno, "cannot watch process %d", target);
	recording->timing.duration_ns = schedule_wait_ns(&service->plan->timeout, clock_unix_ns());
	struct error *err = recording_start(recording);
	if (err)
		return err;
	service->start_ns = clock_monotonic_ns();
	service->start_bytes = resident_bytes();
	uint64_t duration_ns = recording->timing.duration_ns;
	service->end_ns = duration_ns ? service->start_ns + duration_ns : NEVER;
	service->window_end_ns = service->start_ns + WINDOW_NS;
	schedule_loop(service);
	err = channel_listen(target, &service->listener);
	if (err)
		return err;
	service->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (service->epoll_fd < 0 || watch(service, service->listener) ||
	    watch(service, service->target_fd) || watch(service, recording->signal_fd))
		return error_errno(errno, "cannot wait for requests");
	return NULL;
}

static void describe(struct service *service)
{
	const struct recording *recording = service->recording;
	struct channel_report *report = &service->report;
	report->flags = REPORT_RUNNING | (recording->needs_windows ? 0 : REPORT_ONLY_AT_END);
	snprintf(report->title, sizeof(report->title), "%s", recording->title);
	snprintf(report->events, sizeof(report->events), "%s", recording_events(recording));
	if (service->plan->view.count)
		memcpy(report->view, service->plan->view.items, service->plan->view.count);
}

static void take_over(struct service *service, struct background_client *earlier)
{
	struct profile *profile = TAKE(earlier->profile);
	service->earlier_ns = earlier->report.sampled_ns;
	service->earlier_samples = earlier->report.samples;
	profile_warn(profile, "the recording was stopped for a while, so its length includes time "
			      "without samples, and its rates are too low");
	keeper_add(service->keeper, profile);
}

// Two starts for one target take turns. Any user can hold this lock, so the wait for it is limited.
static int lock_target(pid_t target)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d", target);
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	uint64_t deadline_ns = clock_monotonic_ns() + LOCK_PATIENCE_NS;
	while (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
	       clock_monotonic_ns() < deadline_ns)
		poll(NULL, 0, 10);
	return fd;
}

// An earlier recording of the target is dropped only once the new recording runs.
static struct error *begin(struct service *service, pid_t target)
{
	const struct background_plan *plan = service->plan;
	CLEANUP(close) UNUSED int lock = lock_target(target);
	CLEANUP(background_client_clear) struct background_client earlier = BACKGROUND_CLIENT_INIT;
	struct error *err = background_find_earlier(target, plan->resumes, &earlier);
	err = err ?: begin_sampling(service, target);
	err = err ?: keeper_create(plan->limit_bytes, plan->files, &service->keeper);
	if (err)
		return err;
	describe(service);
	plan->announce(service->recording, earlier.profile != NULL);
	if (earlier.profile)
		take_over(service, &earlier);
	if (earlier.channel.fd >= 0)
		background_release(&earlier, REQUEST_FORGET);
	return NULL;
}

static struct error *check_plan(const struct recording *recording,
				const struct background_plan *plan)
{
	if (plan->view.count + 2 > sizeof(((struct channel_report *)0)->view))
		return error_hint(error_usage("the view options are too long"),
				  "give them to `smolder dump` or `smolder stop` instead");
	if (!schedule_is_set(&plan->loop))
		return NULL;
	if (!plan->files.write)
		return error_hint(error_usage("--loop needs a file to write"),
				  "add one with the time in its name, as in -f profile-%%t.jfr");
	if (plan->loop.length_ns && plan->loop.length_ns < NS_PER_S)
		return error_usage("--loop takes at least 1s");
	if (!recording->needs_windows)
		return error_hint(error_usage("with %s there is a profile only at the end, so it "
					      "cannot be written in a loop",
					      recording_events(recording)),
				  "use --timeout, and start it again");
	return NULL;
}

struct error *background_start(struct recording *recording, const struct background_plan *plan,
			       int *ret_status)
{
	recording->needs_windows = recorder_allows_windows(&recording->options);
	recording->options.resolution_ns = RESOLUTION_EXACT;
	struct detached detached = {0};
	struct error *err = check_plan(recording, plan) ?: detach_begin(&detached);
	*ret_status = detached.status;
	if (err || !detached.is_child)
		return err;
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	CLEANUP(service_clear)
	struct service service = {recording, plan, .epoll_fd = -1, .listener = -1, .target_fd = -1};
	err = begin(&service, recording->options.target.pids.items[0]);
	// The working folder must stay the same if files are to be written. Otherwise the process
	// leaves it, so that it can be unmounted.
	if (!err && !plan->files.write && chdir("/") != 0)
		err = error_errno(errno, "cannot change to /");
	err = err ?: detach_finish(&detached);
	if (!err)
		serve(&service);
	return err;
}
