#include "query/json.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/map.h"
#include "store/levels.h"

static void add_seconds(struct json_object *parent, uint64_t ns)
{
	json_add_double(parent, "seconds", "%.3f", (double)ns / NS_PER_S);
}

static void add_ratio(struct json_object *parent, const char *key, double value)
{
	json_add_double(parent, key, "%.6g", value);
}

// A level is given as its average over `time_ns`, in bytes.
static uint64_t amount_of(const struct breakdown *breakdown, uint64_t weight, uint64_t time_ns)
{
	return breakdown_is_of_level(breakdown) ? level_average_bytes(weight, time_ns) : weight;
}

static void add_total(struct json_object *parent, const struct breakdown *breakdown,
		      uint64_t weight)
{
	json_add_u64(parent, "total", amount_of(breakdown, weight, breakdown->running_ns));
}

// Starts a reply with the members that all replies share.
static struct json_object *start_document(const struct breakdown *breakdown)
{
	static const char *const units[] = {[UNIT_EVENTS] = "events",
					    [UNIT_NANOSECONDS] = "nanoseconds",
					    [UNIT_BYTES] = "bytes"};
	const struct event *chosen = breakdown->event;
	struct json_object *root = json_object_new_object();
	json_add_string(root, "event", chosen ? chosen->name : "");
	json_add_string(root, "unit", units[chosen ? chosen->unit : UNIT_NANOSECONDS]);
	json_add_bool(root, "timed", chosen && event_describe(chosen)->kind == EVENT_KIND_TIMED);
	json_add_bool(root, "level", breakdown_is_of_level(breakdown));
	struct json_object *events = json_add_array(root, "events");
	VEC_FOREACH(event, &breakdown->profile->events)
		json_add_string(events, NULL, event->name);
	const struct event *all_time = profile_find_event_with(breakdown->profile, TRAIT_ALL_TIME);
	json_add_string(root, "requests_event", all_time ? all_time->name : NULL);
	add_seconds(root, breakdown->running_ns);
	add_total(root, breakdown, breakdown->total);
	return root;
}

static struct json_object *add_share(struct json_object *list, const struct breakdown *breakdown,
				     const struct share *share)
{
	struct json_object *item = json_add_object(list, NULL);
	json_add_string(item, "value", share->value);
	add_total(item, breakdown, share->total);
	add_seconds(item, share->running_ns);
	return item;
}

struct json_object *labels_to_json(const struct breakdown *breakdown, size_t limit)
{
	struct json_object *root = start_document(breakdown);
	struct json_object *labels = json_add_array(root, "labels");
	for (size_t first = 0, count; first < breakdown->shares.count; first += count) {
		const struct share *shares = &breakdown->shares.items[first];
		count = breakdown_count_values(breakdown, shares);
		struct json_object *label = json_add_object(labels, NULL);
		json_add_string(label, "key", shares->key);
		json_add_u64(label, "distinct", count);
		struct json_object *values = json_add_array(label, "values");
		for (size_t i = 0; i < MIN(count, limit); i++)
			add_share(values, breakdown, &shares[i]);
	}
	return root;
}

// Gives a row of buckets for each of the first `named` shares, and one more row for the rest.
static uint64_t *fill_buckets(const struct breakdown *breakdown, const char *by, size_t named)
{
	const struct profile *profile = breakdown->profile;
	uint64_t *weights = xcalloc((named + 1) * breakdown->buckets + 1, sizeof(*weights));
	CLEANUP(map_clear) struct map rows = {0}; // by the address of the interned value
	for (size_t i = 0; i < named; i++)
		map_insert(&rows, (uintptr_t)breakdown->shares.items[i].value)->number = i;
	VEC_FOREACH(sample, &profile->samples) {
		const char *value =
			profile_label(profile, sample->labels, by) ?: profile_string(profile, 0);
		const union map_value *row = map_find(&rows, (uintptr_t)value);
		size_t bucket = (sample->time_ns - breakdown->start_ns) / breakdown->step_ns;
		if (bucket < breakdown->buckets)
			weights[(row ? row->number : named) * breakdown->buckets + bucket] +=
				sample->weight;
	}
	CLEANUP(free) uint64_t *times_ns = xcalloc(breakdown->buckets + 1, sizeof(*times_ns));
	running_time_by_bucket(&breakdown->time, NULL, breakdown->start_ns, breakdown->step_ns,
			       breakdown->buckets, times_ns);
	for (size_t i = 0; i < (named + 1) * breakdown->buckets; i++)
		weights[i] = amount_of(breakdown, weights[i], times_ns[i % breakdown->buckets]);
	return weights;
}

static void add_bucket_times(struct json_object *parent, const struct breakdown *breakdown,
			     const char *value)
{
	CLEANUP(free) uint64_t *times = xcalloc(breakdown->buckets + 1, sizeof(*times));
	running_time_by_bucket(&breakdown->time, value, breakdown->start_ns, breakdown->step_ns,
			       breakdown->buckets, times);
	for (size_t i = 0; i < breakdown->buckets; i++)
		times[i] = (times[i] + NS_PER_MS / 2) / NS_PER_MS;
	json_add_u64_array(parent, "running_ms", times, breakdown->buckets);
}

struct json_object *timeline_to_json(struct breakdown *breakdown, const char *by, size_t limit)
{
	size_t buckets = breakdown->buckets, named = MIN(breakdown->shares.count, limit);
	struct json_object *root = start_document(breakdown);
	json_add_u64(root, "start", breakdown->start_ns / NS_PER_S);
	json_add_u64(root, "step", breakdown->step_ns / NS_PER_S);
	json_add_u64(root, "buckets", buckets);
	json_add_string(root, "by", by ?: "");
	running_time_group(&breakdown->time, NULL, NULL);
	add_bucket_times(root, breakdown, NULL);
	CLEANUP(free) uint64_t *weights = fill_buckets(breakdown, by ?: "", named);
	running_time_group(&breakdown->time, by, NULL);
	struct json_object *series = json_add_array(root, "series");
	uint64_t rest = breakdown->total;
	for (size_t i = 0; i < named; i++) {
		const struct share *share = &breakdown->shares.items[i];
		struct json_object *item = add_share(series, breakdown, share);
		json_add_u64_array(item, "weights", weights + i * buckets, buckets);
		add_bucket_times(item, breakdown, share->value);
		rest -= share->total;
	}
	struct json_object *other = json_add(
		root, "other", named < breakdown->shares.count ? json_object_new_object() : NULL);
	if (other) {
		add_total(other, breakdown, rest);
		json_add_u64_array(other, "weights", weights + named * buckets, buckets);
	}
	return root;
}

struct json_object *top_to_json(const struct fleet_result *result, size_t limit)
{
	const struct breakdown *overview = &result->overview;
	struct json_object *root = start_document(overview);
	struct json_object *rows = json_add_array(root, "rows");
	for (size_t i = 0; i < MIN(result->costs.count, limit); i++) {
		const struct cost *cost = &result->costs.items[i];
		struct json_object *row = json_add_object(rows, NULL);
		json_add_string(row, "name", cost->name);
		add_ratio(row, "rate", breakdown_rate(overview, cost->self, cost->running_ns));
		add_ratio(row, "share", (double)cost->self / (double)overview->total);
		add_ratio(row, "total_rate",
			  breakdown_rate(overview, cost->total, cost->running_ns));
		add_seconds(row, cost->running_ns);
	}
	return root;
}

struct json_object *outliers_to_json(const struct fleet_result *result, size_t limit)
{
	struct json_object *root = start_document(&result->overview);
	struct json_object *rows = json_add_array(root, "rows");
	for (size_t i = 0; i < MIN(result->outliers.count, limit); i++) {
		const struct outlier *outlier = &result->outliers.items[i];
		struct json_object *row = json_add_object(rows, NULL);
		json_add_string(row, "name", outlier->name);
		json_add_string(row, "service", outlier->service);
		json_add_u64(row, "peers", outlier->peers);
		add_ratio(row, "distance", outlier->distance);
		add_ratio(row, "rate", outlier->rate);
		add_ratio(row, "peer_rate", outlier->peer_rate);
		json_add_string(row, "method", outlier->method);
		add_ratio(row, "share", outlier->share);
		add_ratio(row, "peer_share", outlier->peer_share);
	}
	return root;
}

static void fill_side(struct json_object *item, const struct breakdown *overview,
		      const struct side *side)
{
	json_add_string(item, "name", side->name);
	add_ratio(item, "rate", breakdown_rate(overview, side->weight, side->running_ns));
	add_seconds(item, side->running_ns);
	json_add_u64(item, "hosts", side->hosts);
	add_ratio(item, "host_rate", breakdown_rate(overview, side->weight, side->host_running_ns));
}

struct json_object *sides_to_json(const struct fleet_result *result)
{
	struct json_object *root = start_document(&result->overview);
	fill_side(json_add_object(root, "before"), &result->overview, &result->before);
	fill_side(json_add_object(root, "after"), &result->overview, &result->after);
	return root;
}
