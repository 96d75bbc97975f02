#include "capture/kernel/messages.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <sys/epoll.h>

// The backlog holds this many times the ring's size, but not more than MAX_BACKLOG_BYTES unless
// the ring itself is larger.
#define BACKLOG_RINGS 16
#define MAX_BACKLOG_BYTES (64 << 20)
#define CHUNK_WORDS (64 << 10 >> 3)
#define FETCH_PAUSE_NS NS_PER_MS

// Each message is a word with its size, followed by its bytes.
struct chunk {
	struct chunk *next;
	size_t used, capacity; // in words
	uint64_t words[];
};

struct message_queue {
	struct ring_buffer *ring;
	size_t ring_bytes, limit_bytes;
	struct chunk *first, *last;
	size_t next_word;		       // in `first`
	uint64_t fetched_bytes, handled_bytes; // since the start
	uint64_t fetch_until_bytes;
	uint64_t fetched_ns;
};

static size_t words_for(size_t size)
{
	return 1 + (size + 7) / 8;
}

static void add_chunk(struct message_queue *queue, size_t capacity)
{
	struct chunk *chunk = xmalloc(sizeof(*chunk) + capacity * sizeof(uint64_t));
	*chunk = (struct chunk){.capacity = capacity};
	*(queue->last ? &queue->last->next : &queue->first) = chunk;
	queue->last = chunk;
}

static int append(void *context, void *message, size_t size)
{
	struct message_queue *queue = context;
	size_t words = words_for(size);
	if (queue->last->used + words > queue->last->capacity)
		add_chunk(queue, MAX(words, CHUNK_WORDS));
	uint64_t *slot = queue->last->words + queue->last->used;
	queue->last->used += words;
	*slot = size;
	memcpy(slot + 1, message, size);
	queue->fetched_bytes += words * sizeof(uint64_t);
	// libbpf goes on as long as messages come, which under a flood is for ever.
	return queue->fetched_bytes < queue->fetch_until_bytes ? 0 : -EINTR;
}

struct error *message_queue_create(struct programs *programs, int epoll_fd,
				   struct message_queue **ret)
{
	struct message_queue *queue = *ret = xcalloc(1, sizeof(*queue));
	queue->ring_bytes = bpf_map__max_entries(programs->maps.messages);
	queue->limit_bytes =
		MAX(MIN(BACKLOG_RINGS * queue->ring_bytes, MAX_BACKLOG_BYTES), queue->ring_bytes);
	add_chunk(queue, CHUNK_WORDS);
	int map_fd = bpf_map__fd(programs->maps.messages);
	queue->ring = ring_buffer__new(map_fd, append, queue, NULL);
	// The watch is edge-triggered, so that BPF decides when to wake the capture, and unread
	// messages alone do not wake it.
	if (!queue->ring ||
	    epoll_ctl(epoll_fd, EPOLL_CTL_ADD, map_fd, &(struct epoll_event){EPOLLIN | EPOLLET}))
		return error_errno(errno, "cannot open the ring buffer");
	return NULL;
}

static void drop_first_chunk(struct message_queue *queue)
{
	struct chunk *first = queue->first;
	queue->first = first->next;
	queue->next_word = 0;
	free(first);
}

void message_queue_destroy(struct message_queue *queue)
{
	if (!queue)
		return;
	ring_buffer__free(queue->ring);
	while (queue->first)
		drop_first_chunk(queue);
	free(queue);
}

// A message takes as much room in the backlog as in the ring, so this gets all that the ring held.
static void fetch_up_to(struct message_queue *queue, uint64_t until_bytes)
{
	queue->fetch_until_bytes = MIN(until_bytes, queue->fetched_bytes + queue->ring_bytes);
	if (queue->fetched_bytes < queue->fetch_until_bytes)
		ring_buffer__consume(queue->ring);
	queue->fetched_ns = clock_monotonic_ns();
}

void message_queue_fetch(struct message_queue *queue)
{
	fetch_up_to(queue, queue->handled_bytes + queue->limit_bytes);
}

void message_queue_drain(struct message_queue *queue,
			 void (*handle)(void *context, const void *message, size_t size),
			 void *context)
{
	// The backlog may pass its limit by one ring here, because the caller needs all messages.
	fetch_up_to(queue, UINT64_MAX);
	for (uint64_t end_bytes = queue->fetched_bytes; queue->handled_bytes < end_bytes;) {
		if (queue->next_word == queue->first->used) {
			drop_first_chunk(queue);
			continue;
		}
		const uint64_t *slot = queue->first->words + queue->next_word;
		handle(context, slot + 1, *slot);
		queue->next_word += words_for(*slot);
		queue->handled_bytes += words_for(*slot) * sizeof(uint64_t);
		if (clock_monotonic_ns() > queue->fetched_ns + FETCH_PAUSE_NS)
			message_queue_fetch(queue);
	}
	if (queue->handled_bytes == queue->fetched_bytes && queue->first == queue->last)
		queue->next_word = queue->first->used = 0;
}

bool message_queue_has_backlog(const struct message_queue *queue)
{
	return queue->handled_bytes < queue->fetched_bytes;
}
