#include "capture/kernel/sampler.h"

#include "base/alloc.h"
#include "base/vec.h"
#include "capture/kernel/perf_event.h"

#include <errno.h>

// PERF_RECORD_THROTTLE and PERF_RECORD_UNTHROTTLE each have a header, a time and two ids.
#define BYTES_PER_THROTTLE (2 * (sizeof(struct perf_event_header) + 3 * sizeof(uint64_t)))

struct cpu_event {
	struct bpf_link *link; // NULL for a CPU that has not been online
	// The program keeps samples out of this buffer, so the amount of data in it tells how often
	// the kernel has throttled the event.
	struct perf_event_mmap_page *buffer;
	uint64_t throttles_counted;
};

struct sampler {
	struct perf_event_attr attr;
	const struct bpf_program *program;
	uint64_t cookie;
	VEC(struct cpu_event) by_cpu;
	uint64_t throttles;
	unsigned slowdown;
};

static void count_throttles(struct sampler *sampler, struct cpu_event *event)
{
	if (!event->buffer)
		return;
	uint64_t bytes = __atomic_load_n(&event->buffer->data_head, __ATOMIC_RELAXED);
	uint64_t throttles = (bytes + BYTES_PER_THROTTLE / 2) / BYTES_PER_THROTTLE;
	sampler->throttles += throttles - event->throttles_counted;
	event->throttles_counted = throttles;
}

static void close_event(struct sampler *sampler, struct cpu_event *event)
{
	count_throttles(sampler, event);
	perf_event_unmap_unread(event->buffer);
	bpf_link__destroy(event->link);
	*event = (struct cpu_event){0};
}

struct error *sampler_renew(struct sampler *sampler, int cpu)
{
	VEC_EXTEND(&sampler->by_cpu, cpu + 1);
	struct cpu_event *event = &sampler->by_cpu.items[cpu];
	close_event(sampler, event);
	struct perf_event_attr attr = sampler->attr;
	if (attr.freq)
		attr.sample_freq = MAX(attr.sample_freq >> sampler->slowdown, 1);
	else
		attr.sample_period <<= sampler->slowdown;
	CLEANUP(close) int fd = perf_event_open_one(&attr, -1, cpu);
	if (fd < 0)
		return errno == ENODEV ? NULL : perf_event_explain(errno);
	event->buffer = perf_event_map_unread(fd);
	if (!event->buffer)
		return perf_event_explain_mapping(errno);
	LIBBPF_OPTS(bpf_perf_event_opts, options, .bpf_cookie = sampler->cookie);
	event->link = bpf_program__attach_perf_event_opts(sampler->program, fd, &options);
	if (!event->link)
		return error_errno(errno, "cannot attach to a perf event");
	fd = -1; // the link owns it
	return NULL;
}

struct error *sampler_create(const struct perf_event_attr *attr, const struct bpf_program *program,
			     uint64_t cookie, struct sampler **ret)
{
	CLEANUP(sampler_destroy) struct sampler *sampler = xmalloc(sizeof(*sampler));
	*sampler = (struct sampler){*attr, program, cookie};
	bool is_anywhere = false;
	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
		struct error *err = sampler_renew(sampler, cpu);
		if (err)
			return err;
		is_anywhere |= sampler->by_cpu.items[cpu].link != NULL;
	}
	if (!is_anywhere)
		return perf_event_explain(ENODEV);
	*ret = TAKE(sampler);
	return NULL;
}

// PERF_EVENT_IOC_PERIOD would leave the clock's samples with their old weight.
struct error *sampler_slow_down(struct sampler *sampler, unsigned slowdown)
{
	sampler->slowdown = slowdown;
	struct error *err = NULL;
	for (size_t cpu = 0; !err && cpu < sampler->by_cpu.count; cpu++)
		err = sampler_renew(sampler, (int)cpu);
	return err;
}

void sampler_destroy(struct sampler *sampler)
{
	if (!sampler)
		return;
	VEC_FOREACH(event, &sampler->by_cpu)
		close_event(sampler, event);
	VEC_FREE(&sampler->by_cpu);
	free(sampler);
}

uint64_t sampler_take_throttles(struct sampler *sampler)
{
	VEC_FOREACH(event, &sampler->by_cpu)
		count_throttles(sampler, event);
	uint64_t throttles = sampler->throttles;
	sampler->throttles = 0;
	return throttles;
}
