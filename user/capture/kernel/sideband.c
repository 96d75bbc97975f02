#include "capture/kernel/sideband.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/reader.h"
#include "base/vec.h"
#include "capture/kernel/perf_event.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/epoll.h>
#include <sys/mman.h>

#define BUFFER_BYTES (128 * 1024UL)

struct queued {
	struct change change;
	size_t text; // where its name or path is among the texts
};

struct cpu_buffer {
	struct perf_event_mmap_page *header; // NULL if the CPU has no event, and so no `fd`
	int fd;
	uint64_t enabled_ns, checked_ns; // the event's own clock and ours, at the last look
};

struct sideband {
	int epoll_fd;
	bool prompt;
	VEC(struct cpu_buffer) by_cpu;
	size_t page_size;
	VEC(struct queued) queue; // from `next` on, by time
	size_t next;
	uint64_t drained_ns; // the queue has every change before this
	uint64_t lost;
	struct byte_vec texts, spare_texts;
	struct byte_vec record; // one that wraps around the end of its buffer
};

static struct error *open_buffer(struct sideband *sideband, int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = sideband->prompt ? 1 : BUFFER_BYTES / 4,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
	};
	CLEANUP(close) int fd = perf_event_open_one(&attr, -1, cpu);
	if (fd < 0)
		return errno == ENODEV ? NULL : perf_event_explain(errno);
	if (epoll_ctl(sideband->epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN}) != 0)
		return error_errno(errno, "cannot watch a perf buffer");
	void *header = mmap(NULL, sideband->page_size + BUFFER_BYTES, PROT_READ | PROT_WRITE,
			    MAP_SHARED, fd, 0);
	if (header == MAP_FAILED)
		return perf_event_explain_mapping(errno);
	sideband->by_cpu.items[cpu] = (struct cpu_buffer){header, fd, 0, clock_monotonic_ns()};
	fd = -1;
	return NULL;
}

static void close_buffer(struct sideband *sideband, struct cpu_buffer *buffer)
{
	if (!buffer->header)
		return;
	munmap(TAKE(buffer->header), sideband->page_size + BUFFER_BYTES);
	close(buffer->fd);
}

struct error *sideband_create(int epoll_fd, bool prompt, struct sideband **ret)
{
	struct sideband *sideband = xmalloc(sizeof(*sideband));
	*sideband = (struct sideband){epoll_fd, prompt, .page_size = sysconf(_SC_PAGESIZE)};
	VEC_EXTEND(&sideband->by_cpu, MAX(libbpf_num_possible_cpus(), 0));
	struct error *err = sideband->by_cpu.count ? NULL : perf_event_explain(ENODEV);
	for (size_t cpu = 0; !err && cpu < sideband->by_cpu.count; cpu++)
		err = open_buffer(sideband, (int)cpu);
	if (err)
		sideband_destroy(sideband);
	else
		*ret = sideband;
	return err;
}

void sideband_destroy(struct sideband *sideband)
{
	if (!sideband)
		return;
	VEC_FOREACH(buffer, &sideband->by_cpu)
		close_buffer(sideband, buffer);
	VEC_FREE(&sideband->texts);
	VEC_FREE(&sideband->spare_texts);
	VEC_FREE(&sideband->by_cpu);
	VEC_FREE(&sideband->queue);
	VEC_FREE(&sideband->record);
	free(sideband);
}

static uint64_t read_enabled_ns(int fd)
{
	struct {
		uint64_t count, enabled_ns;
	} values = {0};
	return read(fd, &values, sizeof(values)) == sizeof(values) ? values.enabled_ns : 0;
}

// An event's clock stops for good when its CPU goes offline. The kernel's clock itself can stand
// still for a moment where it is unstable, so the proof is that a new event's clock runs meanwhile.
static bool has_stopped(struct cpu_buffer *buffer, int cpu)
{
	uint64_t now_ns = clock_monotonic_ns(), enabled_ns = read_enabled_ns(buffer->fd);
	if (enabled_ns - buffer->enabled_ns + NS_PER_MS < now_ns - buffer->checked_ns) {
		struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
					       .config = PERF_COUNT_SW_DUMMY,
					       .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED};
		CLEANUP(close) int witness_fd = perf_event_open_one(&attr, -1, cpu);
		// While the CPU is offline, or both clocks stand, the next call decides.
		if (witness_fd < 0 || !read_enabled_ns(witness_fd))
			return false;
		if (read_enabled_ns(buffer->fd) == enabled_ns)
			return true;
	}
	buffer->enabled_ns = enabled_ns;
	buffer->checked_ns = now_ns;
	return false;
}

struct error *sideband_renew(struct sideband *sideband, int cpu, bool *ret_came_online)
{
	struct cpu_buffer *buffer = &sideband->by_cpu.items[cpu];
	*ret_came_online = false;
	if (buffer->header && !has_stopped(buffer, cpu))
		return NULL;
	if (buffer->header)
		sideband_fetch(sideband);
	close_buffer(sideband, buffer);
	struct error *err = open_buffer(sideband, cpu);
	*ret_came_online = buffer->header;
	return err;
}

// The layouts are in perf_event_open(2). Returns false for a record that changes no process.
static bool parse_record(const struct perf_event_header *header, struct reader *body,
			 struct change *change, const char **text)
{
	change->pid = (pid_t)reader_le(body, 4);
	pid_t second = (pid_t)reader_le(body, 4);
	switch (header->type) {
	case PERF_RECORD_FORK:
		change->type = CHANGE_FORK;
		change->parent = second;
		return change->pid != change->parent; // else a new thread
	case PERF_RECORD_COMM:
		change->type =
			header->misc & PERF_RECORD_MISC_COMM_EXEC ? CHANGE_EXEC : CHANGE_RENAME;
		*text = reader_string(body);
		return change->pid == second; // the leader's name is the process's
	case PERF_RECORD_MMAP2:
		change->type = CHANGE_MAP;
		change->region.start = reader_le(body, 8);
		change->region.end = change->region.start + reader_le(body, 8);
		change->region.offset = reader_le(body, 8);
		reader_bytes(body, 8); // the device
		change->region.inode = reader_le(body, 8);
		reader_bytes(body, 16); // the inode's generation, protection and flags
		*text = reader_string(body);
		return true;
	default:
		return false;
	}
}

static size_t add_text(struct byte_vec *texts, const char *text)
{
	size_t at = texts->count;
	VEC_APPEND(texts, text, strlen(text) + 1);
	return at;
}

static void enqueue(struct sideband *sideband, const uint8_t *record, size_t size)
{
	const struct perf_event_header *header = (const void *)record;
	struct reader body = reader_over(header + 1, size - sizeof(*header));
	if (header->type == PERF_RECORD_LOST) {
		reader_bytes(&body, 8);
		sideband->lost += reader_le(&body, 8);
		return;
	}
	struct queued queued = {0};
	const char *text = "";
	// A process that our pid namespace cannot see has pid 0.
	if (!parse_record(header, &body, &queued.change, &text) || queued.change.pid <= 0)
		return;
	memcpy(&queued.change.time_ns, record + size - sizeof(uint64_t), sizeof(uint64_t));
	queued.text = add_text(&sideband->texts, text);
	VEC_PUSH(&sideband->queue, queued);
}

static void drain_buffer(struct sideband *sideband, struct perf_event_mmap_page *buffer)
{
	const uint8_t *data = (const uint8_t *)buffer + sideband->page_size;
	uint64_t head = __atomic_load_n(&buffer->data_head, __ATOMIC_ACQUIRE);
	for (uint64_t tail = buffer->data_tail; tail < head;) {
		size_t at = tail % BUFFER_BYTES;
		size_t size = ((const struct perf_event_header *)(data + at))->size;
		const uint8_t *record = data + at;
		if (size > BUFFER_BYTES - at) {
			sideband->record.count = 0;
			VEC_APPEND(&sideband->record, record, BUFFER_BYTES - at);
			VEC_APPEND(&sideband->record, data, size - (BUFFER_BYTES - at));
			record = sideband->record.items;
		}
		enqueue(sideband, record, size);
		tail += size;
	}
	__atomic_store_n(&buffer->data_tail, head, __ATOMIC_RELEASE);
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(((const struct queued *)a)->change.time_ns,
		       ((const struct queued *)b)->change.time_ns);
}

static void drop_handled(struct sideband *sideband)
{
	struct byte_vec earlier = sideband->texts;
	sideband->texts = sideband->spare_texts;
	sideband->texts.count = 0;
	sideband->spare_texts = earlier;
	size_t kept = 0;
	for (size_t i = sideband->next; i < sideband->queue.count; i++) {
		struct queued queued = sideband->queue.items[i];
		queued.text = add_text(&sideband->texts, (const char *)earlier.items + queued.text);
		sideband->queue.items[kept++] = queued;
	}
	sideband->queue.count = kept;
	sideband->next = 0;
}

void sideband_fetch(struct sideband *sideband)
{
	drop_handled(sideband);
	sideband->drained_ns = clock_monotonic_ns();
	VEC_FOREACH(buffer, &sideband->by_cpu)
		if (buffer->header)
			drain_buffer(sideband, buffer->header);
	VEC_SORT(&sideband->queue, compare_times);
}

const struct change *sideband_next(struct sideband *sideband, uint64_t time_ns)
{
	if (time_ns > sideband->drained_ns)
		sideband_fetch(sideband);
	if (sideband->next == sideband->queue.count ||
	    sideband->queue.items[sideband->next].change.time_ns > time_ns)
		return NULL;
	struct queued *queued = &sideband->queue.items[sideband->next++];
	queued->change.name = queued->change.region.path =
		(char *)sideband->texts.items + queued->text;
	return &queued->change;
}

uint64_t sideband_take_lost(struct sideband *sideband)
{
	uint64_t lost = sideband->lost;
	sideband->lost = 0;
	return lost;
}
