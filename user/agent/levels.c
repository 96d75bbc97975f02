#include "agent/levels.h"

#include "agent/level_rounds.h"
#include "base/alloc.h"
#include "base/map.h"
#include "base/worker.h"
#include "profile/model/copy.h"
#include "profile/model/memory_kind.h"

struct round {
	struct job job;
	struct level_rounds *rounds;
	struct level_subjects subjects;
	struct profile *result;
};

struct agent_levels {
	unsigned wanted;
	const struct target *target;
	struct worker *worker;
	struct round round;	// the worker's, while it has a job
	struct profile *latest; // or NULL
};

static void run_round(struct job *job)
{
	struct round *round = (struct round *)job;
	round->result = level_rounds_run(round->rounds, &round->subjects);
}

struct error *agent_levels_create(const struct level_plan *plan, const struct target *target,
				  uint64_t window_ns, struct agent_levels **ret)
{
	struct worker *worker = NULL;
	struct error *err = worker_create("smolder-levels", 1, &worker);
	if (err)
		return err;
	*ret = xcalloc(1, sizeof(**ret));
	**ret = (struct agent_levels){
		plan->levels, target, worker, {{run_round}, level_rounds_create(plan, window_ns)}};
	return NULL;
}

void agent_levels_destroy(struct agent_levels *levels)
{
	if (!levels)
		return;
	worker_take(levels->worker, UINT64_MAX);
	worker_destroy(levels->worker);
	level_rounds_destroy(levels->round.rounds);
	VEC_FREE(&levels->round.subjects);
	profile_destroy(levels->round.result);
	profile_destroy(levels->latest);
	free(levels);
}

static bool is_named(const struct target *target, pid_t pid)
{
	VEC_FOREACH(named, &target->pids)
		if (*named == pid)
			return true;
	return false;
}

static void add_to_window(const struct profile *latest, struct capture *capture,
			  const struct level_subjects *subjects, struct profile *window)
{
	CLEANUP(map_clear) struct map labels_by_pid = {0};
	VEC_FOREACH(subject, subjects)
		map_insert(&labels_by_pid, subject->pid)->number =
			capture_label_process(capture, subject->pid, window);
	CLEANUP(copier_clear) struct copier copier = {.to = window, .from = latest};
	VEC_FOREACH(source, &latest->samples) {
		const union map_value *labels = map_find(
			&labels_by_pid,
			strtoul(profile_label(latest, source->labels, LABEL_PID), NULL, 10));
		if (!labels)
			continue;
		struct sample sample = *source;
		sample.event = profile_add_event(window, &latest->events.items[source->event]);
		sample.stack = copier_stack(&copier, source->stack);
		sample.labels =
			profile_set_label(window, labels->number, LABEL_MEMORY_KIND,
					  profile_label(latest, source->labels, LABEL_MEMORY_KIND));
		profile_add_sample(window, sample);
	}
	VEC_FOREACH(warning, &latest->warnings)
		profile_warn(window, "%s", *warning);
}

void agent_levels_turn(struct agent_levels *levels, struct capture *capture, struct profile *window)
{
	if (!levels)
		return;
	if (worker_take(levels->worker, 0)) {
		profile_destroy(levels->latest);
		levels->latest = TAKE(levels->round.result);
	}
	CLEANUP(vec_free) struct followed_processes followed = {0};
	CLEANUP(vec_free) struct level_subjects subjects = {0};
	capture_list_processes(capture, &followed);
	VEC_FOREACH(process, &followed) {
		unsigned wanted = process->has_levels ? levels->wanted
				  : is_named(levels->target, process->pid)
					  ? levels_of_any_process(levels->wanted)
					  : 0;
		if (wanted)
			VEC_PUSH(&subjects, {process->pid, process->image, wanted});
	}
	if (window && levels->latest)
		add_to_window(levels->latest, capture, &subjects, window);
	if (worker_count(levels->worker) || (!subjects.count && !levels->round.subjects.count))
		return;
	levels->round.subjects.count = 0;
	VEC_APPEND(&levels->round.subjects, subjects.items, subjects.count);
	if (!worker_submit(levels->worker, &levels->round.job))
		levels->round.subjects.count = 0;
}
