#include "capture/capture.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "capture/hotplug.h"
#include "capture/limit/cpu_limit.h"
#include "capture/setup.h"
#include "capture/window.h"

#include <malloc.h>
#include <poll.h>
#include <sys/epoll.h>

// Ended processes hold their files and tables until the next sweep. Once this many have ended, the
// sweep comes after a second, whatever the policy says.
#define MANY_ENDS 64
// Closing a window can need a file too, so the capture may wait for files this long past the
// window's end.
#define DEADLINE_GRACE_NS (250 * NS_PER_MS)
#define MIN_WAIT_SCAN_NS (50 * NS_PER_MS)
#define MAX_WAIT_SCAN_NS (2 * NS_PER_S)

// This file owns the parts and connects them. No part sees the whole.
struct capture {
	struct capture_options options;
	struct targets targets;
	struct trigger_vec triggers;
	struct programs *programs;
	struct message_queue *messages;
	struct sideband *sideband;
	struct resume *resume; // or NULL
	int epoll_fd;
	struct loader loader;

	struct processes processes;
	struct names names;
	struct stacks stacks;
	struct threads threads;
	struct contexts contexts;
	struct accounting accounting;
	struct requests requests;
	struct pauses pauses;
	struct unmounted unmounted;
	struct held held;
	struct follower follower;
	struct dispatcher dispatcher;
	struct windows windows;
	struct cpu_limit cpu_limit;

	bool is_connected, started;
	uint64_t swept_ns, waits_scanned_ns;
};

static void empty_kernel_buffers(void *context)
{
	struct capture *capture = context;
	message_queue_fetch(capture->messages);
	sideband_fetch(capture->sideband);
}

static struct error *open_kernel_parts(struct capture *capture)
{
	struct error *err =
		setup_programs(&capture->options, &capture->triggers, &capture->programs);
	if (err)
		return err;
	capture->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (capture->epoll_fd < 0)
		return error_errno(errno, "cannot create an epoll instance");
	bool prompt = capture->options.policy->wakes_on_changes && !capture->options.target.all;
	err = sideband_create(capture->epoll_fd, prompt, &capture->sideband);
	err = err ?: message_queue_create(capture->programs, capture->epoll_fd, &capture->messages);
	// Before the start, no window can be late.
	capture->loader = (struct loader){
		.while_waiting = empty_kernel_buffers,
		.context = capture,
		.patience_ns = interactive_policy.file_patience_ns,
		.deadline_ns = UINT64_MAX,
	};
	err = err ?: loader_start(&capture->loader, capture->epoll_fd);
	err = err ?: programs_attach(capture->programs);
	if (!err && programs_record_waits(capture->programs))
		err = resume_create(capture->programs, &capture->resume);
	return err;
}

static void connect_virtual_threads(struct capture *capture)
{
	struct programs *programs = capture->programs;
	const struct capture_options *options = &capture->options;
	capture->accounting.virtual_labels.limit = options->policy->max_named_virtual_threads;
	if (!programs_record_waits(programs) || !options->policy->virtual_threads_per_second)
		return;
	capture->unmounted = (struct unmounted){
		.processes = &capture->processes,
		.accounting = &capture->accounting,
		.control = programs_control(programs),
		.settings = {options->policy, capture->accounting.interval_ns, options->max_depth,
			     options->requests ? bpf_map__fd(programs->maps.watched_threads) : -1},
	};
}

static void connect_parts(struct capture *capture)
{
	struct programs *programs = capture->programs;
	capture->is_connected = true;
	capture->processes = (struct processes){
		.options = &capture->options,
		.notes = profile_create(RESOLUTION_NONE),
		.map_fd = bpf_map__fd(programs->maps.processes),
		.contexts_fd = bpf_map__fd(programs->maps.contexts),
		.has_contexts = &programs_control(programs)->has_contexts,
	};
	binaries_init(&capture->processes.binaries, &capture->loader,
		      bpf_map__fd(programs->maps.table_nodes), capture->options.lines);
	capture->names = (struct names){
		.processes = &capture->processes,
		.profile = profile_create(capture->options.resolution_ns),
		.late.binaries = &capture->processes.binaries,
		.kernel = {&capture->loader, {programs}},
	};
	capture->stacks =
		(struct stacks){&capture->names, host_walker_create(capture->options.max_depth)};
	capture->threads = (struct threads){&capture->names};
	capture->accounting =
		accounting_make(&capture->triggers, &capture->stacks, &capture->threads,
				programs->rodata->settings.wait_interval_ns);
	capture->contexts = (struct contexts){&capture->names, programs->rodata->settings.lacks};
	capture->accounting.contexts = &capture->contexts;
	capture->accounting.requests = &capture->requests;
	if (capture->options.requests)
		capture->requests =
			requests_make(programs_control(programs), &capture->names.profile,
				      triggers_find_with(&capture->triggers, TRAIT_ALL_TIME)->index,
				      capture->options.policy->listed_requests);
	capture->accounting.wakers.shows_all = capture->options.wakers;
	capture->accounting.wakers.shows_holders = capture->options.requests;
	capture->accounting.counts_idle_waits = capture->options.policy->counts_idle_waits;
	if (programs_record_waits(programs))
		capture->accounting.budget = walk_budget_start(
			programs_control(programs), capture->options.policy,
			capture->accounting.interval_ns, programs->rodata->settings.cpus);
	capture->accounting.peers.polled_fd = bpf_map__fd(programs->maps.polled_descriptors);
	capture->pauses = (struct pauses){programs, &capture->accounting};
	connect_virtual_threads(capture);
	capture->held = (struct held){programs, &capture->triggers};
	capture->cpu_limit = (struct cpu_limit){&capture->options, programs, &capture->triggers};
	capture->follower = (struct follower){
		.pauses = &capture->pauses,
		.policy = capture->options.policy,
		.targets = &capture->targets,
		.programs = programs,
		.processes = &capture->processes,
		.triggers = &capture->triggers,
	};
	capture->dispatcher = (struct dispatcher){
		.messages = capture->messages,
		.sideband = capture->sideband,
		.follower = &capture->follower,
		.processes = &capture->processes,
		.stacks = &capture->stacks,
		.threads = &capture->threads,
		.accounting = &capture->accounting,
		.contexts = &capture->contexts,
		.unmounted = &capture->unmounted,
		.requests = &capture->requests,
		.held = &capture->held,
	};
	capture->windows = (struct windows){
		.programs = programs,
		.triggers = &capture->triggers,
		.dispatcher = &capture->dispatcher,
		.processes = &capture->processes,
		.names = &capture->names,
		.stacks = &capture->stacks,
		.threads = &capture->threads,
		.accounting = &capture->accounting,
	};
}

static void clear_parts(struct capture *capture)
{
	unmounted_clear(&capture->unmounted);
	virtual_labels_forget(&capture->accounting.virtual_labels);
	accounting_forget(&capture->accounting);
	requests_clear(&capture->requests);
	pauses_clear(&capture->pauses);
	held_clear(&capture->held);
	cpu_limit_clear(&capture->cpu_limit);
	threads_clear(&capture->threads);
	stacks_clear(&capture->stacks);
	names_clear(&capture->names);
	processes_clear(&capture->processes);
	profile_destroy(capture->processes.notes);
	follower_clear(&capture->follower);
}

static struct error *check_wakers(const struct capture *capture)
{
	VEC_FOREACH(trigger, &capture->triggers)
		if (trigger_is_timed(trigger))
			return NULL;
	return error_hint(error_usage("--wakers needs an event that records waits"),
			  "add -e offcpu, -e wall or -e lock");
}

struct error *capture_create(const struct capture_options *options, struct capture **ret)
{
	CLEANUP(capture_destroy) struct capture *capture = xcalloc(1, sizeof(*capture));
	capture->options = *options;
	capture->options.max_depth = options->max_depth ?: DEFAULT_DEPTH;
	capture->options.policy = options->policy ?: &interactive_policy;
	capture->epoll_fd = -1;
	struct error *err = triggers_parse(options, &capture->triggers);
	if (!err && options->wakers)
		err = check_wakers(capture);
	err = err ?: targets_prepare(&capture->targets, &capture->options.target);
	err = err ?: open_kernel_parts(capture);
	if (err)
		return err;
	connect_parts(capture);
	// Slow work is better done before a launched program runs than while it starts.
	if (options->target.awaits_exec)
		kernel_names_prepare(&capture->names.kernel);
	err = follow_targets(&capture->follower);
	if (err)
		return err;
	capture->swept_ns = clock_monotonic_ns();
	// The first round asks for the targets' unwind tables, and the second gives them to BPF.
	dispatch_all(&capture->dispatcher);
	loader_wait(&capture->loader, LOAD_TABLES, NULL);
	loader_wait(&capture->loader, LOAD_SYMBOLS, NULL);
	dispatch_all(&capture->dispatcher);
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
	loader_clear(&capture->loader);
	if (capture->is_connected)
		clear_parts(capture);
	sideband_destroy(capture->sideband);
	resume_destroy(capture->resume);
	message_queue_destroy(capture->messages);
	programs__destroy(capture->programs);
	cleanup_close(&capture->epoll_fd);
	targets_clear(&capture->targets);

	free(capture);
}

struct error *capture_start(struct capture *capture)
{
	processes_request_names(&capture->processes, STAGE_START);
	// A probe may need a function that only a downloaded file names.
	capture->loader.waits_for_downloads = true;
	struct error *err = follow_attach_events(&capture->follower);
	capture->loader.waits_for_downloads = false;
	capture->loader.patience_ns = capture->options.policy->file_patience_ns;
	if (err)
		return err;
	struct control *control = programs_control(capture->programs);
	capture->started = true;
	uint64_t duration_ns = capture->options.duration_ns;
	// BPF counts no time until `stop_ns` is set, so no work may come between these two.
	control->start_ns = clock_monotonic_ns();
	__atomic_store_n(&control->stop_ns,
			 duration_ns ? control->start_ns + duration_ns : UINT64_MAX,
			 __ATOMIC_SEQ_CST);
	capture->waits_scanned_ns = capture->dispatcher.new_code_ns = control->start_ns;
	window_open(&capture->windows, control->start_ns);
	unmounted_search(&capture->unmounted, control->start_ns);
	return NULL;
}

// The scans are frequent at first, for programs that end soon, and then become rarer.
static void scan_open_waits_if_due(struct capture *capture, uint64_t now_ns)
{
	uint64_t age_ns = now_ns - programs_control(capture->programs)->start_ns;
	uint64_t pause_ns = MIN(MAX(age_ns / 4, MIN_WAIT_SCAN_NS), MAX_WAIT_SCAN_NS);
	if (now_ns < capture->waits_scanned_ns + pause_ns)
		return;
	window_scan_open_waits(&capture->windows, now_ns - pause_ns / 2);
	capture->waits_scanned_ns = clock_monotonic_ns();
}

static void check_cpus(struct capture *capture)
{
	hotplug_renew_cpus(capture->sideband, capture->resume, &capture->triggers,
			   capture->processes.notes);
}

static struct error *run_periodic_work(struct capture *capture)
{
	uint64_t now_ns = clock_monotonic_ns();
	const struct capture_policy *policy = capture->options.policy;
	if (capture->started && programs_record_waits(capture->programs) &&
	    policy->scans_waits_early)
		scan_open_waits_if_due(capture, now_ns);
	if (capture->started) {
		processes_request_names(&capture->processes, STAGE_RUNNING);
		unmounted_search(&capture->unmounted, 0);
		profile_warn_of(capture->processes.notes,
				cpu_limit_check(&capture->cpu_limit, now_ns));
	}
	bool is_urgent = capture->dispatcher.unswept_ends >= MANY_ENDS;
	if (now_ns > capture->swept_ns + (is_urgent ? NS_PER_S : policy->sweep_ns)) {
		capture->dispatcher.unswept_ends = 0;
		capture->swept_ns = now_ns;
		capture->follower.must_search |= targets_can_grow(&capture->targets);
		processes_sweep(&capture->processes, now_ns);
		check_cpus(capture);
	}
	if (capture->processes.failure)
		return TAKE(capture->processes.failure);
	return capture->follower.must_search ? follow_targets(&capture->follower) : NULL;
}

// Returns whether `wake_fd` is readable.
static bool wait_for_work(struct capture *capture, uint64_t deadline_ns, int wake_fd)
{
	uint64_t now_ns = clock_monotonic_ns();
	const struct capture_policy *policy = capture->options.policy;
	bool is_quiet =
		policy->quiet_poll_ns && now_ns > capture->dispatcher.new_code_ns + NS_PER_S;
	programs_control(capture->programs)->loader_polls_slowly = is_quiet;
	uint64_t tick_ns = is_quiet ? policy->quiet_poll_ns : policy->poll_ns;
	if (capture->processes.pending.count)
		tick_ns = policy->starting_poll_ns;
	if (message_queue_has_backlog(capture->messages))
		tick_ns = MIN(tick_ns, policy->starting_poll_ns);
	uint64_t wait_ns = MIN(deadline_ns - MIN(now_ns, deadline_ns), tick_ns);
	struct pollfd fds[] = {{wake_fd, POLLIN}, {capture->epoll_fd, POLLIN}};
	ppoll(fds, ARRAY_SIZE(fds), &(struct timespec){0, (long)wait_ns}, NULL);
	programs_control(capture->programs)->loader_polls_slowly = false;
	struct epoll_event events[64];
	if (fds[1].revents)
		epoll_wait(capture->epoll_fd, events, ARRAY_SIZE(events), 0);
	return fds[0].revents;
}

struct error *capture_run(struct capture *capture, uint64_t deadline_ns, int wake_fd)
{
	if (capture->options.policy->keeps_deadlines &&
	    deadline_ns < UINT64_MAX - DEADLINE_GRACE_NS)
		capture->loader.deadline_ns = deadline_ns + DEADLINE_GRACE_NS;
	for (;;) {
		bool woken = wait_for_work(capture, deadline_ns, wake_fd);
		dispatch_all(&capture->dispatcher);
		struct error *err = run_periodic_work(capture);
		if (err || woken || clock_monotonic_ns() >= deadline_ns ||
		    capture_status(capture).ended)
			return err;
	}
}

struct profile *capture_cut(struct capture *capture)
{
	check_cpus(capture);
	cpu_limit_report(&capture->cpu_limit, capture->names.profile);
	return window_close(&capture->windows, false);
}

struct profile *capture_finish(struct capture *capture)
{
	struct control *control = programs_control(capture->programs);
	uint64_t now_ns = clock_monotonic_ns();
	if (!capture->started)
		window_open(&capture->windows, control->start_ns = now_ns);
	control->stop_ns = capture->started ? MIN(control->stop_ns, now_ns) : now_ns;
	check_cpus(capture);
	follow_check_events(&capture->follower);
	cpu_limit_report(&capture->cpu_limit, capture->names.profile);
	return window_close(&capture->windows, true);
}

struct capture_status capture_status(const struct capture *capture)
{
	size_t processes = processes_count(&capture->processes);
	return (struct capture_status){
		.samples = capture->dispatcher.samples,
		.processes = processes,
		.slowdown = capture->cpu_limit.governor.slowdown,
		.ended = !processes && !targets_can_grow(&capture->targets),
	};
}

void capture_list_processes(const struct capture *capture, struct followed_processes *list)
{
	MAP_FOREACH(entry, &capture->processes.by_pid) {
		const struct process *process = entry->value.pointer;
		if (!process->ended_ns)
			VEC_PUSH(list, {process->facts.pid, process->image,
					RUNTIME_HAS(process->runtime, has_levels)});
	}
}

uint32_t capture_label_process(struct capture *capture, pid_t pid, struct profile *profile)
{
	struct process *process = processes_find(&capture->processes, pid);
	struct profile *names = capture->names.profile;
	CLEANUP(copier_clear) struct copier copier = {.to = profile, .from = names};
	return copier_labels(&copier, process_labels(&capture->processes, process, names));
}

struct capture_cost capture_cost(const struct capture *capture)
{
	return programs_cost(capture->programs);
}
