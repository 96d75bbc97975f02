// Compares hosts by the shares of their methods. It reads one service at a time, to bound memory.
#include "base/alloc.h"
#include "base/map.h"
#include "profile/analysis/origin.h"
#include "profile/model/state.h"
#include "query/fleet.h"

#include <math.h>
#include <string.h>

// A difference counts only by as much as it exceeds this many standard errors.
#define NOISE_ERRORS 2
// A method is named instead of its caller if it accounts for this share of the caller's excess.
#define EXPLAINING_PART 0.9

// The samples of one host, or of all hosts.
struct mix {
	const char *name;
	uint64_t count, weight;
	double rate; // for all hosts, the sum of their rates
	// Both hold weights, by the address of a method's name.
	struct map charged;
	struct map with_callees; // only of the application's methods
};

struct service {
	const char *name;
	const struct profile *profile;
	bool is_measured; // a level is not sampled, so it has no noise
	struct mix all;
	struct map hosts; // `struct mix`, by the address of the interned name
	// The distinct methods of the application in each stack are a run of `methods`, up to a
	// NULL.
	struct string_vec methods;
	struct map runs;   // by stack: where its run starts, plus 1
	struct map depths; // by the address of a name: in the low half, its greatest depth
};

static void mix_clear(struct mix *mix)
{
	map_clear(&mix->charged);
	map_clear(&mix->with_callees);
}

static void cleanup_service(struct service *service)
{
	MAP_FOREACH(entry, &service->hosts) {
		struct mix *host = entry->value.pointer;
		mix_clear(host);
		free(host);
	}
	map_clear(&service->hosts);
	mix_clear(&service->all);
	VEC_FREE(&service->methods);
	map_clear(&service->runs);
	map_clear(&service->depths);
}

static const char *const *list_methods(struct service *service, struct map *origins, uint32_t id)
{
	union map_value *run = map_insert(&service->runs, id);
	if (run->number)
		return &service->methods.items[run->number - 1];
	size_t first = service->methods.count;
	run->number = first + 1;
	struct stack stack = state_own_frames(service->profile, id);
	for (size_t depth = 0; depth < stack.depth; depth++) {
		union map_value *origin = map_insert(origins, stack.frames[depth]);
		if (!origin->number)
			origin->number = origin_of_frame(service->profile, stack.frames[depth]) + 1;
		if (origin->number != ORIGIN_APPLICATION + 1)
			continue;
		const char *name = profile_frame_name(service->profile, stack.frames[depth]);
		// The high half is the last stack that listed it, so that recursion counts once.
		union map_value *seen = map_insert(&service->depths, (uintptr_t)name);
		if (seen->number >> 32 == id)
			continue;
		seen->number = (uint64_t)id << 32 | MAX((uint32_t)seen->number, depth);
		VEC_PUSH(&service->methods, name);
	}
	VEC_PUSH(&service->methods, NULL);
	return &service->methods.items[first];
}

static void add_weights(struct map *to, const struct map *from)
{
	MAP_FOREACH(entry, from)
		map_insert(to, entry->key)->number += entry->value.number;
}

static void add_samples(struct service *service, const char *key, enum charge charge)
{
	const struct profile *profile = service->profile;
	CLEANUP(charger_clear) struct charger charger = charger_make(profile, charge);
	CLEANUP(map_clear) struct map origins = {0};
	VEC_FOREACH(sample, &profile->samples) {
		const char *name = profile_label(profile, sample->labels, key);
		if (!name || !sample->stack || !sample->weight)
			continue;
		union map_value *entry = map_insert(&service->hosts, (uintptr_t)name);
		if (!entry->pointer)
			entry->pointer = xmemdup(&(struct mix){name}, sizeof(struct mix));
		struct mix *host = entry->pointer;
		host->count += sample->count;
		host->weight += sample->weight;
		map_insert(&host->charged, (uintptr_t)charger_method(&charger, sample))->number +=
			sample->weight;
		if (charger.to_leaf)
			continue;
		for (const char *const *method = list_methods(service, &origins, sample->stack);
		     *method; method++)
			map_insert(&host->with_callees, (uintptr_t)*method)->number +=
				sample->weight;
	}
	MAP_FOREACH(entry, &service->hosts) {
		const struct mix *host = entry->value.pointer;
		service->all.count += host->count;
		service->all.weight += host->weight;
		add_weights(&service->all.charged, &host->charged);
		add_weights(&service->all.with_callees, &host->with_callees);
	}
}

static void add_rates(struct service *service, const struct breakdown *overview)
{
	MAP_FOREACH(entry, &service->hosts) {
		struct mix *host = entry->value.pointer;
		host->rate =
			breakdown_rate(overview, host->weight,
				       running_time_of(&overview->time, service->name, host->name));
		service->all.rate += host->rate;
	}
}

struct excess {
	const char *method;
	double share, peer_share;
	double beyond_noise; // or 0
};

// `weights` is the map of all hosts that corresponds to the host's map in which `own` is.
static struct excess excess_of(const struct service *service, const struct mix *host,
			       const struct map_entry *own, const struct map *weights)
{
	const struct mix *all = &service->all;
	uint64_t total = map_find(weights, own->key)->number;
	struct excess excess = {
		(const char *)(uintptr_t)own->key, (double)own->value.number / (double)host->weight,
		(double)(total - own->value.number) / (double)(all->weight - host->weight)};
	double sizes =
		1.0 / (double)MAX(host->count, 1) + 1.0 / (double)MAX(all->count - host->count, 1);
	double pooled = (double)total / (double)all->weight;
	double noise =
		service->is_measured ? 0 : NOISE_ERRORS * sqrt(pooled * (1 - pooled) * sizes);
	excess.beyond_noise = fmax(excess.share - excess.peer_share - noise, 0);
	return excess;
}

static uint32_t depth_of(const struct service *service, const char *method)
{
	return (uint32_t)map_find(&service->depths, (uintptr_t)method)->number;
}

// Finds the innermost of the methods whose excess, callees included, is nearly the largest.
static struct excess find_grown_caller(const struct service *service, const struct mix *host)
{
	const struct map *weights = &service->all.with_callees;
	double largest = 0;
	MAP_FOREACH(method, &host->with_callees)
		largest = fmax(largest, excess_of(service, host, method, weights).beyond_noise);
	struct excess best = {""};
	MAP_FOREACH(method, &host->with_callees) {
		struct excess excess = excess_of(service, host, method, weights);
		if (!excess.beyond_noise || excess.beyond_noise < EXPLAINING_PART * largest)
			continue;
		if (!best.beyond_noise || excess.share < best.share ||
		    (excess.share == best.share &&
		     depth_of(service, excess.method) > depth_of(service, best.method)))
			best = excess;
	}
	return best;
}

static struct outlier judge(const struct service *service, const struct mix *host,
			    struct intern *names)
{
	struct excess most = {""};
	double distance = 0;
	MAP_FOREACH(method, &host->charged) {
		struct excess excess = excess_of(service, host, method, &service->all.charged);
		distance += excess.beyond_noise;
		if (excess.beyond_noise > most.beyond_noise)
			most = excess;
	}
	struct excess caller = find_grown_caller(service, host);
	if (EXPLAINING_PART * caller.beyond_noise > most.beyond_noise)
		most = caller;
	size_t peers = service->hosts.count - 1;
	return (struct outlier){intern_string(names, host->name),
				intern_string(names, service->name),
				peers,
				.distance = fmax(distance, caller.beyond_noise),
				.rate = host->rate,
				.peer_rate = (service->all.rate - host->rate) / (double)peers,
				.method = intern_string(names, most.method),
				.share = most.share,
				.peer_share = most.peer_share};
}

static struct error *judge_service(struct store *store, const struct query *query, const char *key,
				   const char *name, struct fleet_result *result)
{
	CLEANUP(free) char *condition = fleet_condition(LABEL_SERVICE, name);
	CLEANUP(profile_destroy) struct profile *profile = NULL;
	struct error *err = fleet_select_stacks(store, query, result, condition, key, &profile);
	if (err)
		return err;
	CLEANUP(service)
	struct service service = {name, profile, breakdown_is_of_level(&result->overview)};
	add_samples(&service, key, query->charge);
	add_rates(&service, &result->overview);
	if (service.hosts.count > 1)
		MAP_FOREACH(host, &service.hosts)
			VEC_PUSH(&result->outliers,
				 judge(&service, host->value.pointer, &result->names));
	return NULL;
}

static void list_shared_services(const struct profile *overview, const char *key,
				 struct intern *ret)
{
	CLEANUP(map_clear) struct map first_hosts = {0};
	VEC_FOREACH(sample, &overview->samples) {
		const char *service = profile_label(overview, sample->labels, LABEL_SERVICE);
		uintptr_t host = (uintptr_t)profile_label(overview, sample->labels, key);
		if (!service || !host)
			continue;
		union map_value *first = map_insert(&first_hosts, (uintptr_t)service);
		first->number = first->number ?: host;
		if (first->number != host)
			intern_string(ret, service);
	}
}

static int compare_outliers(const void *left, const void *right)
{
	const struct outlier *a = left, *b = right;
	return COMPARE(b->distance, a->distance) ?: strcmp(a->service, b->service) ?: strcmp(a->name, b->name);
}

struct error *fleet_outliers(struct store *store, const struct query *query,
			     struct fleet_result *ret)
{
	const char *key = ret->key = query->by ?: LABEL_HOST;
	struct error *err =
		fleet_select_overview(store, query, (const char *[2]){LABEL_SERVICE, key}, ret);
	if (err)
		return err;
	running_time_group(&ret->overview.time, LABEL_SERVICE, key);
	CLEANUP(intern_clear) struct intern services = {0};
	list_shared_services(ret->overview.profile, key, &services);
	for (uint32_t id = 0; !err && id < intern_count(&services); id++)
		err = judge_service(store, query, key, intern_data(&services, id), ret);
	VEC_SORT(&ret->outliers, compare_outliers);
	return err;
}
