#include "support/deploys.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "profile/model/distribution.h"
#include "support/check.h"

#include <math.h>

#define MINUTES_BEFORE 20
#define PERIOD_NS (NS_PER_S / 19)
#define ENDPOINTS 3
#define METHODS 16 // of each endpoint
// The shares of the CPU time at the usual load.
#define GC_SHARE 0.07
#define TIMER_SHARE 0.08
#define AUDIT_SHARE 0.05
#define METHODS_SHARE 0.8

static const struct {
	const char *name;
	double share, requests_a_minute;
} endpoints[ENDPOINTS] = {
	{"GET /cart", 0.5, 9000}, {"POST /order", 0.3, 900}, {"GET /search", 0.2, 2000}};

struct pod {
	const struct simulation *simulation;
	struct profile *window;
	uint64_t *seed;
	int minute; // from the start of the deploy
	unsigned id, age_minutes;
	bool is_new;
	uint32_t labels;
};

static double uniform(uint64_t *seed)
{
	return ((double)random_below(seed, 1ULL << 50) + 0.5) / (double)(1ULL << 50);
}

static double normal(uint64_t *seed)
{
	double radius = sqrt(-2 * log(uniform(seed)));
	return radius * cos(2 * M_PI * uniform(seed));
}

static uint64_t poisson(uint64_t *seed, double mean)
{
	if (mean > 30)
		return llround(fmax(0, mean + sqrt(mean) * normal(seed)));
	uint64_t count = 0;
	double product = uniform(seed);
	while (product > exp(-mean)) {
		product *= uniform(seed);
		count++;
	}
	return count;
}

// A factor near 1 that is always the same for this cause and these two numbers.
static double lasting(const struct pod *pod, char cause, int64_t first, int64_t second,
		      double spread)
{
	int64_t key[] = {cause, first, second};
	uint64_t seed = hash_stable(key, sizeof(key), pod->simulation->seed);
	return exp(spread * normal(&seed));
}

// Returns a factor that all pods share, and that changes a little from minute to minute.
static double wandering(const struct pod *pod, int subject, double spread)
{
	double factor = 1;
	for (int back = 0; back < 9; back++)
		factor *= lasting(pod, 'w', subject, pod->minute - back, spread / 3);
	return factor;
}

static bool has(const struct pod *pod, enum change change)
{
	return pod->is_new && pod->simulation->change == change;
}

static void add(const struct pod *pod, uint32_t labels, const char *stack, enum frame_kind kind,
		double cores)
{
	CLEANUP(free) char *copy = xstrdup(stack);
	CLEANUP(vec_free) struct u32_vec frames = {0};
	for (char *rest = copy, *name; (name = strsep(&rest, ";"));)
		VEC_PUSH(&frames, profile_add_frame_text(pod->window,
							 &(struct frame_text){name, .kind = kind}));
	cores *= (pod->simulation->cores ?: 1) * lasting(pod, 'h', pod->id, 0, 0.05) *
		 lasting(pod, 'n', pod->id, pod->minute, 0.03) *
		 (has(pod, CHANGE_ALL_SLOWER) ? 1.1 : 1);
	uint64_t count = poisson(pod->seed, cores * 60 * 19);
	if (count)
		profile_add_sample(pod->window,
				   (struct sample){.count = count,
						   .weight = count * PERIOD_NS,
						   .stack = profile_add_stack(
							   pod->window, frames.items, frames.count),
						   .labels = labels});
}

// The share of the code that has not been compiled by C2 yet.
static double coldness(const struct pod *pod)
{
	return 0.5 * exp(-(double)pod->age_minutes / lasting(pod, 'c', 0, 0, 0.3));
}

static void add_method(const struct pod *pod, uint32_t labels, const char *name, double cores)
{
	CLEANUP(free)
	char *stack = xasprintf("java/lang/Thread.run;%sshop/Shop$$EnhancerByCGLIB$$%x.serve;%s",
				pod->is_new ? "shop/NewFilter.filter;" : "", pod->is_new, name);
	cores *= lasting(pod, 'm', pod->id, (int64_t)hash_bytes(name, strlen(name)), 0.08);
	add(pod, labels, stack, FRAME_C2, cores * (1 - coldness(pod)));
	add(pod, labels, stack, FRAME_C1, cores * 3 * coldness(pod));
}

static void add_endpoint(const struct pod *pod, int index, double load)
{
	load *= wandering(pod, 1 + index, 0.15);
	uint32_t labels = pod->labels;
	if (pod->simulation->counts_requests) {
		labels = profile_set_label(pod->window, labels, LABEL_ENDPOINT,
					   endpoints[index].name);
		profile_add_duration(pod->window, DISTRIBUTION_REQUESTS, 0, labels,
				     pod->window->start_ns, NS_PER_MS,
				     poisson(pod->seed, load * endpoints[index].requests_a_minute));
	}
	double cores = load * endpoints[index].share;
	double saving = has(pod, CHANGE_OPTIMISATION) && index == 1 ? 0.5 : 1;
	const double zipf_sum = 3.38;
	for (int i = 0; i < METHODS; i++) {
		CLEANUP(free)
		char *name = xasprintf("shop/Handler%d.handle;shop/Step%d_%d.%s", index, index, i,
				       pod->is_new && i == 0 ? "renamed" : "run");
		add_method(pod, labels, name, cores * saving * METHODS_SHARE / (i + 1) / zipf_sum);
	}
	bool is_new_method = pod->simulation->change == CHANGE_NEW_METHOD;
	add_method(pod, labels, is_new_method ? "shop/Log.write" : PLANTED_METHOD,
		   cores * AUDIT_SHARE);
	if (has(pod, CHANGE_SLOWER_METHOD) || has(pod, CHANGE_NEW_METHOD))
		add_method(pod, labels, PLANTED_METHOD, cores * 0.1);
}

static void add_pod(struct pod *pod)
{
	const struct simulation *simulation = pod->simulation;
	CLEANUP(free) char *host = xasprintf("node-%u.example", pod->id);
	const char *labels[][2] = {{LABEL_SERVICE, simulation->service},
				   {LABEL_NAMESPACE, simulation->namespace},
				   {LABEL_VERSION, pod->is_new ? "1.5" : "1.4"},
				   {LABEL_HOST, host},
				   {LABEL_PID, "4711"}};
	for (size_t i = 0; i < ARRAY_SIZE(labels); i++)
		pod->labels =
			profile_set_label(pod->window, pod->labels, labels[i][0], labels[i][1]);
	double load = wandering(pod, 0, 0.1) * lasting(pod, 'l', pod->id, 0, 0.1) *
		      (has(pod, CHANGE_HALF_THE_LOAD) ? 0.5 : 1);
	for (int i = 0; i < ENDPOINTS; i++)
		add_endpoint(pod, i, load);
	add(pod, pod->labels, "thread_native_entry;G1ParScanThreadState::trim_queue", FRAME_CPP,
	    GC_SHARE * load);
	add(pod, pod->labels, "java/lang/Thread.run;shop/Timer.tick", FRAME_C2, TIMER_SHARE);
	add(pod, pod->labels, "thread_native_entry;CompileBroker::compiler_thread_loop", FRAME_CPP,
	    0.003 + 2 * coldness(pod));
	// This batch job runs in one minute of twelve, on all pods at once.
	if (lasting(pod, 'b', pod->minute, 0, 1) > 4)
		add(pod, pod->labels, "java/lang/Thread.run;shop/Cache.refresh", FRAME_C2, 0.3);
}

void simulate_deploy(struct store *store, const struct simulation *simulation)
{
	uint64_t seed = simulation->seed;
	CLEANUP(windows_clear) struct window_vec windows = {0};
	for (int minute = -MINUTES_BEFORE; minute < (int)simulation->minutes; minute++) {
		struct profile *window = profile_create(RESOLUTION_NONE);
		window->start_ns = simulation->start_ns + minute * DEPLOY_MINUTE_NS;
		window->end_ns = window->start_ns + DEPLOY_MINUTE_NS;
		profile_add_event(window, &(struct event){"cpu", UNIT_NANOSECONDS, PERIOD_NS});
		int undone = (int)simulation->rolled_back_after ?: INT32_MAX;
		for (unsigned slot = 0; slot < simulation->pods; slot++) {
			// A quarter of the pods is replaced in each minute.
			int replaced = (int)(4 * slot / simulation->pods);
			unsigned generation = (minute >= replaced) + (minute >= undone);
			int born[] = {-600, replaced, undone};
			add_pod(&(struct pod){simulation, window, &seed, minute,
					      1000 * generation + slot, minute - born[generation],
					      generation == 1});
		}
		VEC_PUSH(&windows, {{hash_bytes(simulation->service, strlen(simulation->service)) ^
					     simulation->seed,
				     1 + windows.count},
				    window});
	}
	assert_ok(store_write(store, windows.items, windows.count));
}
