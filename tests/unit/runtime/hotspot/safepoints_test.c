// A simulated JVM updates its counters as HotSpot does, and is read at random moments.
#include "runtime/hotspot/safepoints.h"

#include "support/check.h"

#define OUR_CLOCK_NS 5000000000

struct simulation {
	struct safepoints safepoints;
	struct pause_reading jvm;
	uint64_t now_ns, last_end_ns; // on the JVM's clock
	struct runtime_pause found;
	size_t found_count;
};

static void take_reading(struct simulation *simulation)
{
	simulation->found_count +=
		safepoints_add_reading(&simulation->safepoints, &simulation->jvm,
				       OUR_CLOCK_NS + simulation->now_ns, &simulation->found);
}

static void pass_time(struct simulation *simulation, uint64_t length_ns, bool is_read)
{
	simulation->now_ns += length_ns / 2;
	if (is_read)
		take_reading(simulation);
	simulation->now_ns += length_ns - length_ns / 2;
}

static bool has_timestamps(const struct simulation *simulation)
{
	return simulation->safepoints.source == FROM_TIMESTAMPS;
}

static void begin(struct simulation *simulation)
{
	__u64 *words = simulation->jvm.words;
	if (has_timestamps(simulation)) {
		words[WORD_BEGAN_AT] = simulation->now_ns;
		words[WORD_SYNCHRONIZED_AT] = words[WORD_ENDED_AT] = 0;
	} else {
		words[WORD_COUNT]++;
		words[WORD_APPLICATION_TIME] += simulation->now_ns - simulation->last_end_ns;
	}
	words[WORD_STATE] = 1;
}

static void synchronize(struct simulation *simulation, uint64_t reach_ns)
{
	__u64 *words = simulation->jvm.words;
	words[WORD_COUNT] += has_timestamps(simulation);
	if (has_timestamps(simulation))
		words[WORD_SYNCHRONIZED_AT] = simulation->now_ns;
	else
		words[WORD_SYNC_TIME] += reach_ns;
	words[WORD_STATE] = 2;
}

static void end(struct simulation *simulation, uint64_t reach_ns, uint64_t operation_ns)
{
	__u64 *words = simulation->jvm.words;
	if (has_timestamps(simulation))
		words[WORD_ENDED_AT] = simulation->now_ns;
	else if (simulation->safepoints.source == FROM_OLD_COUNTERS)
		words[WORD_SAFEPOINT_TIME] += reach_ns + operation_ns;
	else
		words[WORD_SAFEPOINT_TIME] += operation_ns;
	words[WORD_STATE] = 0;
	simulation->last_end_ns = simulation->now_ns;
}

// The two low bits of `readings` say whether each part is read while it lasts.
static void run_safepoint(struct simulation *simulation, uint64_t reach_ns, uint64_t operation_ns,
			  uint64_t readings)
{
	begin(simulation);
	pass_time(simulation, reach_ns, readings & 1);
	synchronize(simulation, reach_ns);
	pass_time(simulation, operation_ns, readings & 2);
	end(simulation, reach_ns, operation_ns);
}

static void start(struct simulation *simulation)
{
	safepoints_start(&simulation->safepoints, &simulation->jvm,
			 OUR_CLOCK_NS + simulation->now_ns);
}

#define EACH_SOURCE(source) \
	for (enum safepoint_source source = FROM_COUNTERS; (source) <= FROM_TIMESTAMPS; (source)++)

Test(safepoints, each_is_exact_whenever_the_readings_come)
{
	uint64_t seed = 15;
	EACH_SOURCE(source)
	{
		struct simulation simulation = {.safepoints.source = source, .now_ns = 1000};
		run_safepoint(&simulation, 10, 10, 0);
		pass_time(&simulation, 1000000, false);
		start(&simulation);
		for (size_t i = 1; i <= 2000; i++) {
			pass_time(&simulation, 2 + random_below(&seed, 1000000),
				  random_below(&seed, 2));
			uint64_t start_ns = simulation.now_ns,
				 reach_ns = 2 + random_below(&seed, 99999);
			uint64_t operation_ns = 2 + random_below(&seed, 99999);
			run_safepoint(&simulation, reach_ns, operation_ns, random_below(&seed, 4));
			// One prompt reading is enough to place the later ones in time.
			pass_time(&simulation, i == 1 ? 0 : random_below(&seed, 1000), true);
			cr_assert_eq(simulation.found_count, i);
			cr_assert_eq(simulation.found.start_ns, OUR_CLOCK_NS + start_ns);
			cr_assert_eq(simulation.found.reach_ns, reach_ns);
			cr_assert_eq(simulation.found.duration_ns, reach_ns + operation_ns);
			cr_assert_eq(simulation.found.count, 1);
		}
	}
}

Test(safepoints, two_without_a_reading_between_them_are_counted)
{
	EACH_SOURCE(source)
	{
		struct simulation simulation = {.safepoints.source = source, .now_ns = 1000};
		run_safepoint(&simulation, 10, 10, 0);
		start(&simulation);
		pass_time(&simulation, 100, false);
		run_safepoint(&simulation, 100, 200, 0);
		run_safepoint(&simulation, 10, 20, 0);
		take_reading(&simulation);
		cr_expect_eq(simulation.found_count, 1);
		cr_expect_eq(simulation.found.count, 2);
		cr_expect_eq(simulation.found.duration_ns, source == FROM_TIMESTAMPS ? 30 : 330);
	}
}

Test(safepoints, one_in_progress_at_the_start_keeps_its_wait_apart)
{
	EACH_SOURCE(source)
	{
		struct simulation simulation = {.safepoints.source = source, .now_ns = 1000};
		begin(&simulation);
		pass_time(&simulation, 5000, false);
		start(&simulation);
		pass_time(&simulation, 400, false);
		struct runtime_pause open;
		cr_assert(safepoints_find_open(&simulation.safepoints,
					       OUR_CLOCK_NS + simulation.now_ns, &open));
		cr_expect(open.reach_ns == 400 && open.duration_ns == 400);
		synchronize(&simulation, 5400);
		pass_time(&simulation, 10, false);
		end(&simulation, 5400, 10);
		take_reading(&simulation);
		cr_expect(simulation.found.reach_ns == 400 && simulation.found.duration_ns == 410 &&
			  simulation.found.count == 1);
	}
}
