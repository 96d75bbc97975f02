#include "capture/requests/endpoints.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/hash.h"

#include <string.h>

// A scan for random paths can use up the names. They are given out afresh after this long, and an
// endpoint without requests is forgotten after the same time.
#define NAME_LIFE_NS (600 * NS_PER_S)

static const char *const protocol_names[] = {
	[PROTOCOL_OTHER] = "TCP", [PROTOCOL_HTTP1] = "HTTP",	   [PROTOCOL_HTTP2] = "HTTP/2",
	[PROTOCOL_TLS] = "TLS",	  [PROTOCOL_TLS_HTTP2] = "HTTP/2", [PROTOCOL_UPGRADED] = "HTTP",
};

static struct endpoint *find_or_add(struct endpoints *endpoints, uint32_t pid, const char *name,
				    bool may_add)
{
	uint64_t key = hash_seeded(name, strlen(name), pid);
	struct endpoint *endpoint = map_get(&endpoints->by_name, key);
	if (endpoint || !may_add || endpoints->by_name.count >= MAX_ENDPOINTS)
		return endpoint;
	endpoint = xcalloc(1, sizeof(*endpoint));
	endpoint->name = xstrdup(name);
	endpoint->pid = pid;
	map_insert(&endpoints->by_name, key)->pointer = endpoint;
	return endpoint;
}

struct endpoint *endpoints_of_request(struct endpoints *endpoints,
				      const struct request_start *start)
{
	uint32_t pid = start->step.header.pid;
	struct path_name name;
	if (start->line.length)
		paths_name(&endpoints->paths, pid, &start->line, &name);
	else
		snprintf(name.text, sizeof(name.text), "%s :%u%s",
			 protocol_names[start->step.protocol], start->port,
			 start->is_pipelined ? " [pipelined]" : "");
	struct endpoint *endpoint = find_or_add(endpoints, pid, name.text, true);
	if (endpoint) {
		endpoint->is_port = !start->line.length;
		endpoint->used_ns = start->step.header.time_ns;
	}
	return endpoint;
}

struct endpoint *endpoints_of_port(struct endpoints *endpoints, struct endpoint *port,
				   const char *route, const char *frame)
{
	CLEANUP(free) char *name = route ? xstrdup(route) : xasprintf("%s %s", port->name, frame);
	size_t known = endpoints->by_name.count;
	struct endpoint *child =
		find_or_add(endpoints, port->pid, name, port->children < MAX_PATHS_PER_PROCESS);
	if (!child)
		return port;
	child->process_labels = port->process_labels;
	child->used_ns = port->used_ns;
	bool is_first_again = port->first_child && strcmp(port->first_child, name) == 0;
	if (endpoints->by_name.count > known && !is_first_again && !port->children++)
		port->first_child = TAKE(name);
	port->has_routes |= route != NULL;
	return child;
}

void endpoint_count(struct endpoint *endpoint, uint64_t start_ns, uint64_t duration_ns)
{
	struct distribution *durations = &endpoint->durations;
	if (duration_ns > durations->histogram.max_ns)
		durations->longest_start_ns = start_ns;
	histogram_add(&durations->histogram, duration_ns, 1);
}

const char *endpoint_label(const struct endpoint *endpoint)
{
	return endpoint->children == 1 && !endpoint->has_routes ? endpoint->first_child
								: endpoint->name;
}

static void endpoint_destroy(struct endpoint *endpoint)
{
	histogram_clear(&endpoint->durations.histogram);
	free(endpoint->name);
	free(endpoint->first_child);
	free(endpoint);
}

static void add_durations(struct endpoint *endpoint, struct copier *copier)
{
	struct distribution *durations = &endpoint->durations;
	durations->kind = DISTRIBUTION_REQUESTS;
	durations->labels =
		profile_set_label(copier->to, copier_labels(copier, endpoint->process_labels),
				  LABEL_ENDPOINT, endpoint_label(endpoint));
	profile_add_distribution(copier->to, durations);
	histogram_clear(&durations->histogram);
	*durations = (struct distribution){0};
	if (strcmp(endpoint->name, ENDPOINT_OTHER) == 0)
		profile_warn(
			copier->to,
			"pid %u serves too many different paths, so the requests for the newest "
			"have the endpoint " ENDPOINT_OTHER,
			endpoint->pid);
	if (endpoint->children > 1 && !endpoint->has_routes)
		profile_warn(
			copier->to,
			"the requests of '%s' are named by their samples; short ones often have "
			"none and keep that name, so the other endpoints of the port look slower "
			"than they are",
			endpoint->name);
}

void endpoints_close_window(struct endpoints *endpoints, struct copier *copier, uint64_t now_ns)
{
	CLEANUP(vec_free) struct u64_vec unused = {0};
	MAP_FOREACH(entry, &endpoints->by_name) {
		struct endpoint *endpoint = entry->value.pointer;
		if (endpoint->durations.histogram.count) {
			add_durations(endpoint, copier);
		} else if (!endpoint->open_requests && now_ns > endpoint->used_ns + NAME_LIFE_NS) {
			VEC_PUSH(&unused, entry->key);
			endpoint_destroy(endpoint);
		}
	}
	VEC_FOREACH(key, &unused)
		map_remove(&endpoints->by_name, *key);
	if (!endpoints->paths.overflowed) {
		endpoints->paths_since_ns = now_ns;
	} else if (now_ns > endpoints->paths_since_ns + NAME_LIFE_NS) {
		endpoints->paths_since_ns = now_ns;
		paths_clear(&endpoints->paths);
	}
}

void endpoints_move(struct endpoints *endpoints, struct copier *copier)
{
	MAP_FOREACH(entry, &endpoints->by_name) {
		struct endpoint *endpoint = entry->value.pointer;
		endpoint->process_labels = copier_labels(copier, endpoint->process_labels);
	}
}

void endpoints_clear(struct endpoints *endpoints)
{
	MAP_FOREACH(entry, &endpoints->by_name)
		endpoint_destroy(entry->value.pointer);
	map_clear(&endpoints->by_name);
	paths_clear(&endpoints->paths);
}
