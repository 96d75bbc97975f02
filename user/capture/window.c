#include "capture/window.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <sys/utsname.h>

// Names are kept from window to window, which saves looking them up again, up to about this much.
#define NAMES_LIMIT (4 << 20)

void window_open(struct windows *windows, uint64_t start_ns)
{
	peers_open_window(&windows->accounting->peers);
	windows->accounting->window_start_ns = start_ns;
	windows->accounting->to_unix_ns = clock_unix_ns() - clock_monotonic_ns();
	windows->dispatcher->requests->to_unix_ns = windows->accounting->to_unix_ns;
	VEC_FOREACH(trigger, windows->triggers)
		profile_add_event(windows->names->profile, &trigger->event);
}

static void list_threads(struct windows *windows, struct bpf_link *iterator, uint64_t edge_ns,
			 struct byte_vec *output)
{
	programs_control(windows->programs)->edge_ns = edge_ns;
	CLEANUP(error_destroy) struct error *err = programs_iterate(iterator, output);
	if (err) {
		profile_warn(windows->processes->notes, "open waits are missing: %s", err->message);
		output->count = 0;
	}
	// What is in the ring came first, and the listed processes' latest mappings are needed.
	dispatch_all(windows->dispatcher);
}

static struct process *process_of(struct windows *windows, const struct message_header *header)
{
	struct process *process = processes_find(windows->processes, (pid_t)header->pid);
	if (process && process->image)
		return process;
	return processes_get(windows->processes, (pid_t)header->pid, header->image);
}

void window_scan_open_waits(struct windows *windows, uint64_t before_ns)
{
	CLEANUP(vec_free) struct byte_vec listing = {0};
	list_threads(windows, windows->programs->links.scan_open_waits, before_ns, &listing);
	for (size_t at = 0; at < listing.count;) {
		const struct open_wait *wait = (const void *)(listing.items + at);
		at += offsetof(struct open_wait, addresses) + wait->kernel_depth * sizeof(uint64_t);
		accounting_walk_open_wait(windows->accounting, process_of(windows, &wait->header),
					  wait);
	}
	stacks_end_live_walks(windows->stacks);
}

static void flush_threads(struct windows *windows, uint64_t edge_ns)
{
	CLEANUP(vec_free) struct byte_vec listing = {0};
	CLEANUP(map_clear) struct map ended = {0};
	windows->dispatcher->ended_tids = &ended;
	list_threads(windows, windows->programs->links.report, edge_ns, &listing);
	windows->dispatcher->ended_tids = NULL;
	const struct thread_report *reports = (const void *)listing.items;
	for (size_t i = 0; i < listing.count / sizeof(*reports); i++) {
		const struct thread_report *report = &reports[i];
		// A thread that has ended since the listing has all its time attributed.
		if (map_find(&ended, report->thread.tid))
			continue;
		struct thread *thread =
			threads_get(windows->threads, process_of(windows, &report->header),
				    &report->thread, NULL, 0);
		accounting_flush(windows->accounting, thread, report);
	}
}

// The kernel does not say whose samples these were, so some may have been of other processes.
static void add_kernel_drops(struct windows *windows)
{
	struct profile *profile = windows->names->profile;
	VEC_FOREACH(trigger, windows->triggers) {
		uint64_t throttles =
			trigger->sampler ? sampler_take_throttles(trigger->sampler) : 0;
		profile_add_loss(profile, "throttled by the kernel", throttles);
		if (throttles)
			profile_warn(
				profile,
				"the kernel throttled '%s', and more samples may be missing than "
				"are counted as lost; use a longer interval, or raise `sysctl "
				"kernel.perf_event_max_sample_rate`",
				trigger->event.name);
	}
	uint64_t skipped = programs_count_skipped(windows->programs);
	profile_add_loss(profile, "skipped by the kernel", skipped - windows->reported_skips);
	windows->reported_skips = skipped;
}

static void add_losses(struct windows *windows, uint64_t time_ns)
{
	struct profile *profile = windows->names->profile;
	struct control now = *programs_control(windows->programs), *before = &windows->reported;
	uint64_t lost = 0;
	for (uint32_t event = 0; event <= EVENT_WAIT; event++) {
		struct sample sample = {
			.time_ns = time_ns,
			.count = now.losses[event].count - before->losses[event].count,
			.weight = now.losses[event].weight - before->losses[event].weight,
			.event = event,
		};
		lost += sample.count;
		// Lost time shows by itself, as gaps in the threads' timelines, and a lost
		// sample that is held shows if its slot is still in use.
		if (!sample.count || event == EVENT_WAIT ||
		    windows->triggers->items[event].is_held ||
		    trigger_is_timed(&windows->triggers->items[event]))
			continue;
		sample.stack =
			stacks_push(windows->stacks, 0, profile_add_marker(profile, MARKER_LOST));
		profile_add_sample(profile, sample);
	}
	uint64_t busy = MIN(now.scratch_busy - before->scratch_busy, lost);
	profile_add_loss(profile, "ring buffer full", lost - busy);
	profile_add_loss(profile, "no scratch space", busy);
	if (now.threads_missed != before->threads_missed)
		profile_warn(profile,
			     "some threads were not followed: the kernel had no memory for it");
	if (sideband_take_lost(windows->dispatcher->sideband))
		profile_warn(profile,
			     "processes started faster than they could be followed, so some "
			     "frames may lack names");
	*before = now;
}

// Opens the next window with a new profile for its names. A new epoch makes BPF send every stack
// again, but the messages that are already on their way have the earlier ids.
static void open_with_fresh_names(struct windows *windows, uint64_t start_ns)
{
	programs_control(windows->programs)->epoch++;
	CLEANUP(profile_destroy) struct profile *earlier = windows->names->profile;
	struct profile *fresh = profile_create(earlier->resolution_ns);
	CLEANUP(copier_clear) struct copier copier = {.to = fresh, .from = earlier};
	late_names_resolve(&windows->names->late, &copier);
	profile_restart(fresh);
	threads_move(windows->threads, &copier);
	pauses_move(windows->dispatcher->follower->pauses, &copier);
	requests_move(windows->dispatcher->requests, &copier);
	mounted_move(&windows->accounting->mounted, &copier);
	unmounted_move(windows->dispatcher->unmounted, &copier);
	accounting_forget(windows->accounting);
	names_forget(windows->names);
	windows->names->profile = fresh;
	windows->names_limit = NAMES_LIMIT + profile_memory(fresh);

	window_open(windows, start_ns);
	stacks_retire(windows->stacks, &copier);
	dispatch_all(windows->dispatcher);
	stacks_retire(windows->stacks, NULL);
}

static struct profile *take_samples(struct windows *windows, uint64_t end_ns)
{
	struct profile *collected = windows->names->profile;
	collected->start_ns =
		windows->accounting->window_start_ns + windows->accounting->to_unix_ns;
	collected->end_ns = end_ns + windows->accounting->to_unix_ns;
	add_losses(windows, collected->start_ns);
	add_kernel_drops(windows);

	struct profile *profile = profile_create(collected->resolution_ns);
	profile_merge_header(profile, collected);
	quotas_report(&windows->processes->quotas, profile);
	profile_merge_header(profile, windows->processes->notes);
	struct utsname system;
	if (uname(&system) == 0)
		profile_set_property(profile, PROPERTY_HOST, system.nodename);
	CLEANUP(copier_clear) struct copier copier = {.to = profile, .from = collected};
	late_names_resolve(&windows->names->late, &copier);
	VEC_FOREACH(sample, &collected->samples)
		copier_sample(&copier, sample);
	copier_tables(&copier);
	requests_close_window(windows->dispatcher->requests, &copier, end_ns);
	remedies_warn(&windows->names->remedies, windows->processes, profile);
	profile_restart(collected);
	processes_restart_notes(windows->processes);
	return profile;
}

static uint64_t request_of_thread(void *threads, uint32_t tid)
{
	const struct thread *thread = map_get(&((struct threads *)threads)->by_tid, tid);
	return thread ? thread->request : 0;
}

struct profile *window_close(struct windows *windows, bool last)
{
	windows->accounting->is_ending = last;
	if (programs_record_waits(windows->programs))
		window_scan_open_waits(windows, UINT64_MAX);
	uint64_t end_ns = MIN(programs_control(windows->programs)->stop_ns, clock_monotonic_ns());
	windows->dispatcher->unmounted->edge_ns = end_ns;
	if (programs_record_waits(windows->programs))
		flush_threads(windows, end_ns);
	else
		dispatch_all(windows->dispatcher);
	unmounted_flush(windows->dispatcher->unmounted, last);
	requests_reach_edge(windows->dispatcher->requests, end_ns, last, request_of_thread,
			    windows->threads);
	if (last) {
		held_finish(windows->dispatcher->held, windows->names->profile,
			    windows->accounting->window_start_ns + windows->accounting->to_unix_ns);
		processes_request_names(windows->processes, STAGE_END);
		struct processes *processes = windows->processes;
		processes->binaries.loader->waits_for_downloads =
			processes->options->policy->waits_for_downloads;
	}

	contexts_end_window(windows->dispatcher->contexts, last);
	pauses_close_window(windows->dispatcher->follower->pauses, end_ns, last);
	struct profile *profile = take_samples(windows, end_ns);
	if (last)
		return profile;
	threads_sweep(windows->threads);
	walk_budget_divide(&windows->accounting->budget, windows->processes);
	virtual_labels_forget(&windows->accounting->virtual_labels);
	size_t held = profile_memory(windows->names->profile) + stacks_memory(windows->stacks);
	if (held > MAX(windows->names_limit, NAMES_LIMIT) || names_are_outdated(windows->names))
		open_with_fresh_names(windows, end_ns);
	else
		window_open(windows, end_ns);
	return profile;
}
