// Plays a fleet's agents: each host pushes a window every ten seconds, with samples drawn from a
// recording. Each service has a root frame, and so stacks, of its own.
//
// Usage: fleet-replay RECORDING URL HOSTS FIRST_UNIX_SECOND ROUNDS [SERVICES WINDOW_SECONDS]
// Windows that have ended go as fast as they are taken, and the others when they end, unless
// $FLEET_NO_WAIT is set. Prints the windows and the CPU nanoseconds that were acknowledged, and the
// longest delay in seconds.
//
// With the URL of a ClickHouse store, it writes to that as a server would, in one batch for each
// second in which agents send. The batches are then the same however slowly this machine plays the
// agents.
#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "format/import.h"
#include "http/client.h"
#include "profile/model/copy.h"
#include "push/wire.h"
#include "store/store.h"

#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>

#define MAX_SERVICES 20
#define WINDOW_NS (10 * NS_PER_S)
#define MAX_IN_FLIGHT 1000
#define BATCHES_PER_ROUND 5
// A host keeps one core busy, sampled at 19 Hz, and its threads wait in this many places.
#define CPU_SAMPLES 190
#define WALL_SAMPLES 50
// A longer window draws at most this many times as often, and its samples then weigh more.
#define MAX_DRAW_FACTOR 360

struct service {
	struct profile *profile;
	struct copier copier;
	struct u32_vec stacks; // by those of the recording
};

struct replay {
	struct url url;
	struct store *store; // or NULL
	struct window_vec batch;
	struct profile *recording;
	struct u32_vec draws[2]; // of cpu and wall: a sample's index, as often as its count says
	struct service services[MAX_SERVICES];
	size_t service_count;
	uint64_t window_ns;
	sem_t slots;
	pthread_mutex_t lock;
	uint64_t windows, cpu_ns, longest_delay_ns;
};

struct push {
	struct replay *replay;
	struct byte_vec body;
	uint64_t cpu_ns, due_ns;
};

static void check(struct error *err)
{
	if (!err)
		return;
	error_print(err, "error", stderr);
	_exit(1);
}

static void *send_push(void *context)
{
	CLEANUP(free) struct push *push = context;
	struct replay *replay = push->replay;
	struct client *client;
	check(client_create(&replay->url, &(struct credentials){0}, &client));
	CLEANUP(client_reply_clear) struct client_reply reply = {0};
	struct client_request request = {WIRE_PATH,
					 "application/vnd.smolder.windows",
					 "Connection: close",
					 push->body.items,
					 push->body.count,
					 120 * NS_PER_S,
					 4096};
	check(client_send(client, &request, &reply)
		      ?: reply.status == 200 ? NULL
					     : client_reply_error(&reply));
	client_destroy(client);
	VEC_FREE(&push->body);
	pthread_mutex_lock(&replay->lock);
	replay->windows++;
	replay->cpu_ns += push->cpu_ns;
	replay->longest_delay_ns = MAX(replay->longest_delay_ns, clock_unix_ns() - push->due_ns);
	pthread_mutex_unlock(&replay->lock);
	sem_post(&replay->slots);
	return NULL;
}

static void prepare_service(struct service *service, const struct profile *recording, size_t number)
{
	service->profile = profile_create(RESOLUTION_NONE);
	service->copier = (struct copier){service->profile, recording};
	CLEANUP(free) char *name = xasprintf("service_%zu_main", number);
	CLEANUP(vec_free) struct u32_vec frames = {0};
	VEC_PUSH(&frames, profile_add_frame_text(service->profile, &(struct frame_text){name}));
	for (uint32_t id = 0; id < intern_count(&recording->stacks); id++) {
		struct stack stack = profile_stack(recording, id);
		frames.count = 1;
		for (size_t i = 0; i < stack.depth; i++)
			VEC_PUSH(&frames, copier_frame(&service->copier, stack.frames[i]));
		VEC_PUSH(&service->stacks,
			 profile_add_stack(service->profile, frames.items, frames.count));
	}
	profile_add_event(service->profile,
			  &(struct event){"cpu", UNIT_NANOSECONDS, NS_PER_S / 19});
	profile_add_event(service->profile,
			  &(struct event){"wall", UNIT_NANOSECONDS, NS_PER_S / 19, true});
}

static void prepare(struct replay *replay, const char *path)
{
	struct profile *recording = replay->recording = profile_create(RESOLUTION_NONE);
	check(import_file(path, NULL, recording));
	VEC_FOREACH(sample, &recording->samples) {
		bool is_wall = text_equals(recording->events.items[sample->event].name, "wall");
		for (uint64_t i = 0; i < (is_wall ? 1 : sample->count); i++)
			VEC_PUSH(&replay->draws[is_wall], sample - recording->samples.items);
	}
	if (!replay->draws[0].count || !replay->draws[1].count)
		check(error_create("%s must hold cpu and wall", path));
	for (size_t i = 0; i < replay->service_count; i++)
		prepare_service(&replay->services[i], recording, i);
}

static struct push *make_push(struct replay *replay, size_t host, uint64_t start_ns)
{
	struct service *service = &replay->services[host % replay->service_count];
	struct profile *profile = service->profile;
	profile_restart(profile);
	profile->start_ns = start_ns;
	profile->end_ns = start_ns + replay->window_ns;
	CLEANUP(free)
	char *host_name = xasprintf("host-%zu", host),
	     *service_name = xasprintf("service-%zu", host % replay->service_count);
	CLEANUP(vec_free) struct u32_vec label_sets = {0};
	for (uint32_t id = 0; id < intern_count(&replay->recording->label_sets); id++) {
		uint32_t labels = profile_set_label(profile, copier_labels(&service->copier, id),
						    LABEL_HOST, host_name);
		VEC_PUSH(&label_sets,
			 profile_set_label(profile, labels, LABEL_SERVICE, service_name));
	}
	struct push *push = xmemdup(&(struct push){replay}, sizeof(*push));
	uint64_t factor = MIN(replay->window_ns / WINDOW_NS, MAX_DRAW_FACTOR);
	uint64_t count = replay->window_ns / WINDOW_NS / factor;
	for (size_t i = 0; i < (CPU_SAMPLES + WALL_SAMPLES) * factor; i++) {
		bool is_wall = i >= CPU_SAMPLES * factor;
		const struct u32_vec *draws = &replay->draws[is_wall];
		const struct sample *drawn =
			&replay->recording->samples.items[draws->items[random() % draws->count]];
		uint64_t weight = count * (is_wall ? 1 + random() % NS_PER_S : NS_PER_S / 19);
		profile_add_sample(profile, (struct sample){0, count, weight, is_wall,
							    service->stacks.items[drawn->stack],
							    label_sets.items[drawn->labels]});
		push->cpu_ns += is_wall ? 0 : weight;
	}
	struct window window = {{host + 1, start_ns / WINDOW_NS}, profile};
	if (replay->store) {
		window.profile = profile_create(RESOLUTION_NONE);
		profile_merge(window.profile, profile);
		VEC_PUSH(&replay->batch, window);
	} else {
		wire_encode(&window, 1, &push->body);
	}
	return push;
}

static void store_push(struct push *push, uint64_t host, uint64_t hosts)
{
	struct replay *replay = push->replay;
	replay->windows++;
	replay->cpu_ns += push->cpu_ns;
	free(push);
	if (host * BATCHES_PER_ROUND / hosts == (host + 1) * BATCHES_PER_ROUND / hosts)
		return;
	check(store_write(replay->store, replay->batch.items, replay->batch.count));
	windows_clear(&replay->batch);
}

int main(int argc, char **argv)
{
	if (argc != 6 && argc != 8)
		check(error_create(
			"usage: fleet-replay RECORDING URL HOSTS FIRST_UNIX_SECOND ROUNDS "
			"[SERVICES WINDOW_SECONDS]"));
	static struct replay replay = {.lock = PTHREAD_MUTEX_INITIALIZER};
	replay.service_count = argc == 8 ? MIN(MAX(atol(argv[6]), 1), MAX_SERVICES) : MAX_SERVICES;
	uint64_t window_ns = replay.window_ns =
		MAX(argc == 8 ? atol(argv[7]) * NS_PER_S : 0, WINDOW_NS);
	sem_init(&replay.slots, 0, MAX_IN_FLIGHT);
	check(url_parse(argv[2], &replay.url));
	if (text_starts_with(argv[2], "clickhouse"))
		check(store_open(&(struct store_options){argv[2], true}, &replay.store));
	prepare(&replay, argv[1]);
	uint64_t hosts = atol(argv[3]), first_ns = atol(argv[4]) * NS_PER_S, rounds = atol(argv[5]);
	srandom(first_ns / NS_PER_S);
	for (uint64_t i = 0; i < hosts * rounds; i++) {
		// As agents do: windows end together, and go within the first half of the next.
		uint64_t start_ns = first_ns + i / hosts * window_ns, host = i % hosts;
		uint64_t due_ns = start_ns + window_ns + host * (WINDOW_NS / 2) / hosts;
		struct push *push = make_push(&replay, host, start_ns + random() % NS_PER_MS);
		if (replay.store) {
			store_push(push, host, hosts);
			continue;
		}
		push->due_ns = due_ns;
		if (!getenv("FLEET_NO_WAIT"))
			clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME,
					&(struct timespec){due_ns / NS_PER_S, due_ns % NS_PER_S},
					NULL);
		sem_wait(&replay.slots);
		pthread_t thread;
		if (pthread_create(&thread, NULL, send_push, push) != 0)
			check(error_create("cannot start a thread"));
		pthread_detach(thread);
	}
	for (int i = 0; i < MAX_IN_FLIGHT; i++)
		sem_wait(&replay.slots);
	printf("%" PRIu64 " %" PRIu64 " %.2f\n", replay.windows, replay.cpu_ns,
	       (double)replay.longest_delay_ns / NS_PER_S);
	return 0;
}
