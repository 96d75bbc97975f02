#include "capture/parts.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/units.h"
#include "capture/kernel/checks.h"

#include <malloc.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/stat.h>

// How often the loader reads the ring. New stacks must be named while their code exists.
#define TICK_NS (10 * NS_PER_MS)
#define SLOW_TICK_NS (200 * NS_PER_MS) // after a second without a new stack
#define CONTINUOUS_TICK_NS (500 * NS_PER_MS)
#define STARTING_JVM_TICK_NS (3 * NS_PER_MS)
#define SWEEP_NS NS_PER_S
#define CONTINUOUS_SWEEP_NS (5 * NS_PER_S)
#define MANY_ENDS 64 // processes that hold their files and tables until the next sweep
#define MIN_WAIT_SCAN_NS (50 * NS_PER_MS)
#define MAX_WAIT_SCAN_NS (2 * NS_PER_S)

// A process may have as many waits walked as this many threads that wait all the time would need.
#define WALK_BUDGET_THREADS 20
#define MIN_WALKS_PER_SECOND 50
#define CONTINUOUS_WALK_BUDGET_THREADS 1
#define CONTINUOUS_MIN_WALKS_PER_SECOND 24

static struct error *check_host(const struct capture_options *options)
{
	struct error *err = kernel_check_privileges() ?: kernel_check_btf();
	if (!err && !options->allow_unsafe_kernel)
		err = kernel_check_safety();
	return err ?: kernel_check_bpf_loop();
}

// Each mapped file, and each event on each CPU, takes a descriptor.
static void raise_descriptor_limit(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

// /proc shows the pids of the namespace that mounted it, and they have to be ours.
static struct error *find_pid_namespace(uint32_t *ret)
{
	char link[16] = "";
	struct stat status;
	if (readlink("/proc/self", link, sizeof(link) - 1) < 0 ||
	    strtol(link, NULL, 10) != getpid() || stat("/proc/self/ns/pid", &status) != 0)
		return error_hint(error_create("/proc does not show our own pid namespace"),
				  "mount a fresh /proc, as `unshare --mount-proc` does");
	*ret = status.st_ino;
	return NULL;
}

static struct error *choose_programs(struct capture *capture)
{
	const struct capture_options *options = &capture->options;
	struct programs *programs = capture->programs;
	struct settings *settings = &programs->rodata->settings;
	*settings = (struct settings){
		.cpus = sysconf(_SC_NPROCESSORS_ONLN),
		.max_depth = options->max_depth,
		.follow_all = options->target.all,
		.running_event = MAX_EVENTS,
		.wakers = options->wakers,
		.awaited_pid = options->target.awaits_exec ? options->target.pids.items[0] : 0,
	};
	struct error *err = find_pid_namespace(&settings->pid_namespace);
	VEC_FOREACH(trigger, &capture->triggers)
		if (trigger->source->choose)
			err = err ?: trigger->source->choose(trigger, &capture->triggers, programs);
	if (err)
		return err;

	capture->records_waits = settings->wait_interval_ns != 0;
	if (capture->records_waits) {
		uint64_t threads =
			options->continuous ? CONTINUOUS_WALK_BUDGET_THREADS : WALK_BUDGET_THREADS;
		settings->walks_per_second =
			MAX(threads * NS_PER_S / settings->wait_interval_ns,
			    options->continuous ? CONTINUOUS_MIN_WALKS_PER_SECOND
						: MIN_WALKS_PER_SECOND);
		settings->time_all = !options->continuous;
		resume_choose(programs, options->continuous);
	}
	bpf_program__set_autoload(programs->progs.adopt, true);
	bpf_program__set_autoload(programs->progs.on_fork, true);
	bpf_program__set_autoload(programs->progs.on_exec, true);
	bpf_program__set_autoload(programs->progs.on_exit, true);
	bpf_program__set_autoload(programs->progs.on_cgroup_move, capture->targets.cgroup != NULL);
	return NULL;
}

// A power of two. SMOLDER_RING_SIZE replaces it.
static struct error *choose_ring_size(const struct capture *capture, uint64_t *ret)
{
	uint64_t per_cpu = capture->options.continuous ? 128 << 10 : 1 << 20;
	uint64_t wanted = MAX(capture->programs->rodata->settings.cpus * per_cpu, 1 << 20);
	// A program that starts sends copies of its stacks until its tables are loaded.
	wanted = capture->options.target.awaits_exec ? 8 << 20 : MIN(wanted, 4 << 20);
	// A probe can send a hundred thousand samples a second.
	VEC_FOREACH(trigger, &capture->triggers)
		if (trigger->event.unit == UNIT_EVENTS && trigger->event.period == 1)
			wanted = 16 << 20;
	const char *asked = getenv("SMOLDER_RING_SIZE");
	struct error *err = asked ? size_parse(asked, &wanted) : NULL;
	for (*ret = sysconf(_SC_PAGESIZE); *ret < MIN(wanted, 1 << 30);)
		*ret *= 2;
	return err ? error_wrap(err, "bad SMOLDER_RING_SIZE") : NULL;
}

static struct error *load_programs(struct capture *capture)
{
	uint64_t ring_bytes = 0;
	struct error *err = programs_open(&capture->programs);
	err = err ?: choose_programs(capture);
	err = err ?: choose_ring_size(capture, &ring_bytes);
	err = err ?: programs_load(capture->programs, ring_bytes);
	if (err)
		return err;
	capture->processes.map_fd = bpf_map__fd(capture->programs->maps.processes);
	capture->processes.binaries.nodes.map_fd = bpf_map__fd(capture->programs->maps.table_nodes);
	capture->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (capture->epoll_fd < 0)
		return error_errno(errno, "cannot create an epoll instance");
	err = sideband_create(capture->epoll_fd, !capture->options.target.all, &capture->sideband);
	err = err ?: ring_reader_open(capture);
	err = err ?: programs_attach(capture->programs);
	if (!err && capture->records_waits)
		err = resume_create(capture->programs, &capture->resume);
	return err;
}

static struct capture *assemble(const struct capture_options *options)
{
	struct capture *capture = xcalloc(1, sizeof(*capture));
	capture->options = *options;
	capture->options.max_depth = options->max_depth ?: DEFAULT_DEPTH;
	capture->epoll_fd = -1;
	capture->processes.options = &capture->options;
	capture->processes.notes = profile_create(RESOLUTION_NONE);
	capture->names.processes = &capture->processes;
	capture->names.profile = profile_create(options->resolution_ns);
	capture->stacks.names = capture->threads.names = &capture->names;
	capture->stacks.walker = host_walker_create(capture->options.max_depth);
	capture->accounting.triggers = &capture->triggers;
	capture->accounting.stacks = &capture->stacks;
	capture->accounting.threads = &capture->threads;
	return capture;
}

static struct error *check_wakers(const struct capture *capture)
{
	VEC_FOREACH(trigger, &capture->triggers)
		if (trigger->source->covers)
			return NULL;
	return error_hint(error_usage("--wakers needs an event that records waits"),
			  "add -e offcpu, -e wall or -e lock");
}

struct error *capture_create(const struct capture_options *options, struct capture **ret)
{
	CLEANUP(capture_destroy) struct capture *capture = assemble(options);
	raise_descriptor_limit();
	struct error *err = triggers_parse(options, &capture->triggers);
	if (!err && options->wakers)
		err = check_wakers(capture);
	err = err ?: targets_prepare(&capture->targets, &capture->options.target);
	err = err ?: check_host(options);
	err = err ?: load_programs(capture);
	err = err ?: follow_targets(capture);
	if (err)
		return err;
	capture->swept_ns = clock_monotonic_ns();
	ring_reader_drain(capture);
	if (capture->processes.failure)
		return TAKE(capture->processes.failure);
	malloc_trim(0); // loading has freed many megabytes
	*ret = TAKE(capture);
	return NULL;
}

void capture_destroy(struct capture *capture)
{
	if (!capture)
		return;
	triggers_clear(&capture->triggers);
	accounting_forget(&capture->accounting);
	threads_clear(&capture->threads);
	stacks_clear(&capture->stacks);
	names_clear(&capture->names);
	processes_clear(&capture->processes);
	profile_destroy(capture->processes.notes);
	sideband_destroy(capture->sideband);
	resume_destroy(capture->resume);
	ring_buffer__free(capture->ring);
	programs__destroy(capture->programs);
	cleanup_close(&capture->epoll_fd);
	targets_clear(&capture->targets);
	VEC_FREE(&capture->to_time);
	VEC_FREE(&capture->changed_targets);
	VEC_FREE(&capture->listing);
	free(capture);
}

static struct error *attach_trigger(struct capture *capture, struct trigger *trigger)
{
	const struct event_source *source = trigger->source;
	struct error *err = source->attach ? source->attach(trigger, capture->programs) : NULL;
	MAP_FOREACH(entry, &capture->processes.by_pid)
		if (!err && source->visit)
			err = source->visit(trigger, capture->programs, &capture->processes,
					    entry->value.pointer);
	if (err)
		return error_wrap(err, "cannot record '%s'", trigger->event.name);
	err = source->check ? source->check(trigger) : NULL;
	if (err && !err->usage && follow_expects_new_code(capture))
		error_destroy(TAKE(err));
	return err;
}

struct error *capture_start(struct capture *capture)
{
	follow_request_perf_maps(capture, false);
	VEC_FOREACH(trigger, &capture->triggers) {
		struct error *err = attach_trigger(capture, trigger);
		if (err)
			return err;
	}
	struct control *control = capture_control(capture);
	capture->started = true;
	capture->waits_scanned_ns = capture->new_stack_ns = control->start_ns =
		clock_monotonic_ns();
	window_open(capture, control->start_ns);
	uint64_t duration_ns = capture->options.duration_ns;
	__atomic_store_n(&control->stop_ns,
			 duration_ns ? control->start_ns + duration_ns : UINT64_MAX,
			 __ATOMIC_SEQ_CST);
	return NULL;
}

// Often at first, for programs that end soon, and then less and less.
static void scan_open_waits_if_due(struct capture *capture, uint64_t now_ns)
{
	uint64_t age_ns = now_ns - capture_control(capture)->start_ns;
	uint64_t pause_ns = MIN(MAX(age_ns / 4, MIN_WAIT_SCAN_NS), MAX_WAIT_SCAN_NS);
	if (now_ns < capture->waits_scanned_ns + pause_ns)
		return;
	window_scan_open_waits(capture, now_ns - pause_ns / 2);
	capture->waits_scanned_ns = clock_monotonic_ns();
}

static void check_cpus(struct capture *capture)
{
	if (sysconf(_SC_NPROCESSORS_ONLN) > capture->programs->rodata->settings.cpus)
		profile_warn(capture->processes.notes,
			     "a CPU came online after the start and is not "
			     "sampled; start Smolder again to include it");
}

static struct error *run_periodic_work(struct capture *capture)
{
	uint64_t now_ns = clock_monotonic_ns();
	bool continuous = capture->options.continuous;
	if (capture->started && capture->records_waits && !continuous)
		scan_open_waits_if_due(capture, now_ns);
	if (capture->started)
		follow_request_perf_maps(capture, false);
	bool can_wait = continuous && capture->unswept_ends < MANY_ENDS;
	if (now_ns > capture->swept_ns + (can_wait ? CONTINUOUS_SWEEP_NS : SWEEP_NS)) {
		capture->unswept_ends = 0;
		capture->swept_ns = now_ns;
		capture->must_search |= targets_can_grow(&capture->targets);
		processes_sweep(&capture->processes, now_ns);
		check_cpus(capture);
	}
	if (capture->processes.failure)
		return TAKE(capture->processes.failure);
	return capture->must_search ? follow_targets(capture) : NULL;
}

// Returns whether `wake_fd` is readable.
static bool wait_for_work(struct capture *capture, uint64_t deadline_ns, int wake_fd)
{
	uint64_t now_ns = clock_monotonic_ns();
	bool slow = !capture->options.continuous && now_ns > capture->new_stack_ns + NS_PER_S;
	capture_control(capture)->loader_polls_slowly = slow;
	uint64_t tick_ns = slow ? SLOW_TICK_NS : TICK_NS;
	if (capture->processes.pending.count)
		tick_ns = STARTING_JVM_TICK_NS;
	if (capture->options.continuous)
		tick_ns = capture->processes.pending.count ? 5 * TICK_NS : CONTINUOUS_TICK_NS;
	uint64_t wait_ns = MIN(deadline_ns - MIN(now_ns, deadline_ns), tick_ns);
	struct pollfd fds[] = {{wake_fd, POLLIN}, {capture->epoll_fd, POLLIN}};
	ppoll(fds, ARRAY_SIZE(fds), &(struct timespec){0, (long)wait_ns}, NULL);
	capture_control(capture)->loader_polls_slowly = false;
	struct epoll_event events[64];
	if (fds[1].revents)
		epoll_wait(capture->epoll_fd, events, ARRAY_SIZE(events), 0);
	return fds[0].revents;
}

struct error *capture_run(struct capture *capture, uint64_t deadline_ns, int wake_fd)
{
	for (;;) {
		bool woken = wait_for_work(capture, deadline_ns, wake_fd);
		ring_reader_drain(capture);
		struct error *err = run_periodic_work(capture);
		if (err || woken || clock_monotonic_ns() >= deadline_ns ||
		    capture_status(capture).ended)
			return err;
	}
}

struct profile *capture_cut(struct capture *capture)
{
	return window_close(capture, false);
}

struct profile *capture_finish(struct capture *capture)
{
	struct control *control = capture_control(capture);
	uint64_t now_ns = clock_monotonic_ns();
	if (!capture->started)
		window_open(capture, control->start_ns = now_ns);
	control->stop_ns = capture->started ? MIN(control->stop_ns, now_ns) : now_ns;
	follow_check_events(capture);
	return window_close(capture, true);
}

struct capture_status capture_status(const struct capture *capture)
{
	size_t processes = processes_count(&capture->processes);
	return (struct capture_status){
		.samples = capture->samples,
		.processes = processes,
		.ended = !processes && !targets_can_grow(&capture->targets),
	};
}

struct capture_cost capture_cost(const struct capture *capture)
{
	return programs_cost(capture->programs);
}
