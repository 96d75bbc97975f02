// Hosts are compared by the shares of their leaf methods, a service at a time, which bounds memory.
#include "base/alloc.h"
#include "base/map.h"
#include "query/fleet.h"

#include <math.h>
#include <string.h>

// A difference counts only by as much as it exceeds this many standard errors.
#define NOISE_ERRORS 2

// The samples of one host, or of all.
struct mix {
	const char *name;
	uint64_t count, weight;
	double rate;	    // of all hosts, the sum of theirs
	struct map methods; // their weights, by the string id of the name
};

struct service {
	const char *name;
	const struct profile *profile;
	bool is_measured; // and not sampled, so there is no noise
	struct mix all;
	struct map hosts; // `struct mix`, by the address of the interned name
};

static void cleanup_service(struct service *service)
{
	MAP_FOREACH(entry, &service->hosts) {
		struct mix *host = entry->value.pointer;
		map_clear(&host->methods);
		free(host);
	}
	map_clear(&service->hosts);
	map_clear(&service->all.methods);
}

static void mix_add(struct mix *mix, uint32_t method, const struct sample *sample)
{
	mix->count += sample->count;
	mix->weight += sample->weight;
	map_insert(&mix->methods, method)->number += sample->weight;
}

static void add_samples(struct service *service, const char *key)
{
	const struct profile *profile = service->profile;
	VEC_FOREACH(sample, &profile->samples) {
		const char *name = profile_label(profile, sample->labels, key);
		struct stack stack = profile_stack(profile, sample->stack);
		if (!name || !stack.depth || !sample->weight)
			continue;
		union map_value *host = map_insert(&service->hosts, (uintptr_t)name);
		if (!host->pointer)
			host->pointer = xmemdup(&(struct mix){name}, sizeof(struct mix));
		uint32_t method = profile_frame(profile, stack.frames[stack.depth - 1])->name;
		mix_add(host->pointer, method, sample);
		mix_add(&service->all, method, sample);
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

static struct outlier judge(const struct service *service, const struct mix *host,
			    struct intern *names)
{
	const struct mix *all = &service->all;
	uint64_t peer_weight = all->weight - host->weight;
	size_t peers = service->hosts.count - 1;
	struct outlier result = {intern_string(names, host->name),
				 intern_string(names, service->name),
				 peers,
				 .rate = host->rate,
				 .peer_rate = (all->rate - host->rate) / (double)peers,
				 .method = ""};
	double sizes =
		1.0 / (double)MAX(host->count, 1) + 1.0 / (double)MAX(all->count - host->count, 1);
	if (service->is_measured)
		sizes = 0;
	double largest = 0;
	MAP_FOREACH(method, &host->methods) {
		uint64_t own = method->value.number,
			 total = map_find(&all->methods, method->key)->number;
		double share = (double)own / (double)host->weight;
		double peer_share = (double)(total - own) / (double)peer_weight;
		double pooled = (double)total / (double)all->weight;
		double excess =
			share - peer_share - NOISE_ERRORS * sqrt(pooled * (1 - pooled) * sizes);
		result.distance += fmax(excess, 0);
		if (excess > largest) {
			largest = excess;
			result.method = profile_string(service->profile, method->key);
			result.share = share;
			result.peer_share = peer_share;
		}
	}
	result.method = intern_string(names, result.method);
	return result;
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
	add_samples(&service, key);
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
