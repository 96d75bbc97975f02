#include "capture/virtual/unmounted.h"

#include "base/alloc.h"
#include "base/clock.h"

#define SEARCHES_PER_SWEEP 10

struct scanned {
	uint64_t serial;
	struct runtime *runtime; // a reference of its own; after an exec the process has another
	const char *warning;
	char *failure;
	struct unmounted_waits waits;
};

static void start_reading(struct unmounted *unmounted, struct process *process, uint64_t start_ns)
{
	struct error *err = unmounted->scanner ? NULL
					       : virtual_scanner_create(unmounted->settings,
									&unmounted->scanner);
	if (err) {
		profile_warn_of(
			unmounted->processes->notes,
			error_wrap(err, "virtual threads that are not mounted are missing"));
		return;
	}
	pid_t pid = process->facts.pid;
	struct scanned scanned = {++unmounted->serial, runtime_share(process->runtime),
				  .waits = {unmounted->accounting, pid}};
	map_insert(&unmounted->by_pid, pid)->pointer = xmemdup(&scanned, sizeof(scanned));
	virtual_scanner_add(unmounted->scanner,
			    (struct schedule){pid, scanned.serial,
					      process->runtime->type->virtual_threads, start_ns});
}

static void destroy_scanned(struct scanned *scanned)
{
	unmounted_waits_clear(&scanned->waits);
	runtime_release(scanned->runtime);
	free(scanned->failure);
	free(scanned);
}

static void flush_process(struct unmounted *unmounted, struct scanned *scanned, uint64_t edge_ns)
{
	const struct process *process = processes_find(unmounted->processes, scanned->waits.pid);
	unmounted_waits_flush(&scanned->waits, process && process->ended_ns
						       ? MIN(process->ended_ns, edge_ns)
						       : edge_ns);
	struct profile *notes = unmounted->processes->notes;
	if (scanned->warning)
		profile_warn(notes, "%s", scanned->warning);
	if (scanned->failure)
		profile_warn(notes,
			     "virtual threads of pid %d that are not mounted are missing: %s",
			     scanned->waits.pid, scanned->failure);
}

static void stop_reading_ended(struct unmounted *unmounted, uint64_t now_ns)
{
	CLEANUP(vec_free) struct u32_vec ended = {0};
	MAP_FOREACH(entry, &unmounted->by_pid) {
		struct scanned *scanned = entry->value.pointer;
		const struct process *process =
			processes_find(unmounted->processes, (pid_t)entry->key);
		if (process && !process->ended_ns && process->runtime == scanned->runtime)
			continue;
		virtual_scanner_remove(unmounted->scanner, scanned->serial);
		flush_process(unmounted, scanned, MIN(now_ns, unmounted->control->stop_ns));
		destroy_scanned(scanned);
		VEC_PUSH(&ended, entry->key);
	}
	VEC_FOREACH(pid, &ended)
		map_remove(&unmounted->by_pid, *pid);
}

void unmounted_search(struct unmounted *unmounted, uint64_t start_ns)
{
	const struct capture_policy *policy = unmounted->settings.policy;
	uint64_t now_ns = clock_monotonic_ns();
	if (!policy || now_ns < unmounted->searched_ns + policy->sweep_ns / SEARCHES_PER_SWEEP)
		return;
	unmounted->searched_ns = now_ns;
	stop_reading_ended(unmounted, now_ns);
	MAP_FOREACH(entry, &unmounted->processes->by_pid) {
		struct process *process = entry->value.pointer;
		struct runtime *runtime = process->runtime;
		// A child that has not called exec shares its parent's runtime, but not its
		// threads.
		if (RUNTIME_HAS(runtime, virtual_threads) && !process->ended_ns &&
		    !process->forked && !map_find(&unmounted->by_pid, entry->key) &&
		    runtime->type->virtual_threads->are_in_use(runtime))
			start_reading(unmounted, process, start_ns);
	}
}

static void apply(struct unmounted *unmounted, const struct scan_result *result)
{
	struct scanned *scanned = map_get(&unmounted->by_pid, result->pid);
	struct process *process = processes_find(unmounted->processes, result->pid);
	if (!scanned || scanned->serial != result->serial || !process ||
	    process->runtime != scanned->runtime)
		return;
	scanned->warning = result->scan.warning ?: scanned->warning;
	if (result->kind != SCAN_FAILURE)
		unmounted_waits_apply(&scanned->waits, process, result);
	else if (!process->ended_ns)
		scanned->failure = xstrdup(result->failure->message);
}

void unmounted_catch_up(struct unmounted *unmounted, uint64_t until_ns)
{
	if (!unmounted->scanner)
		return;
	until_ns = MIN(until_ns, unmounted->edge_ns ?: unmounted->control->stop_ns);
	for (struct scan_result *result;
	     (result = virtual_scanner_take(unmounted->scanner, until_ns));) {
		apply(unmounted, result);
		scan_result_destroy(result);
	}
}

void unmounted_see_request_step(struct unmounted *unmounted, const struct request_step *step)
{
	if (!step->virtual_thread)
		return;
	// The message about a reply names its request, but not its process.
	bool is_reply = step->header.type == MESSAGE_REPLY;
	pid_t pid = is_reply ? requests_pid_of(unmounted->accounting->requests, step->request)
			     : (pid_t)step->header.pid;
	struct scanned *scanned = pid ? map_get(&unmounted->by_pid, pid) : NULL;
	if (scanned)
		unmounted_waits_see_mounted(&scanned->waits, step->virtual_thread,
					    step->header.time_ns, is_reply);
}

void unmounted_flush(struct unmounted *unmounted, bool last)
{
	uint64_t edge_ns = unmounted->edge_ns;
	if (last && unmounted->scanner)
		virtual_scanner_await_first_rounds(unmounted->scanner);
	unmounted_catch_up(unmounted, edge_ns);
	MAP_FOREACH(entry, &unmounted->by_pid)
		flush_process(unmounted, entry->value.pointer, edge_ns);
	unmounted->edge_ns = 0;
}

void unmounted_move(struct unmounted *unmounted, struct copier *copier)
{
	MAP_FOREACH(entry, &unmounted->by_pid)
		unmounted_waits_move(&((struct scanned *)entry->value.pointer)->waits, copier);
}

void unmounted_clear(struct unmounted *unmounted)
{
	virtual_scanner_destroy(unmounted->scanner);
	MAP_FOREACH(entry, &unmounted->by_pid)
		destroy_scanned(entry->value.pointer);
	map_clear(&unmounted->by_pid);
}
