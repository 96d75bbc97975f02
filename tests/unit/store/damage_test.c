// Damage to a store in a folder must cost only what it hits, and must never be misread.
#include "store/damage.h"

#include "base/alloc.h"
#include "base/text.h"
#include "store/outbox.h"
#include "support/child.h"
#include "support/windows.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>

#define START_NS (1800000000 * NS_PER_S)
#define MINUTE_NS (60 * NS_PER_S)
#define WINDOWS 36
#define WINDOWS_PER_DICTIONARY 13
#define BY_SECOND (&(struct store_query){.resolution_ns = NS_PER_S, .all_labels = true})
#define TOTALS (&(struct store_query){.all_labels = true})

static const char *reports = "";

static void note_report(const struct error *warning)
{
	reports = format("%s%s; %s\n", reports, warning->message, warning->hint);
}

static struct store *open_writer(struct store_options options)
{
	struct store *store = NULL;
	options.location = temp_path("store");
	options.writable = true;
	options.on_damage = note_report;
	assert_ok(store_open(&options, &store));
	return store;
}

static uint64_t start_of(size_t number)
{
	return START_NS + number * WINDOW_NS;
}

// Each has a stack of its own, so that it adds to its dictionary.
static struct profile *numbered_window(size_t number)
{
	struct profile *window = window_random(&(uint64_t){number + 1}, start_of(number));
	uint32_t frame = profile_add_marker(window, format("[window %zu]", number));
	profile_add_sample(
		window, (struct sample){.count = 1, .stack = profile_add_stack(window, &frame, 1)});
	return window;
}

static struct error *write_window(struct store *store, size_t number)
{
	CLEANUP(profile_destroy) struct profile *window = numbered_window(number);
	return store_write(store, &(struct window){.profile = window}, 1);
}

// The store has two sealed dictionaries, one dictionary in parts, and a receiver that has
// acknowledged nothing.
static void make_original(void)
{
	CLEANUP(store_close)
	struct store *store = open_writer((struct store_options){
		.retention_ns = 2 * (WINDOWS_PER_DICTIONARY - 1) * WINDOW_NS});
	assert_ok(outbox_set_receivers(store, &(struct string_vec){(const char *[]){"far"}, 1}));
	for (size_t i = 0; i < WINDOWS; i++)
		assert_ok(write_window(store, i));
	store_close(TAKE(store));
	run_ok("mv store original");
}

static void restore_original(void)
{
	run_ok("rm -rf store; cp -r original store");
	reports = "";
}

static int64_t sql(const char *statement)
{
	sqlite3 *handle;
	sqlite3_stmt *prepared;
	cr_assert_eq(sqlite3_open(temp_path("store/smolder.db"), &handle), SQLITE_OK);
	cr_assert_eq(sqlite3_prepare_v2(handle, statement, -1, &prepared, NULL), SQLITE_OK, "%s",
		     statement);
	int code = sqlite3_step(prepared);
	cr_assert(code == SQLITE_ROW || code == SQLITE_DONE, "%s", statement);
	int64_t number = sqlite3_column_int64(prepared, 0);
	sqlite3_finalize(prepared);
	sqlite3_close(handle);
	return number;
}

static void flip_in_blob(const char *table, const char *column, int64_t id, uint64_t *seed)
{
	sqlite3 *handle;
	sqlite3_blob *blob;
	cr_assert_eq(sqlite3_open(temp_path("store/smolder.db"), &handle), SQLITE_OK);
	cr_assert_eq(sqlite3_blob_open(handle, "main", table, column, id, true, &blob), SQLITE_OK);
	// Half of the flips hit the ends, where the frames have their headers and checksums.
	int size = sqlite3_blob_bytes(blob);
	int offset = random_below(seed, 2) ? random_below(seed, size)
					   : (size - 16 + random_below(seed, 26)) % size;
	uint8_t byte = 0;
	cr_assert_eq(sqlite3_blob_read(blob, &byte, 1, offset), SQLITE_OK);
	byte ^= 1 + random_below(seed, 255);
	cr_assert_eq(sqlite3_blob_write(blob, &byte, 1, offset), SQLITE_OK);
	sqlite3_blob_close(blob);
	sqlite3_close(handle);
}

static struct profile *query(struct store *store, const struct store_query *question)
{
	struct profile *answer = NULL;
	assert_ok(store_query(store, question, &answer));
	return answer;
}

// Each window of the answer must be exactly as it was written. Gives a bit for each that is absent.
static uint64_t find_absent(const struct profile *answer, size_t count)
{
	uint64_t absent = 0;
	CLEANUP(profile_destroy) struct profile *present = profile_create(NS_PER_S);
	for (size_t i = 0; i < count; i++) {
		bool is_present = false;
		VEC_FOREACH(sample, &answer->samples)
			is_present |= sample->time_ns == start_of(i);
		CLEANUP(profile_destroy) struct profile *window = numbered_window(i);
		if (is_present)
			windows_remember(present, window);
		absent |= (uint64_t)!is_present << i;
	}
	cr_assert(text_equals(windows_describe(answer, BY_SECOND),
			      windows_describe(present, BY_SECOND)),
		  "a window was misread");
	return absent;
}

static unsigned count_reported(const struct profile *answer)
{
	if (!answer->warnings.count)
		return 0;
	expect_contains(answer->warnings.items[0], "damaged");
	return strtoul(answer->warnings.items[0], NULL, 10);
}

static uint64_t push_all(struct store *store)
{
	uint64_t dropped = 0;
	for (;;) {
		struct window next;
		CLEANUP(error_destroy) struct error *err = outbox_peek(store, "far", 0, &next);
		CLEANUP(profile_destroy) struct profile *profile = next.profile;
		if (err) {
			cr_assert_eq(err->errnum, EBADMSG, "%s", err->message);
			expect_contains(err->message, "damaged");
			dropped |= 1ULL << (next.id.sequence - 1);
			assert_ok(outbox_drop(store, "far", next.id.sequence));
		} else if (profile) {
			CLEANUP(profile_destroy)
			struct profile *written = numbered_window(next.id.sequence - 1);
			cr_assert_str_eq(windows_describe(profile, TOTALS),
					 windows_describe(written, TOTALS));
			assert_ok(outbox_acknowledge(store, "far", next.id.sequence));
		} else {
			return dropped;
		}
	}
}

// The windows from this one to the last that shares its dictionary.
static uint64_t rest_of_dictionary(size_t first)
{
	size_t end = MIN((first / WINDOWS_PER_DICTIONARY + 1) * WINDOWS_PER_DICTIONARY, WINDOWS);
	return (1ULL << end) - (1ULL << first);
}

struct hit {
	uint64_t certain, possible; // the windows that it must cost, and those that it may
};

static struct hit damage_a_window(uint64_t *seed)
{
	static const char *const columns[] = {"dictionary", "start_ns", "end_ns"};
	size_t number = random_below(seed, WINDOWS);
	const char *column = columns[random_below(seed, ARRAY_SIZE(columns))];
	uint64_t bit = 1ULL << random_below(seed, *column == 'd' ? 5 : 60);
	if (random_below(seed, 2))
		flip_in_blob("windows", "tallies", number + 1, seed);
	else
		sql(format("UPDATE windows SET %s = (%s | %lu) - (%s & %lu) WHERE id = %zu", column,
			   column, bit, column, bit, number + 1));
	return (struct hit){1ULL << number, 1ULL << number};
}

// The dictionary that is not sealed has a part for each.
static struct hit damage_a_dictionary(uint64_t *seed)
{
	size_t part = random_below(seed, 2 + WINDOWS % WINDOWS_PER_DICTIONARY);
	size_t first =
		part < 2 ? part * WINDOWS_PER_DICTIONARY : 2 * WINDOWS_PER_DICTIONARY + part - 2;
	int64_t id = part + 1;
	bool has_tags = sql(format("SELECT length(tags) FROM dictionary_parts WHERE id = %ld", id));
	if (random_below(seed, 3))
		flip_in_blob("dictionary_parts",
			     has_tags && random_below(seed, 2) ? "tags" : "stacks", id, seed);
	else
		sql(format("UPDATE dictionary_parts SET dictionary = (dictionary + %d) %% %d WHERE "
			   "id = %ld",
			   WINDOWS_PER_DICTIONARY, 3 * WINDOWS_PER_DICTIONARY, id));
	return (struct hit){1ULL << first, rest_of_dictionary(first)};
}

Test(damage, flipped_bytes_cost_only_their_windows_in_queries_pushes_and_roll_ups)
{
	make_original();
	uint64_t seed = 14;
	for (int round = 0; round < (accepting() ? 1000 : 30); round++) {
		restore_original();
		struct hit window = damage_a_window(&seed);
		struct hit dictionary = round % 2 ? damage_a_dictionary(&seed) : (struct hit){0};
		CLEANUP(store_close)
		struct store *store =
			open_writer((struct store_options){.roll_up_after_ns = MINUTE_NS});
		// A new window must neither be lost to the damage nor change the names in old
		// windows.
		assert_ok(write_window(store, WINDOWS));
		CLEANUP(profile_destroy) struct profile *before = query(store, BY_SECOND);
		uint64_t absent = find_absent(before, WINDOWS + 1);
		uint64_t certain = window.certain | dictionary.certain;
		cr_assert_eq(absent & certain, certain, "round %d: %lx of %lx", round, absent,
			     certain);
		cr_assert_eq(absent & ~(window.possible | dictionary.possible), 0, "round %d",
			     round);
		cr_assert_eq(count_reported(before), (unsigned)__builtin_popcountll(absent));
		cr_assert_eq(push_all(store), absent, "round %d", round);

		assert_ok(store_maintain(store, START_NS + 60 * MINUTE_NS));
		expect_contains(reports, "damaged");
		cr_assert_eq(sql("SELECT count(*) FROM windows WHERE span_ns IN (0, 60000000000)"),
			     0);
		CLEANUP(profile_destroy) struct profile *after = query(store, TOTALS);
		cr_assert(text_equals(windows_describe(after, TOTALS),
				      windows_describe(before, TOTALS)),
			  "round %d", round);
		cr_assert_eq(count_reported(after), count_reported(before));
		struct store_health health;
		assert_ok(store_health(store, &health));
		cr_assert_eq(health.damaged_windows, count_reported(before));
		cr_assert_eq(store_replacements(store), 0);
	}
}

static void flip_in_file(uint64_t offset, uint8_t bits)
{
	CLEANUP(close) int fd = open(temp_path("store/smolder.db"), O_RDWR | O_CLOEXEC);
	uint8_t byte = 0;
	cr_assert_eq(pread(fd, &byte, 1, offset), 1);
	byte ^= bits;
	cr_assert_eq(pwrite(fd, &byte, 1, offset), 1);
}

// As the agent does, it maintains the store after a write has failed, and then tries again.
static struct error *write_or_repair(struct store *store, size_t number)
{
	if (!error_discard(write_window(store, number)))
		return NULL;
	return store_maintain(store, START_NS) ?: write_window(store, number);
}

// Returns how often the file was replaced.
static uint64_t check_flip(uint64_t offset, uint8_t bits)
{
	restore_original();
	flip_in_file(offset, bits);
	const char *flip = format("%#x at %lu", bits, offset);
	CLEANUP(store_close) struct store *store = open_writer((struct store_options){0});
	struct error *err = write_or_repair(store, WINDOWS);
	err = err ?: store_maintain(store, START_NS);
	err = err ?: write_or_repair(store, WINDOWS + 1);
	cr_assert_null(err, "%s: %s", flip, err->message);
	CLEANUP(profile_destroy) struct profile *answer = NULL;
	err = store_query(store, BY_SECOND, &answer);
	cr_assert_null(err, "%s: %s", flip, err->message);
	uint64_t absent = find_absent(answer, WINDOWS + 2);
	cr_expect_eq(absent >> (WINDOWS + 1), 0, "%s loses the newest window", flip);
	cr_assert(!absent || *reports || count_reported(answer), "%s is a silent loss", flip);
	return store_replacements(store);
}

// The flips go where SQLite keeps its structure: a page has its header and the offsets of its rows
// at the start, and fills with rows from the end. Only the number of the format is spared.
Test(damage, no_flipped_byte_of_the_file_is_misread_or_stops_the_writer)
{
	make_original();
	uint64_t pages = strtoul(run_ok("stat -c %%s original/smolder.db"), NULL, 10) / 4096;
	uint64_t seed = 10, replaced = 0;
	for (int round = 0; round < (accepting() ? 5000 : 60); round++) {
		uint64_t page = random_below(&seed, pages);
		uint64_t offset = page * 4096 + (round % 3 ? random_below(&seed, page ? 24 : 60)
							   : 4095 - random_below(&seed, 600));
		replaced += check_flip(offset, 1 + random_below(&seed, 255));
	}
	cr_expect_gt(replaced, 0);
}

Test(damage, a_header_that_forbids_writing_does_not_stop_the_writer)
{
	const uint64_t write_version = 18;
	make_original();
	cr_expect_eq(check_flip(write_version, 0x40), 1);
}

// Each entry takes 13 bytes, of which the first is its size. This one now ends past its page.
Test(damage, an_index_entry_of_the_wrong_size_does_not_fail_queries_for_good)
{
	make_original();
	restore_original();
	int64_t page = sql("SELECT rootpage FROM sqlite_schema WHERE name = 'windows_by_start'");
	const int64_t sixth_entry = 4096 - 6 * 13 + 1; // the id 1 takes no byte
	cr_expect_eq(check_flip((page - 1) * 4096 + sixth_entry, 0x78), 1);
}

// The byte is in the offset of the index's first entry, so that this entry is read from elsewhere.
Test(damage, a_wrong_entry_in_the_index_of_dictionaries_costs_no_new_window)
{
	make_original();
	restore_original();
	int64_t page = sql("SELECT rootpage FROM sqlite_schema WHERE name = 'parts_by_dictionary'");
	for (unsigned bits = accepting() ? 1 : 0x4c; bits < (accepting() ? 256 : 0x54); bits++)
		check_flip((page - 1) * 4096 + 9, bits);
}

Test(damage, a_damaged_page_costs_only_its_windows_before_and_after_the_file_is_replaced)
{
	make_original();
	restore_original();
	const char *second_leaf =
		"FROM dbstat WHERE name = 'windows' AND pagetype = 'leaf' ORDER BY path LIMIT 1, 1";
	int64_t on_page = sql(format("SELECT ncell %s", second_leaf));
	flip_in_file((sql(format("SELECT pageno %s", second_leaf)) - 1) * 4096, 0xff);
	const char *checksum = run_ok("cksum <store/smolder.db");

	CLEANUP(store_close) struct store *store = open_writer((struct store_options){0});
	CLEANUP(profile_destroy) struct profile *before = query(store, BY_SECOND);
	uint64_t absent = find_absent(before, WINDOWS);
	cr_expect_eq(__builtin_popcountll(absent), on_page);
	cr_expect_eq(count_reported(before), on_page);

	assert_ok(store_maintain(store, START_NS));
	expect_contains(reports, format("the %ld windows that could be copied", WINDOWS - on_page));
	cr_expect_str_eq(run_ok("cat store/damaged-*/smolder.db | cksum"), checksum);
	CLEANUP(profile_destroy) struct profile *after = query(store, BY_SECOND);
	cr_expect_eq(find_absent(after, WINDOWS), absent);
	cr_expect_eq(count_reported(after), on_page);
	cr_expect_eq(push_all(store), absent);
	cr_expect_str_eq(run_ok("sqlite3 store/smolder.db 'PRAGMA integrity_check; PRAGMA "
				"journal_mode; PRAGMA auto_vacuum'"),
			 "ok\nwal\n2\n");
}

Test(damage, the_dictionary_in_use_is_written_anew_from_memory)
{
	CLEANUP(store_close) struct store *store = open_writer((struct store_options){0});
	for (size_t i = 0; i < 5; i++)
		assert_ok(write_window(store, i));
	flip_in_blob("dictionary_parts", "stacks", 1, &(uint64_t){1});
	CLEANUP(profile_destroy) struct profile *before = query(store, BY_SECOND);
	cr_expect_eq(count_reported(before), 5);
	assert_ok(store_maintain(store, START_NS));
	CLEANUP(profile_destroy) struct profile *after = query(store, BY_SECOND);
	cr_expect_eq(find_absent(after, 5), 0);
}

Test(damage, flipped_bytes_in_the_blobs_of_the_first_release_are_not_misread)
{
	run_ok("mkdir original; gunzip <" SOURCE_DIR
	       "/tests/unit/store/format-1.db.gz >original/smolder.db");
	const char *whole = read_text(SOURCE_DIR "/tests/unit/store/format-1.txt");
	uint64_t seed = 1;
	for (int round = 0; round < 20; round++) {
		restore_original();
		int64_t id = sql("SELECT max(id) FROM windows");
		flip_in_blob("windows", "tallies", id, &seed);
		CLEANUP(store_close) struct store *store = open_writer((struct store_options){0});
		CLEANUP(profile_destroy) struct profile *answer = query(store, BY_SECOND);
		// A few bits of a compressed frame mean nothing, so a flip there does no damage.
		const char *read = windows_describe(answer, BY_SECOND);
		cr_assert(text_equals(read, whole) || damage_is_warning(answer->warnings.items[0]));
		for (char *rest = format("%s", read), *line; (line = strsep(&rest, "\n"));)
			cr_assert_not_null(strstr(whole, line));
	}
}

Test(damage, the_warning_joins_neighbours_and_lists_only_a_few_times)
{
	setenv("TZ", "UTC", 1);
	tzset();
	CLEANUP(damage_clear) struct damage damage = {0};
	damage_add(&damage, start_of(1), start_of(2));
	damage_add(&damage, start_of(0), start_of(1));
	damage_add(&damage, start_of(6), UINT64_MAX);
	CLEANUP(free) char *few = damage_describe(&damage);
	cr_expect_str_eq(few, "3 windows are damaged and left out: 2027-01-15 08:00:00 UTC to "
			      "2027-01-15 08:00:20 UTC, 2027-01-15 08:01:00 UTC");
	for (size_t i = 10; i < 1000; i += 2)
		damage_add(&damage, start_of(i), start_of(i + 1));
	CLEANUP(free) char *many = damage_describe(&damage);
	cr_expect(text_ends_with(many, "08:02:30 UTC, and later ones"), "%s", many);
}
