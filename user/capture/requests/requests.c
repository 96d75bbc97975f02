#include "capture/requests/requests.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/hash.h"

#include <string.h>

// A request that has this many samples gives them to the profile without waiting for its end.
#define MAX_SAMPLES_PER_REQUEST 4096
// Where nothing else shows that a reply is complete, this much silence does.
#define SILENCE_NS NS_PER_S
// A request is given up as unfinished after this long without a reply.
#define MAX_AGE_NS (3600 * NS_PER_S)
#define MAX_SLOW_US 60000000

struct requests requests_make(struct control *control, struct profile *const *names,
			      uint32_t wall_event, size_t listed)
{
	struct timespec tick = {0};
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return (struct requests){control, names, wall_event, tick.tv_nsec, .rows.limit = listed};
}

static struct request_scope scope_of(struct requests *requests)
{
	return (struct request_scope){*requests->names, &requests->endpoints, requests->wall_event};
}

static uint64_t virtual_key(uint32_t pid, uint64_t thread)
{
	return hash_seeded(&thread, sizeof(thread), pid);
}

// BPF walks a request's waits once the request has lasted for a certain time. This moves that time
// toward the 95th percentile of the durations, because one step up is as large as 19 steps down.
// The waits of a thread that has left its request need no walk.
static void adjust_slow_duration(struct requests *requests, const struct open_request *open)
{
	uint32_t *slow_us = &requests->control->slow_request_us[open->slot % SLOW_REQUEST_SLOTS];
	if (open->row.request.duration_ns > *slow_us * 1000ULL || !open_request_has_thread(open))
		*slow_us = MIN(*slow_us + *slow_us / 8 + 19, MAX_SLOW_US);
	else
		*slow_us -= MIN(*slow_us, *slow_us / 160 + 1);
}

// Without a reply, a read in an unknown protocol may have been no request at all.
static bool is_request(const struct open_request *open)
{
	return open->written_ns || open->first.protocol == PROTOCOL_HTTP1 ||
	       open->first.protocol == PROTOCOL_TLS;
}

static void finish(struct requests *requests, struct open_request *open, uint64_t now_ns,
		   bool is_known)
{
	map_remove(&requests->open, open->row.id);
	const struct request_step *first = &open->first;
	if (requests_of_virtual_thread(requests, first->header.pid, first->virtual_thread) ==
	    open->row.id)
		map_remove(&requests->by_virtual_thread,
			   virtual_key(first->header.pid, first->virtual_thread));

	struct request_scope scope = scope_of(requests);
	if (is_known && is_request(open))
		open_request_finish(open, &scope, now_ns);
	if (open->context_failed && !*open->row.trace_id)
		profile_add_loss(scope.names, LOSS_REQUESTS_UNTRACED, 1);
	open->row.endpoint->open_requests--;
	if (is_known && open->written_ns) {
		endpoint_count(open->row.endpoint, open->row.request.start_ns,
			       open->row.request.duration_ns);
		adjust_slow_duration(requests, open);
	}
	if (is_known && is_request(open))
		request_rows_add(&requests->rows, &open->row, scope.names);
	requests->missed += !is_known;
	VEC_FOREACH(sample, &open->row.samples)
		profile_add_sample(scope.names, *sample);
	VEC_FREE(&open->row.samples);
	free(open);
}

static void end_request(struct requests *requests, const struct request_end *end, uint64_t now_ns)
{
	struct open_request *open = map_get(&requests->open, end->request);
	if (open)
		finish(requests, open, now_ns, !end->lacks_reply);
}

void requests_end(struct requests *requests, const struct request_end *end)
{
	end_request(requests, end, end->header.time_ns);
}

// A thread that turns to another request before it has replied to its own serves several at once.
static void note_turn(struct requests *requests, const struct request_step *step)
{
	struct open_request *earlier = map_get(&requests->open, step->threads_request);
	if (earlier && step->threads_request != step->request && !earlier->written_ns)
		earlier->row.request.flags |= REQUEST_SHARES_THREAD;
}

static uint32_t flags_at_start(const struct request_start *start)
{
	bool is_multiplexed = start->is_pipelined || start->step.protocol == PROTOCOL_HTTP2 ||
			      start->step.protocol == PROTOCOL_TLS_HTTP2;
	return (is_multiplexed ? REQUEST_MULTIPLEXED : 0) |
	       (start->step.virtual_thread ? REQUEST_VIRTUAL : 0);
}

void requests_start(struct requests *requests, const struct request_start *start,
		    uint32_t process_labels, uint32_t thread_labels)
{
	const struct request_step *step = &start->step;
	end_request(requests, &start->previous, step->header.time_ns);
	note_turn(requests, step);
	struct endpoint *endpoint = endpoints_of_request(&requests->endpoints, start);
	if (!endpoint || requests->open.count >= MAX_OPEN_REQUESTS ||
	    map_find(&requests->open, step->request)) {
		requests->missed++;
		return;
	}
	endpoint->process_labels = process_labels;

	struct open_request *open = xmalloc(sizeof(*open));
	*open = (struct open_request){
		.row.id = step->request,
		.first = *step,
		.slot = start->slot,
		.port = start->port,
	};
	open->row.request = (struct request){
		.start_ns = step->header.time_ns + requests->to_unix_ns,
		.labels = thread_labels,
		.flags = flags_at_start(start),
	};
	open_request_set_endpoint(open, endpoint);
	// The first tick can come just after the bytes, so only the later ticks are certain.
	if ((int32_t)start->queued_ticks > 1 && !start->is_pipelined)
		open->row.request.queued_ns = (start->queued_ticks - 1) * requests->tick_ns;
	map_insert(&requests->open, step->request)->pointer = open;
	if (step->virtual_thread)
		map_insert(&requests->by_virtual_thread,
			   virtual_key(step->header.pid, step->virtual_thread))
			->number = step->request;
}

// Returns the endpoint that stands for the request's port and protocol. At a limit, it returns the
// request's current endpoint.
static struct endpoint *port_of(struct requests *requests, const struct open_request *open)
{
	struct request_start start = {.step = open->first, .port = open->port};
	struct endpoint *port = endpoints_of_request(&requests->endpoints, &start);
	if (!port)
		return open->row.endpoint;
	port->process_labels = open->row.endpoint->process_labels;
	return port;
}

void requests_add_write(struct requests *requests, const struct request_step *write)
{
	note_turn(requests, write);
	struct open_request *open = map_get(&requests->open, write->request);
	if (!open)
		return;
	// HTTP/2 under TLS can look like HTTP/1 until the client has acknowledged the settings.
	if (write->protocol == PROTOCOL_TLS_HTTP2 && open->first.protocol == PROTOCOL_TLS) {
		open->first.protocol = PROTOCOL_TLS_HTTP2;
		open->row.request.flags |= REQUEST_MULTIPLEXED;
		open_request_set_endpoint(open, port_of(requests, open));
	}
	open_request_add_write(open, write);
}

void requests_add_context(struct requests *requests, uint64_t id,
			  const struct thread_context *context)
{
	// A thread that serves several requests at once may be in the trace of any of them.
	struct open_request *open = map_get(&requests->open, id);
	if (!open || !open_request_has_thread(open))
		return;
	open->context_failed = !context;
	if (!context)
		return;
	if (*context->trace_id)
		memcpy(open->row.trace_id, context->trace_id, sizeof(open->row.trace_id));
	// The end of an earlier window may have named the request by a frame.
	if (*context->route && open->first.protocol != PROTOCOL_HTTP1)
		open_request_set_endpoint(open, endpoints_of_port(&requests->endpoints,
								  port_of(requests, open),
								  context->route, NULL));
}

uint64_t requests_of_virtual_thread(const struct requests *requests, uint32_t pid, uint64_t thread)
{
	const union map_value *id =
		thread ? map_find(&requests->by_virtual_thread, virtual_key(pid, thread)) : NULL;
	return id ? id->number : 0;
}

pid_t requests_pid_of(const struct requests *requests, uint64_t id)
{
	const struct open_request *open = map_get(&requests->open, id);
	return open ? (pid_t)open->first.header.pid : 0;
}

static void release_samples(struct requests *requests, struct open_request *open, bool goes_on)
{
	struct request_scope scope = scope_of(requests);
	open_request_sort_samples(open, &scope, goes_on);
	request_row_release_samples(&open->row, scope.names, true);
	open->confirmed = 0;
}

bool requests_take_sample(struct requests *requests, uint64_t id, const struct sample *sample)
{
	// Time that no sample covers gets the stack of an earlier sample, which can belong to
	// another request.
	struct open_request *open = id && sample->count ? map_get(&requests->open, id) : NULL;
	if (!open)
		return false;
	VEC_PUSH(&open->row.samples, *sample);
	if (open->row.samples.count == MAX_SAMPLES_PER_REQUEST)
		release_samples(requests, open, !open->written_ns);
	return true;
}

// Returns whether more of the reply may come. A thread that is still marked as serving the request
// has not looked for the next one, but it may have gone idle without doing so.
static bool may_go_on(const struct requests *requests, const struct open_request *open,
		      uint64_t edge_ns, uint64_t threads_request)
{
	if (!open->written_ns)
		return edge_ns < open->first.header.time_ns + MAX_AGE_NS;
	bool is_recent = edge_ns < open->written_ns + SILENCE_NS;
	if (!open_request_has_thread(open) || open->first.virtual_thread)
		return is_recent;
	if (threads_request != open->row.id)
		return false;
	size_t count = open->row.samples.count;
	return is_recent || (count > open->confirmed &&
			     !profile_label(*requests->names,
					    open->row.samples.items[count - 1].labels, LABEL_IDLE));
}

void requests_reach_edge(struct requests *requests, uint64_t edge_ns, bool last,
			 uint64_t (*request_of)(void *context, uint32_t tid), void *context)
{
	CLEANUP(vec_free) VEC(struct open_request *) over = {0};
	MAP_FOREACH(entry, &requests->open) {
		struct open_request *open = entry->value.pointer;
		if (last ||
		    !may_go_on(requests, open, edge_ns, request_of(context, open->first.tid)))
			VEC_PUSH(&over, open);
		else
			release_samples(requests, open, !open->written_ns && is_request(open));
	}
	// Only the start of the next request reports that a reply was lost, and that message can be
	// lost too.
	bool may_miss_replies = requests->control && requests->control->requests_lost;
	VEC_FOREACH(open, &over)
		finish(requests, *open, edge_ns, (*open)->written_ns || !may_miss_replies);
}

void requests_close_window(struct requests *requests, struct copier *copier, uint64_t edge_ns)
{
	if (!requests->control)
		return;
	request_rows_close_window(&requests->rows, copier);
	endpoints_close_window(&requests->endpoints, copier, edge_ns);
	uint64_t lost = requests->control->requests_lost;
	uint64_t overlapping = requests->control->requests_overlapping;
	profile_add_loss(copier->to, LOSS_REQUESTS_MISSED,
			 lost - requests->reported_lost + requests->missed);
	profile_add_loss(copier->to, LOSS_REQUESTS_OVERLAPPING,
			 overlapping - requests->reported_overlapping);
	requests->reported_lost = lost;
	requests->reported_overlapping = overlapping;
	requests->missed = 0;
}

void requests_move(struct requests *requests, struct copier *copier)
{
	endpoints_move(&requests->endpoints, copier);
	MAP_FOREACH(entry, &requests->open) {
		struct request *request =
			&((struct open_request *)entry->value.pointer)->row.request;
		request->labels = copier_labels(copier, request->labels);
	}
}

void requests_clear(struct requests *requests)
{
	MAP_FOREACH(entry, &requests->open) {
		struct open_request *open = entry->value.pointer;
		VEC_FREE(&open->row.samples);
		free(open);
	}
	map_clear(&requests->open);
	map_clear(&requests->by_virtual_thread);
	request_rows_clear(&requests->rows);
	endpoints_clear(&requests->endpoints);
}
