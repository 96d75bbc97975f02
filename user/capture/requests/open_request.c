#include "capture/requests/open_request.h"

#include "base/alloc.h"
#include "profile/analysis/origin.h"
#include "profile/model/state.h"

static uint64_t growth(uint64_t from_ns, uint64_t to_ns)
{
	return to_ns - MIN(from_ns, to_ns);
}

void open_request_set_endpoint(struct open_request *open, struct endpoint *endpoint)
{
	if (open->row.endpoint)
		open->row.endpoint->open_requests--;
	open->row.endpoint = endpoint;
	endpoint->open_requests++;
}

void open_request_add_write(struct open_request *open, const struct request_step *write)
{
	const struct request_step *first = &open->first;
	struct request *request = &open->row.request;
	open->written_ns = write->header.time_ns;
	open->confirmed = open->row.samples.count;
	if (first->virtual_thread ? write->virtual_thread != first->virtual_thread
				  : write->tid != first->tid)
		request->flags |= REQUEST_LEFT_THREAD;
	else if (!first->virtual_thread && write->threads_request &&
		 write->threads_request != write->request)
		request->flags |= REQUEST_SHARES_THREAD;
	if (!open_request_has_thread(open) || first->virtual_thread)
		return;
	request->running_ns = growth(first->times.running_ns, write->times.running_ns);
	request->runnable_ns = growth(first->times.runnable_ns, write->times.runnable_ns);
	request->blocked_ns = growth(first->times.blocked_ns, write->times.blocked_ns);
}

static void name_endpoint(struct open_request *open, const struct request_scope *scope,
			  const struct sample *sample)
{
	struct endpoint *port = open->row.endpoint;
	const char *frame = origin_first_application_frame(scope->names, sample->stack);
	if (frame)
		open_request_set_endpoint(open,
					  endpoints_of_port(scope->endpoints, port, NULL, frame));
}

// The request gets the id of the first trace that one of its samples was in.
static void take_trace(struct request_row *row, const struct profile *names,
		       const struct sample *sample)
{
	const char *trace = profile_label(names, sample->context, LABEL_TRACE_ID);
	if (trace && !*row->trace_id)
		snprintf(row->trace_id, sizeof(row->trace_id), "%s", trace);
}

static void take_virtual_thread(struct request *request, struct profile *names,
				const struct sample *sample)
{
	static const char *const keys[] = {LABEL_THREAD, LABEL_TID};
	if (!profile_label(names, sample->labels, LABEL_VIRTUAL) ||
	    profile_label(names, request->labels, LABEL_THREAD))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		request->labels = profile_set_label(names, request->labels, keys[i],
						    profile_label(names, sample->labels, keys[i]));
}

static void learn_from(struct open_request *open, const struct request_scope *scope,
		       const struct sample *sample)
{
	if (open->row.endpoint->is_port && !open->row.endpoint->has_routes)
		name_endpoint(open, scope, sample);
	take_trace(&open->row, scope->names, sample);
	take_virtual_thread(&open->row.request, scope->names, sample);
	if (sample->event != scope->wall_event)
		return;
	enum thread_state state = state_of_sample(scope->names, sample);
	struct thread_times *sums = &open->sampled;
	open->throttled_ns += state == STATE_THROTTLED ? sample->weight : 0;
	*(state_is_blocked(state)  ? &sums->blocked_ns
	  : state == STATE_RUNNING ? &sums->running_ns
				   : &sums->runnable_ns) += sample->weight;
}

// The end of an idle wait, when the thread is runnable, comes first and has no such label.
static bool is_idle(const struct request_row *row, const struct profile *names, size_t index)
{
	const struct sample *samples = row->samples.items;
	for (size_t i = index; i < row->samples.count && i <= index + MAX_EVENTS &&
			       samples[i].stack == samples[index].stack;
	     i++)
		if (profile_label(names, samples[i].labels, LABEL_IDLE))
			return true;
	return false;
}

void open_request_sort_samples(struct open_request *open, const struct request_scope *scope,
			       bool goes_on)
{
	struct request_row *row = &open->row;
	size_t own = 0;
	for (size_t i = 0; i < row->samples.count; i++) {
		struct sample sample = row->samples.items[i];
		bool is_inside = i < open->confirmed || goes_on;
		open->went_idle |= is_inside && is_idle(row, scope->names, i);
		if (is_inside && !open->went_idle && !(row->request.flags & REQUEST_MULTIPLEXED)) {
			learn_from(open, scope, &sample);
			row->samples.items[own++] = sample;
		} else {
			profile_add_sample(scope->names, sample);
		}
	}
	open->confirmed = row->samples.count = own;
}

// The exact figures need a read and a write on the same kernel thread. This request has none, so
// the figures come from its samples.
static void estimate_parts(struct open_request *open)
{
	struct request *request = &open->row.request;
	uint64_t left_ns = request->duration_ns;
	left_ns -= request->running_ns = MIN(open->sampled.running_ns, left_ns);
	left_ns -= request->runnable_ns = MIN(open->sampled.runnable_ns, left_ns);
	request->blocked_ns =
		open->first.virtual_thread ? left_ns : MIN(open->sampled.blocked_ns, left_ns);
}

void open_request_finish(struct open_request *open, const struct request_scope *scope,
			 uint64_t now_ns)
{
	struct request *request = &open->row.request;
	open_request_sort_samples(open, scope, !open->written_ns);
	request->duration_ns = growth(open->first.header.time_ns, open->written_ns ?: now_ns);
	if (!open->written_ns)
		request->flags |= REQUEST_UNFINISHED;
	// The thread that has read the request can go idle, and by chance take the request up again
	// later.
	if (open->went_idle && open_request_has_thread(open)) {
		request->flags |= REQUEST_LEFT_THREAD;
		request->running_ns = request->runnable_ns = request->blocked_ns = 0;
	}
	if (request->flags & REQUEST_LEFT_THREAD)
		request->flags &= ~REQUEST_SHARES_THREAD;
	if (request->flags & (REQUEST_UNFINISHED | REQUEST_VIRTUAL) &&
	    open_request_has_thread(open))
		estimate_parts(open);
	// BPF works out which part of a wait for a CPU was throttled only when it samples the wait.
	request->throttled_ns = MIN(open->throttled_ns, request->runnable_ns);
	request->runnable_ns -= request->throttled_ns;
}
