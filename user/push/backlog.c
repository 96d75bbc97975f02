#include "push/backlog.h"

#include "base/alloc.h"
#include "base/text.h"
#include "http/backoff.h"

// With fewer refusals in a row, the cause may be a limit that all services share.
#define LASTING_FAILURES 5

void backlog_clear(struct backlog *backlog)
{
	while (backlog->services.count)
		backlog_remove_oldest(backlog, backlog->services.items);
	VEC_FREE(&backlog->services);
}

struct held_service *backlog_find(const struct backlog *backlog, const char *service)
{
	VEC_FOREACH(held, &backlog->services)
		if (service && text_equals(held->name, service))
			return held;
	return NULL;
}

struct held_service *backlog_add(struct backlog *backlog, struct body *body)
{
	struct held_service *service = backlog_find(backlog, body->service);
	if (!service) {
		VEC_PUSH(&backlog->services, {xstrdup(body->service)});
		service = &backlog->services.items[backlog->services.count - 1];
	}
	size_t size = body->bytes.count;
	VEC_PUSH(&service->bodies,
		 {{xreallocarray(TAKE(body->bytes.items), size, 1), size, size}, service->name});
	service->bytes += size;
	backlog->bytes += size;
	backlog->count++;
	return service;
}

void backlog_postpone(const struct backlog *backlog, struct held_service *service,
		      struct error *cause, uint64_t asked_ns)
{
	if (!service->failures++)
		service->taken_at_first = backlog->taken;
	service->due_ns = clock_monotonic_ns() + backoff_ns(service->failures, asked_ns);
	error_destroy(service->cause);
	service->cause = cause;
}

void backlog_remove_oldest(struct backlog *backlog, struct held_service *service)
{
	struct body *bodies = service->bodies.items;
	service->bytes -= bodies->bytes.count;
	backlog->bytes -= bodies->bytes.count;
	backlog->count--;
	VEC_FREE(&bodies->bytes);
	memmove(bodies, bodies + 1, --service->bodies.count * sizeof(*bodies));
	if (service->bodies.count)
		return;
	VEC_FREE(&service->bodies);
	free(service->name);
	error_destroy(service->cause);
	*service = backlog->services.items[--backlog->services.count];
}

struct held_service *backlog_next(const struct backlog *backlog)
{
	struct held_service *next = NULL;
	VEC_FOREACH(service, &backlog->services)
		if (!next || service->due_ns < next->due_ns)
			next = service;
	return next;
}

bool backlog_is_singled_out(const struct backlog *backlog, const struct held_service *service)
{
	return service->failures >= LASTING_FAILURES && backlog->taken > service->taken_at_first;
}
