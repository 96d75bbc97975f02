#include "query/regression/per_request.h"

#include "profile/model/distribution.h"

#include <string.h>

// Requests must account for this share of each version's CPU time. The two versions must also have
// this share of their mix of endpoints in common.
#define LEAST_SHARE 0.5

struct endpoint {
	double cpu_ns, requests[SIDE_COUNT];
	double cost_ns;		    // of one request, over both versions
	double factors[SIDE_COUNT]; // at most 1; they give both versions the same mix
};

struct served {
	uint32_t cell, endpoint;
	double requests;
};

struct mix {
	struct intern names;
	VEC(struct endpoint) endpoints; // by the ids of `names`
	VEC(struct served) served;
	VEC(bool) has_grown; // by cell: one of its windows arrived between two queries
};

static void cleanup_mix_clear(struct mix *mix)
{
	intern_clear(&mix->names);
	VEC_FREE(&mix->endpoints);
	VEC_FREE(&mix->served);
	VEC_FREE(&mix->has_grown);
}

static uint32_t endpoint_index(struct mix *mix, const char *name)
{
	uint32_t index = intern_add(&mix->names, name, strlen(name));
	VEC_EXTEND(&mix->endpoints, index + 1);
	return index;
}

static struct endpoint *endpoint_named(struct mix *mix, const char *name)
{
	uint32_t index = endpoint_index(mix, name);
	return &mix->endpoints.items[index];
}

static bool is_mostly_requests(const struct warm_samples *samples)
{
	double all_ns[SIDE_COUNT] = {0}, inside_ns[SIDE_COUNT] = {0};
	VEC_FOREACH(point, &samples->points) {
		enum deploy_side side = samples->cells.items[point->cell].side;
		all_ns[side] += point->cpu_ns;
		inside_ns[side] += point->endpoint ? point->cpu_ns : 0;
	}
	return inside_ns[SIDE_BEFORE] > LEAST_SHARE * all_ns[SIDE_BEFORE] &&
	       inside_ns[SIDE_AFTER] > LEAST_SHARE * all_ns[SIDE_AFTER];
}

// A store adds up the requests of all windows that a query selects, so each minute needs a query.
static struct error *read_minute(struct store *store, const struct warm_samples *samples,
				 uint32_t minute, struct mix *mix)
{
	struct store_query query = samples->query;
	query.from_ns += minute * DEPLOY_MINUTE_NS;
	query.to_ns = query.from_ns + DEPLOY_MINUTE_NS;
	query.without_stacks = true;
	query.details = 1U << DETAIL_ENDPOINTS;
	CLEANUP(profile_destroy) struct profile *sums = NULL;
	struct error *err = store_query(store, &query, &sums);
	if (err)
		return err;
	CLEANUP(map_clear) struct map ns_by_cell = {0};
	VEC_FOREACH(sum, &sums->samples) {
		const struct cell *cell =
			warm_samples_find_cell(samples, sums, sum->labels, query.from_ns);
		size_t index = cell ? cell - samples->cells.items : 0;
		if (cell && (map_insert(&ns_by_cell, index)->number += sum->weight) > cell->all_ns)
			mix->has_grown.items[index] = true;
	}
	VEC_FOREACH(row, &sums->distributions) {
		const struct cell *cell =
			warm_samples_find_cell(samples, sums, row->labels, query.from_ns);
		const char *name = profile_label(sums, row->labels, LABEL_ENDPOINT);
		if (cell && cell->counts && name &&
		    !mix->has_grown.items[cell - samples->cells.items])
			VEC_PUSH(&mix->served,
				 {cell - samples->cells.items, endpoint_index(mix, name),
				  (double)row->histogram.count});
	}
	return NULL;
}

static struct error *read_requests(struct store *store, const struct warm_samples *samples,
				   struct mix *mix)
{
	VEC_EXTEND(&mix->has_grown, samples->cells.count);
	CLEANUP(map_clear) struct map minutes = {0};
	VEC_FOREACH(cell, &samples->cells)
		if (cell->counts)
			map_insert(&minutes, cell->minute);
	struct error *err = NULL;
	MAP_FOREACH(minute, &minutes)
		err = err ?: read_minute(store, samples, minute->key, mix);
	return err;
}

// Returns the share of the mix of endpoints that both versions have in common. `ret_work` gets the
// work of each version.
static double match_mixes(const struct warm_samples *samples, struct mix *mix,
			  double ret_work[SIDE_COUNT])
{
	VEC_FOREACH(point, &samples->points)
		if (point->endpoint && !mix->has_grown.items[point->cell])
			endpoint_named(mix, point->endpoint)->cpu_ns += point->cpu_ns;
	VEC_FOREACH(served, &mix->served)
		mix->endpoints.items[served->endpoint]
			.requests[samples->cells.items[served->cell].side] += served->requests;
	VEC_FOREACH(endpoint, &mix->endpoints) {
		const double *requests = endpoint->requests;
		endpoint->cost_ns =
			endpoint->cpu_ns / MAX(requests[SIDE_BEFORE] + requests[SIDE_AFTER], 1);
		for (enum deploy_side side = 0; side < SIDE_COUNT; side++)
			ret_work[side] += requests[side] * endpoint->cost_ns;
	}
	if (ret_work[SIDE_BEFORE] <= 0 || ret_work[SIDE_AFTER] <= 0)
		return 0;
	double common = 0;
	VEC_FOREACH(endpoint, &mix->endpoints) {
		double rates[] = {endpoint->requests[SIDE_BEFORE] / ret_work[SIDE_BEFORE],
				  endpoint->requests[SIDE_AFTER] / ret_work[SIDE_AFTER]};
		double least = MIN(rates[SIDE_BEFORE], rates[SIDE_AFTER]);
		common += least * endpoint->cost_ns;
		for (enum deploy_side side = 0; least > 0 && side < SIDE_COUNT; side++)
			endpoint->factors[side] = least / rates[side];
	}
	return common;
}

// CPU time outside requests may follow the load, as the garbage collector's does, or stay constant,
// as a timer's does. If a process of the new version serves fewer requests, the constant kind would
// look like growth, so it is scaled down.
static double load_factor(const struct warm_samples *samples, const double work[SIDE_COUNT])
{
	double cells[SIDE_COUNT] = {0};
	VEC_FOREACH(cell, &samples->cells)
		cells[cell->side] += cell->counts;
	return MIN(1,
		   work[SIDE_AFTER] / cells[SIDE_AFTER] / (work[SIDE_BEFORE] / cells[SIDE_BEFORE]));
}

struct error *per_request_weigh(struct store *store, struct warm_samples *samples,
				bool *ret_applies)
{
	*ret_applies = false;
	if (!is_mostly_requests(samples))
		return NULL;
	CLEANUP(mix_clear) struct mix mix = {0};
	struct error *err = read_requests(store, samples, &mix);
	double work[SIDE_COUNT] = {0};
	double common = err ? 0 : match_mixes(samples, &mix, work);
	if (common < LEAST_SHARE)
		return err;
	*ret_applies = true;

	double outside[] = {common, common * load_factor(samples, work)};
	VEC_FOREACH(cell, &samples->cells)
		cell->work = cell->cpu_ns = 0;
	VEC_FOREACH(served, &mix.served) {
		struct cell *cell = &samples->cells.items[served->cell];
		const struct endpoint *endpoint = &mix.endpoints.items[served->endpoint];
		cell->work += served->requests * endpoint->cost_ns * endpoint->factors[cell->side];
	}
	VEC_FOREACH(point, &samples->points) {
		struct cell *cell = &samples->cells.items[point->cell];
		if (mix.has_grown.items[point->cell])
			point->cpu_ns = 0;
		else if (point->endpoint)
			point->cpu_ns *= endpoint_named(&mix, point->endpoint)->factors[cell->side];
		else
			point->cpu_ns *= outside[cell->side];
		cell->cpu_ns += point->cpu_ns;
	}
	return NULL;
}
