// Tests the counts, peers, holders and longest waits in the text report.
#include "base/clock.h"
#include "profile/model/distribution.h"
#include "support/sketch.h"

#include <time.h>

#define PROFILE CLEANUP(profile_destroy) struct profile *profile
#define TEXT(options) sketch_write(profile, "text", options)
#define QUERY "A.query;java/In.read"

// Adds `count` waits of `ms` each, as one sample and to its distribution.
static struct distribution *add_waits(struct profile *profile, struct sketch_row row,
				      uint64_t count)
{
	uint64_t length_ns = row.amount * NS_PER_MS;
	row.amount *= count;
	row.event = row.event ?: "wall";
	sketch_add(profile, row);
	const struct sample *sample = &profile->samples.items[profile->samples.count - 1];
	return profile_add_duration(profile, DISTRIBUTION_WAITS, sample->stack, sample->labels,
				    SKETCH_START_S * NS_PER_S + row.at_ms * NS_PER_MS, length_ns,
				    count);
}

static struct profile *sketch_shards(void)
{
	setenv("TZ", "UTC", true);
	tzset();
	struct profile *profile = sketch_create(NULL, 0);
	const char *fast = "thread=exec-1,tid=1,state=net,peer=db:1";
	add_waits(profile, (struct sketch_row){QUERY, 4, fast}, 100)->estimated = true;
	const char *slow = "thread=exec-2,tid=2,state=net,peer=db:2";
	add_waits(profile, (struct sketch_row){QUERY, 200, slow, .at_ms = 1250}, 3);
	profile->events.items[0].period = 10 * NS_PER_MS;
	return profile;
}

Test(text_waits, a_row_is_divided_by_peer_and_marks_its_estimates)
{
	PROFILE = sketch_shards();
	expect_contains(
		TEXT(""),
		"  share      time    waits   median      max  state\n"
		" 100.0%       1 s     ~103 ~4.03 ms   200 ms  net        A.query  in In.read\n"
		"  60.0%    600 ms        3   199 ms   200 ms               peer db:2\n"
		"  40.0%    400 ms     ~100    ~4 ms    ~4 ms               peer db:1\n");
}

Test(text_waits, the_longest_waits_have_their_times)
{
	PROFILE = sketch_shards();
	expect_contains(TEXT(""),
			"   200 ms  at 14:05:01.250  net        exec-2 tid=2: A.query  in "
			"In.read  peer db:2\n"
			"     4 ms  at 14:05:00.000  net        exec-1 tid=1: ");
	expect_lacks(TEXT("--where peer=db:1"), "200 ms");
}

Test(text_waits, lock_and_wall_each_count_a_wait_once)
{
	PROFILE = sketch_create(NULL, 0);
	const char *labels = "thread=exec-1,state=monitor,holder=batch-7";
	add_waits(profile, (struct sketch_row){"A.add", 50, labels}, 7);
	add_waits(profile, (struct sketch_row){"A.add;a.Log_[c]", 50, labels, "lock"}, 7);
	expect_contains(TEXT(""),
			"        7  49.8 ms    50 ms  monitor    A.add  held by batch-N\n");
	expect_contains(
		TEXT(""),
		"        7  49.8 ms    50 ms  monitor    A.add  on a.Log  held by batch-N\n");
}

Test(text_waits, a_quota_is_not_a_busy_host)
{
	PROFILE = SKETCH({"A.spin", 800, "state=throttled,cpu_quota=0.2", "wall"},
			 {"A.spin", 200, "state=running", "wall"});
	expect_contains(TEXT(""), "For 80% of this time, threads were throttled: their cgroup had "
				  "used up its quota of 0.2 CPUs.");
	expect_lacks(TEXT(""), "overloaded");
}

Test(text_waits, peers_are_leaves_but_no_methods)
{
	PROFILE = sketch_shards();
	cr_expect_str_eq(sketch_write(profile, "collapsed", "--peers"),
			 QUERY ";[peer db:1] 400000000\n" QUERY ";[peer db:2] 600000000\n");
	expect_contains(TEXT("--peers"), " 100.0% 100.0%        1 s  java/In.read\n");
}
