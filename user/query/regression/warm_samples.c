#include "query/regression/warm_samples.h"

#include "base/alloc.h"
#include "base/text.h"
#include "profile/model/classify.h"
#include "query/fleet.h"

// A young process is still warming up if its share of cold time (see `cold_ns`) exceeds the old
// version's share by COLD_EXCESS. Code that stays cold past LONGEST_WARM_UP_MINUTES is a
// regression.
#define LONGEST_WARM_UP_MINUTES 10
#define COLD_EXCESS 0.08
// A large service is judged by some of its processes, which bounds the memory.
#define MIN_PROCESSES 4
#define MAX_PROCESSES 32
#define MAX_SAMPLES 500000

static const char *const kept_labels[] = {LABEL_VERSION, LABEL_HOST, LABEL_PID, LABEL_ENDPOINT};

static uint32_t minute_of(const struct warm_samples *samples, uint64_t time_ns)
{
	return (time_ns - samples->query.from_ns) / DEPLOY_MINUTE_NS;
}

static char *process_key(const struct profile *profile, uint32_t labels)
{
	return xasprintf("%s\n%s\n%s", profile_label(profile, labels, LABEL_PID) ?: "",
			 profile_label(profile, labels, LABEL_HOST) ?: "",
			 profile_label(profile, labels, LABEL_VERSION) ?: "");
}

struct cell *warm_samples_find_cell(const struct warm_samples *samples,
				    const struct profile *profile, uint32_t labels,
				    uint64_t time_ns)
{
	CLEANUP(free) char *key = process_key(profile, labels);
	uint32_t process;
	if (!intern_find(&samples->process_keys, key, strlen(key), &process))
		return NULL;
	const union map_value *index =
		map_find(&samples->cell_of, (uint64_t)process << 32 | minute_of(samples, time_ns));
	return index ? &samples->cells.items[index->number] : NULL;
}

static void add_cell(struct warm_samples *samples, const struct deploy *deploy,
		     const struct profile *sums, const struct sample *sum)
{
	const char *version = profile_label(sums, sum->labels, LABEL_VERSION) ?: "";
	if (!text_equals(version, deploy->before) && !text_equals(version, deploy->after))
		return;
	CLEANUP(free) char *key = process_key(sums, sum->labels);
	uint32_t index = intern_add(&samples->process_keys, key, strlen(key));
	uint32_t minute = minute_of(samples, sum->time_ns);
	if (index == samples->processes.count)
		VEC_PUSH(&samples->processes,
			 {text_equals(version, deploy->after) ? SIDE_AFTER : SIDE_BEFORE,
			  intern_string(&samples->hosts,
					profile_label(sums, sum->labels, LABEL_HOST) ?: ""),
			  minute});
	struct sampled_process *process = &samples->processes.items[index];
	process->first_minute = MIN(process->first_minute, minute);
	process->minutes++;
	process->samples += sum->count;
	map_insert(&samples->cell_of, (uint64_t)index << 32 | minute)->number =
		samples->cells.count;
	VEC_PUSH(&samples->cells, {process->side, index, minute});
}

static struct error *list_cells(struct store *store, const struct deploy *deploy,
				struct warm_samples *samples)
{
	struct store_query query = samples->query;
	query.without_stacks = true;
	query.labels.count--; // leaves out the endpoint
	CLEANUP(profile_destroy) struct profile *sums = NULL;
	struct error *err = store_query(store, &query, &sums);
	if (err)
		return err;
	VEC_FOREACH(sum, &sums->samples)
		add_cell(samples, deploy, sums, sum);
	return NULL;
}

static int compare_longest_first(const void *left, const void *right)
{
	const struct sampled_process *a = *(const void *const *)left,
				     *b = *(const void *const *)right;
	return COMPARE(b->minutes, a->minutes)
		       ?: strcmp(a->host, b->host) ?: COMPARE(a->samples, b->samples);
}

// Returns false if either version has no process that ran for more than one minute.
static bool choose_processes(struct warm_samples *samples)
{
	CLEANUP(vec_free) VEC(struct sampled_process *) order = {0};
	VEC_FOREACH(process, &samples->processes)
		if (process->minutes > 1)
			VEC_PUSH(&order, process);
	VEC_SORT(&order, compare_longest_first);
	CLEANUP(vec_free) struct string_vec hosts = {0};
	uint64_t chosen[SIDE_COUNT] = {0}, sampled[SIDE_COUNT] = {0};
	VEC_FOREACH(entry, &order) {
		struct sampled_process *process = *entry;
		uint64_t *count = &chosen[process->side];
		if (*count >=
		    (sampled[process->side] < MAX_SAMPLES ? MAX_PROCESSES : MIN_PROCESSES))
			continue;
		process->is_read = true;
		++*count;
		sampled[process->side] += process->samples;
		VEC_PUSH(&hosts, process->host);
	}
	if (hosts.count < order.count)
		samples->conditions[samples->query.where.count++] =
			fleet_condition_any(LABEL_HOST, &hosts);
	return chosen[SIDE_BEFORE] && chosen[SIDE_AFTER];
}

static uint32_t age_minutes(const struct warm_samples *samples, const struct cell *cell)
{
	return cell->minute - samples->processes.items[cell->process].first_minute;
}

static bool is_young(const struct warm_samples *samples, const struct cell *cell)
{
	return age_minutes(samples, cell) < LONGEST_WARM_UP_MINUTES;
}

static double cold_share(const struct warm_samples *samples, enum deploy_side side)
{
	double cold_ns = 0, all_ns = 0;
	VEC_FOREACH(cell, &samples->cells) {
		if (cell->counts && cell->side == side &&
		    (side == SIDE_BEFORE || is_young(samples, cell))) {
			cold_ns += (double)cell->cold_ns;
			all_ns += (double)cell->all_ns;
		}
	}
	return cold_ns / MAX(all_ns, 1);
}

static void leave_out_warm_up(struct warm_samples *samples)
{
	VEC_FOREACH(cell, &samples->cells)
		cell->counts = cell->all_ns && samples->processes.items[cell->process].is_read &&
			       age_minutes(samples, cell) >= WARM_UP_MINUTES;
	double usual = cold_share(samples, SIDE_BEFORE);
	VEC_FOREACH(cell, &samples->cells)
		if (cell->side == SIDE_AFTER && is_young(samples, cell) &&
		    (double)cell->cold_ns > (usual + COLD_EXCESS) * (double)cell->all_ns)
			cell->counts = false;
	samples->cold_percent = 100 * MAX(cold_share(samples, SIDE_AFTER) - usual, 0);
}

static bool is_cold(enum category category)
{
	return category == CATEGORY_INTERPRETER || category == CATEGORY_C1 ||
	       (category >= CATEGORY_CLASS_VERIFY && category <= CATEGORY_LAMBDA_INIT);
}

static void add_points(struct warm_samples *samples)
{
	const struct profile *profile = samples->profile;
	CLEANUP(classifier_clear) struct classifier classifier = {profile};
	CLEANUP(map_clear) struct map cells_by_labels = {0};
	VEC_FOREACH(sample, &profile->samples) {
		uint64_t key = (uint64_t)sample->labels << 32 | minute_of(samples, sample->time_ns);
		union map_value *known = map_insert(&cells_by_labels, key);
		struct cell *cell = known->pointer =
			known->pointer
				?: warm_samples_find_cell(samples, profile, sample->labels,
							  sample->time_ns);
		if (!cell)
			continue;
		enum category category = classifier_sample(&classifier, sample);
		cell->all_ns += sample->weight;
		cell->cold_ns += is_cold(category) ? sample->weight : 0;
		if (category != CATEGORY_JIT)
			VEC_PUSH(&samples->points,
				 {cell - samples->cells.items, sample->stack,
				  profile_label(profile, sample->labels, LABEL_ENDPOINT),
				  sample->count, (double)sample->weight});
	}
	leave_out_warm_up(samples);
	size_t kept = 0;
	VEC_FOREACH(point, &samples->points) {
		struct cell *cell = &samples->cells.items[point->cell];
		if (!cell->counts)
			continue;
		cell->work = cell->cpu_ns += point->cpu_ns;
		samples->points.items[kept++] = *point;
	}
	samples->points.count = kept;
}

struct error *warm_samples_read(struct store *store, const struct deploy *deploy,
				const struct store_query *range, struct warm_samples *ret)
{
	ret->conditions[0] = fleet_condition(LABEL_SERVICE, deploy->service);
	ret->conditions[1] = fleet_condition(LABEL_NAMESPACE, deploy->namespace);
	ret->query = *range;
	// A process that runs when the range begins may have just started, like any other.
	ret->query.from_ns =
		deploy->start_ns - DEPLOY_BASELINE_NS - WARM_UP_MINUTES * DEPLOY_MINUTE_NS;
	ret->query.event = "cpu";
	ret->query.resolution_ns = DEPLOY_MINUTE_NS;
	ret->query.where = (struct string_vec){(const char **)ret->conditions, 2};
	ret->query.labels =
		(struct string_vec){(const char **)kept_labels, ARRAY_SIZE(kept_labels)};
	struct error *err = list_cells(store, deploy, ret);
	if (err || !choose_processes(ret))
		return err;
	err = store_query(store, &ret->query, &ret->profile);
	if (!err)
		add_points(ret);
	return err;
}

void warm_samples_clear(struct warm_samples *samples)
{
	profile_destroy(samples->profile);
	VEC_FREE(&samples->cells);
	VEC_FREE(&samples->points);
	VEC_FREE(&samples->processes);
	for (size_t i = 0; i < ARRAY_SIZE(samples->conditions); i++)
		free(samples->conditions[i]);
	intern_clear(&samples->process_keys);
	intern_clear(&samples->hosts);
	map_clear(&samples->cell_of);
}
