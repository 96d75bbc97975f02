#include "capture/parts.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <sys/utsname.h>

// Names are kept from window to window, which saves looking them up again, up to about this much.
#define NAMES_LIMIT (4 << 20)

void window_open(struct capture *capture, uint64_t start_ns)
{
	capture->accounting.window_start_ns = start_ns;
	capture->accounting.to_unix_ns = clock_unix_ns() - clock_monotonic_ns();
	VEC_FOREACH(trigger, &capture->triggers)
		profile_add_event(capture->names.profile, &trigger->event);
}

static void list_threads(struct capture *capture, struct bpf_link *iterator, uint64_t edge_ns,
			 struct byte_vec *output)
{
	capture_control(capture)->edge_ns = edge_ns;
	CLEANUP(error_destroy) struct error *err = programs_iterate(iterator, output);
	if (err) {
		profile_warn(capture->processes.notes, "open waits are missing: %s", err->message);
		output->count = 0;
	}
	// What is in the ring came first, and the listed processes' latest mappings are needed.
	ring_reader_drain(capture);
}

static struct process *process_of(struct capture *capture, const struct message_header *header)
{
	struct process *process = processes_find(&capture->processes, (pid_t)header->pid);
	if (process && process->image)
		return process;
	return processes_get(&capture->processes, (pid_t)header->pid, header->image);
}

void window_scan_open_waits(struct capture *capture, uint64_t before_ns)
{
	CLEANUP(vec_free) struct byte_vec listing = {0};
	list_threads(capture, capture->programs->links.scan_open_waits, before_ns, &listing);
	for (size_t at = 0; at < listing.count;) {
		const struct open_wait *wait = (const void *)(listing.items + at);
		at += offsetof(struct open_wait, addresses) + wait->kernel_depth * sizeof(uint64_t);
		accounting_walk_open_wait(&capture->accounting, process_of(capture, &wait->header),
					  wait);
	}
}

static void flush_threads(struct capture *capture, uint64_t edge_ns)
{
	CLEANUP(vec_free) struct byte_vec listing = {0};
	CLEANUP(map_clear) struct map ended = {0};
	capture->ended_tids = &ended;
	list_threads(capture, capture->programs->links.report, edge_ns, &listing);
	capture->ended_tids = NULL;
	const struct thread_report *reports = (const void *)listing.items;
	for (size_t i = 0; i < listing.count / sizeof(*reports); i++) {
		const struct thread_report *report = &reports[i];
		// One that has ended since the listing has been paid in full.
		if (map_find(&ended, report->thread.tid))
			continue;
		struct thread *thread =
			threads_get(&capture->threads, process_of(capture, &report->header),
				    &report->thread, 0, 0);
		accounting_flush(&capture->accounting, thread, report);
	}
}

static void add_losses(struct capture *capture, uint64_t time_ns)
{
	struct profile *profile = capture->names.profile;
	struct control now = *capture_control(capture), *before = &capture->reported;
	uint64_t lost = 0;
	for (uint32_t event = 0; event <= EVENT_WAIT; event++) {
		struct sample sample = {
			.time_ns = time_ns,
			.count = now.losses[event].count - before->losses[event].count,
			.weight = now.losses[event].weight - before->losses[event].weight,
			.event = event,
		};
		lost += sample.count;
		// Lost time shows by itself, as gaps in the threads' timelines.
		if (!sample.count || event == EVENT_WAIT ||
		    capture->triggers.items[event].source->covers)
			continue;
		sample.stack =
			stacks_push(&capture->stacks, 0, profile_add_marker(profile, MARKER_LOST));
		profile_add_sample(profile, sample);
	}
	uint64_t busy = MIN(now.scratch_busy - before->scratch_busy, lost);
	profile_add_loss(profile, "ring buffer full", lost - busy);
	profile_add_loss(profile, "no scratch space", busy);
	if (now.threads_missed != before->threads_missed)
		profile_warn(profile,
			     "some threads were not followed: the kernel had no memory for it");
	if (sideband_take_lost(capture->sideband))
		profile_warn(profile,
			     "processes started faster than they could be followed, so some "
			     "frames may lack names");
	*before = now;
}

// A new epoch has BPF send every stack again.
static void start_names_afresh(struct capture *capture)
{
	capture_control(capture)->epoch++;
	struct profile *fresh = profile_create(capture->options.resolution_ns);
	CLEANUP(copier_clear) struct copier copier = {.to = fresh, .from = capture->names.profile};
	names_resolve_late(&capture->names, &copier);
	profile_restart(fresh);
	threads_move(&capture->threads, &copier);
	accounting_forget(&capture->accounting);
	stacks_forget(&capture->stacks);
	names_forget(&capture->names);
	profile_destroy(capture->names.profile);
	capture->names.profile = fresh;
	capture->names_limit = NAMES_LIMIT + profile_memory(fresh);
}

static struct profile *take_samples(struct capture *capture, uint64_t end_ns)
{
	struct profile *collected = capture->names.profile;
	collected->start_ns = capture->accounting.window_start_ns + capture->accounting.to_unix_ns;
	collected->end_ns = end_ns + capture->accounting.to_unix_ns;
	add_losses(capture, collected->start_ns);

	struct profile *profile = profile_create(collected->resolution_ns);
	profile_merge_header(profile, collected);
	profile_merge_header(profile, capture->processes.notes);
	struct utsname system;
	if (uname(&system) == 0)
		profile_set_property(profile, PROPERTY_HOST, system.nodename);
	CLEANUP(copier_clear) struct copier copier = {.to = profile, .from = collected};
	names_resolve_late(&capture->names, &copier);
	VEC_FOREACH(sample, &collected->samples)
		copier_sample(&copier, sample);
	profile_restart(collected);
	profile_restart(capture->processes.notes);
	return profile;
}

struct profile *window_close(struct capture *capture, bool last)
{
	if (capture->records_waits)
		window_scan_open_waits(capture, UINT64_MAX);
	uint64_t end_ns = MIN(capture_control(capture)->stop_ns, clock_monotonic_ns());
	if (capture->records_waits)
		flush_threads(capture, end_ns);
	else
		ring_reader_drain(capture);
	if (last)
		follow_request_perf_maps(capture, true);

	struct profile *profile = take_samples(capture, end_ns);
	if (last)
		return profile;
	threads_sweep(&capture->threads);
	size_t held = profile_memory(capture->names.profile) + stacks_memory(&capture->stacks);
	if (held > MAX(capture->names_limit, NAMES_LIMIT))
		start_names_afresh(capture);
	window_open(capture, end_ns);
	return profile;
}
