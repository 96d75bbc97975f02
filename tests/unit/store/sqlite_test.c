#include "store/outbox.h"
#include "support/child.h"
#include "support/store_suite.h"
#include "support/window_details.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define START_NS (1800000000 * NS_PER_S)
#define MINUTE_NS (60 * NS_PER_S)
#define EVERYTHING (&(struct store_query){.all_labels = true})

STORE_SUITE(sqlite, temp_path("store"))

static struct store *open_writer(struct store_options options)
{
	struct store *store = NULL;
	options.location = temp_path("store");
	options.writable = true;
	assert_ok(store_open(&options, &store));
	return store;
}

static long sql_number(const char *sql)
{
	return strtol(run_ok("sqlite3 store/smolder.db '%s'", sql), NULL, 10);
}

Test(sqlite, old_windows_roll_up_into_minutes_and_then_ten_minutes)
{
	CLEANUP(store_close)
	struct store *store =
		open_writer((struct store_options){.roll_up_after_ns = 60 * MINUTE_NS});
	CLEANUP(profile_destroy) struct profile *all = profile_create(NS_PER_S);
	windows_write_random(store, &(uint64_t){1}, START_NS, 120, all);
	static const long minutes_and_rows[][2] = {{60, 120}, {70, 70}, {80, 20}, {260, 2}};
	for (size_t i = 0; i < ARRAY_SIZE(minutes_and_rows); i++) {
		assert_ok(store_maintain(store, START_NS + minutes_and_rows[i][0] * MINUTE_NS));
		cr_expect_eq(sql_number("SELECT count(*) FROM windows"), minutes_and_rows[i][1]);
	}
	// No sequence number is used again.
	windows_write_random(store, &(uint64_t){2}, START_NS, 1, all);
	cr_expect_eq(sql_number("SELECT max(id) FROM windows"), 121);
}

Test(sqlite, stacks_are_stored_once)
{
	CLEANUP(profile_destroy) struct profile *all = profile_create(NS_PER_S);
	for (unsigned restart = 0; restart < 3; restart++) {
		CLEANUP(store_close) struct store *store = open_writer((struct store_options){0});
		windows_write_random(store, &(uint64_t){1}, START_NS + restart * WINDOW_NS, 1, all);
		expect_answer(store, all, EVERYTHING);
	}
	cr_expect_eq(sql_number("SELECT count(*) FROM dictionary_parts WHERE length(stacks)"), 1);
}

Test(sqlite, the_folder_stays_within_its_size_and_keeps_the_newest)
{
	const long limit = 256 << 10;
	CLEANUP(store_close)
	struct store *store = open_writer((struct store_options){.max_bytes = limit});
	CLEANUP(profile_destroy) struct profile *all = profile_create(NS_PER_S);
	uint64_t seed = 1;
	for (unsigned i = 0; i < 400; i++) {
		windows_write_random(store, &seed, START_NS + i * WINDOW_NS * 3, 3, all);
		if (i % 13 == 0)
			cr_assert_leq(strtol(run_ok("cat store/* | wc -c"), NULL, 10), limit);
	}
	struct store_extent extent;
	assert_ok(store_extent(store, &extent));
	cr_expect_gt(extent.start_ns, START_NS);
	cr_expect_gt(extent.end_ns - extent.start_ns, 100 * WINDOW_NS);
	expect_answer(store, all, &(struct store_query){extent.start_ns, .all_labels = true});
}

Test(sqlite, expired_windows_take_their_names_with_them)
{
	CLEANUP(store_close)
	struct store *store = open_writer((struct store_options){.retention_ns = MINUTE_NS});
	CLEANUP(profile_destroy) struct profile *all = profile_create(NS_PER_S);
	windows_write_random(store, &(uint64_t){1}, START_NS, 30, all);
	assert_ok(store_maintain(store, START_NS + 5 * MINUTE_NS));
	cr_expect_eq(sql_number("SELECT count(*) FROM windows"), 6);
	expect_answer(store, all, &(struct store_query){START_NS + 4 * MINUTE_NS});
	assert_ok(store_maintain(store, START_NS + 6 * MINUTE_NS));
	cr_expect_eq(sql_number("SELECT count(*) FROM dictionary_parts"), 0);
}

// Window N is always the same, and `acknowledged` counts those whose write has returned.
static struct profile *numbered_window(uint64_t number)
{
	return window_random(&(uint64_t){number + 1}, START_NS + number * WINDOW_NS);
}

static _Noreturn void write_until_killed(const char *folder, uint64_t next,
					 volatile uint64_t *acknowledged)
{
	struct store *store = NULL;
	struct store_options options = {folder, true, .roll_up_after_ns = MINUTE_NS};
	for (struct error *err = store_open(&options, &store); !err; next++) {
		CLEANUP(profile_destroy) struct profile *window = numbered_window(next);
		if ((err = store_write(store, &(struct window){.profile = window}, 1)))
			break;
		*acknowledged = next + 1;
		err = store_maintain(store, window->start_ns);
	}
	_exit(1);
}

// The writer does nothing else, so most kills land inside a write or a roll-up.
Test(sqlite, a_hundred_kills_lose_no_window_that_was_written)
{
	volatile uint64_t *acknowledged =
		mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const char *folder = temp_path("store");
	CLEANUP(profile_destroy) struct profile *all = profile_create(NS_PER_S);
	uint64_t seed = 3, stored = 0;
	for (int round = 0; round < 100; round++) {
		*acknowledged = stored;
		pid_t writer = fork();
		cr_assert_geq(writer, 0);
		if (writer == 0)
			write_until_killed(folder, stored, acknowledged);
		while (round % 4 && *acknowledged == stored &&
		       child_is_alive(&(struct child){writer}))
			usleep(100);
		usleep(random_below(&seed, 4000));
		int status = 0;
		kill(writer, SIGKILL);
		cr_assert(waitpid(writer, &status, 0) == writer && WIFSIGNALED(status));

		CLEANUP(store_close) struct store *store = open_writer((struct store_options){0});
		struct store_extent extent;
		assert_ok(store_extent(store, &extent));
		uint64_t found = extent.end_ns ? (extent.end_ns - START_NS) / WINDOW_NS : 0;
		cr_assert(found == *acknowledged || found == *acknowledged + 1);
		for (; stored < found; stored++) {
			CLEANUP(profile_destroy) struct profile *window = numbered_window(stored);
			windows_remember(all, window);
		}
		expect_answer(store, all, &(struct store_query){.without_stacks = round % 33});
	}
	cr_expect_geq(stored, 75);
	cr_expect_str_eq(run_ok("sqlite3 store/smolder.db 'PRAGMA integrity_check'"), "ok\n");
}

static void expect_refused_untouched(const char *part)
{
	const char *before = run_ok("cksum store/smolder.db");
	struct store *store = NULL;
	expect_error(store_open(&(struct store_options){temp_path("store"), true}, &store), part);
	expect_error(store_open(&(struct store_options){temp_path("store")}, &store), part);
	cr_expect_str_eq(run_ok("cksum store/smolder.db"), before);
}

Test(sqlite, a_store_from_a_newer_version_is_refused_by_name)
{
	store_close(open_writer((struct store_options){0}));
	sql_number("PRAGMA user_version = 99");
	expect_refused_untouched("store/smolder.db is from a newer Smolder: it has format 99");
}

Test(sqlite, other_files_are_refused)
{
	run_ok("mkdir store; sqlite3 store/smolder.db 'CREATE TABLE mine (a)'");
	expect_refused_untouched("is not a Smolder store");
	run_ok("seq 5000 >store/smolder.db");
	expect_refused_untouched("move the store's folder away");
}

Test(sqlite, a_damaged_window_is_named_and_the_others_are_read)
{
	CLEANUP(store_close) struct store *store = open_writer((struct store_options){0});
	CLEANUP(profile_destroy) struct profile *all = profile_create(NS_PER_S);
	windows_write_random(store, &(uint64_t){1}, START_NS, 20, all);
	sql_number("UPDATE windows SET tallies = substr(tallies, 1, 20) WHERE id = 2");
	CLEANUP(profile_destroy) struct profile *answer = NULL;
	setenv("TZ", "UTC", 1);
	tzset();
	assert_ok(store_query(store, EVERYTHING, &answer));
	cr_assert_eq(answer->warnings.count, 1);
	cr_expect_str_eq(answer->warnings.items[0],
			 "1 window is damaged and left out: "
			 "2027-01-15 08:00:10 UTC to 2027-01-15 08:00:20 UTC");
	expect_answer(store, all, &(struct store_query){START_NS + 2 * WINDOW_NS});
}

Test(sqlite, windows_wait_for_a_receiver_before_they_roll_up)
{
	CLEANUP(store_close)
	struct store *store = open_writer((struct store_options){.roll_up_after_ns = MINUTE_NS});
	CLEANUP(profile_destroy) struct profile *all = profile_create(NS_PER_S);
	assert_ok(outbox_set_receivers(store, &(struct string_vec){(const char *[]){"far"}, 1}));
	windows_write_random(store, &(uint64_t){1}, START_NS, 12, all);
	assert_ok(outbox_acknowledge(store, "far", 8));
	assert_ok(store_maintain(store, START_NS + 60 * MINUTE_NS));

	struct outbox_status status;
	assert_ok(outbox_status(store, "far", &status));
	cr_expect(status.waiting == 4 && status.dropped == 0);
	struct window next;
	assert_ok(outbox_peek(store, "far", 0, &next));
	cr_expect(next.id.origin && next.id.sequence == 9);
	struct store_query ninth = {START_NS + 8 * WINDOW_NS, START_NS + 9 * WINDOW_NS,
				    .all_labels = true};
	cr_expect_str_eq(windows_describe(next.profile, EVERYTHING), windows_describe(all, &ninth));
	profile_destroy(next.profile);
}

// Never regenerate the fixture, because it stands for the stores that users have.
Test(sqlite, format_1_is_read_and_written)
{
	run_ok("mkdir store; gunzip <" SOURCE_DIR
	       "/tests/unit/store/format-1.db.gz >store/smolder.db");
	CLEANUP(store_close) struct store *store = open_writer((struct store_options){0});
	CLEANUP(profile_destroy) struct profile *all = NULL;
	struct store_query by_time = {.resolution_ns = NS_PER_S, .all_labels = true};
	assert_ok(store_query(store, &by_time, &all));
	cr_expect_str_eq(windows_describe(all, &by_time),
			 read_text(SOURCE_DIR "/tests/unit/store/format-1.txt"));
	windows_write_random(store, &(uint64_t){5}, START_NS + 60 * MINUTE_NS, 2, all);
	expect_answer(store, all, &by_time);
}

// It holds the windows 1, 2 and 4 of the store 7, each with as many samples as its number, and a
// receiver that has acknowledged the first.
Test(sqlite, format_1_remembers_what_was_sent_and_received)
{
	run_ok("mkdir store; gunzip <" SOURCE_DIR
	       "/tests/unit/store/format-1-outbox.db.gz >store/smolder.db");
	CLEANUP(store_close) struct store *store = open_writer((struct store_options){0});
	const char *receiver = "http://fleet:7117";
	assert_ok(outbox_set_receivers(store, &(struct string_vec){&receiver, 1}));
	struct window next;
	assert_ok(outbox_peek(store, receiver, 0, &next));
	CLEANUP(profile_destroy) struct profile *profile = next.profile;
	cr_expect(next.id.origin == (uint64_t)9008224283498226301LL && next.id.sequence == 2);
	cr_expect_eq(profile->samples.items->count, 2);

	for (uint64_t sequence = 1; sequence <= 4; sequence++)
		assert_ok(store_write(store, &(struct window){{7, sequence}, profile}, 1));
	struct outbox_status status;
	assert_ok(outbox_status(store, receiver, &status));
	cr_expect(status.waiting == 3 && status.dropped == 0);
}

Test(sqlite, only_a_writer_migrates_format_1_and_it_then_keeps_requests)
{
	run_ok("mkdir store; gunzip <" SOURCE_DIR
	       "/tests/unit/store/format-1.db.gz >store/smolder.db");
	struct store *reader = NULL;
	assert_ok(store_open(&(struct store_options){temp_path("store")}, &reader));
	struct store_query query = {.all_labels = true, .details = ALL_DETAILS};
	CLEANUP(profile_destroy) struct profile *old = NULL;
	assert_ok(store_query(reader, &query, &old));
	store_close(reader);
	cr_expect(old->samples.count && !old->requests.count);
	cr_expect_eq(sql_number("PRAGMA user_version"), 1);

	CLEANUP(store_close) struct store *store = open_writer((struct store_options){0});
	cr_expect_eq(sql_number("PRAGMA user_version"), 2);
	CLEANUP(windows_clear) struct window_vec windows = {0};
	query.from_ns = START_NS + 60 * MINUTE_NS;
	VEC_PUSH(&windows, {.profile = window_with_details(1, query.from_ns)});
	assert_ok(store_write(store, windows.items, 1));
	expect_details(store, &windows, &query);
}

Test(sqlite, format_2_is_read)
{
	run_ok("mkdir store; gunzip <" SOURCE_DIR
	       "/tests/unit/store/format-2.db.gz >store/smolder.db");
	CLEANUP(store_close) struct store *store = open_writer((struct store_options){0});
	expect_fixture_2(store);
}
