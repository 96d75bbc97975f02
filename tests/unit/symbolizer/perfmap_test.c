#include "base/clock.h"
#include "support/child.h"
#include "symbolizer/perfmap.h"

#include <fcntl.h>

static int fd;
static struct perfmap *map;

static void start(void)
{
	fd = open(temp_file(""), O_RDWR | O_APPEND);
	map = perfmap_create();
}

TestSuite(perfmap, .init = start);

static void append(const char *text)
{
	dprintf(fd, "%s", text);
	assert_ok(perfmap_update(map, fd));
}

static const char *find(uint64_t address)
{
	return perfmap_find(map, address) ?: "";
}

Test(perfmap, reads_every_dialect)
{
	append("0x0000000000001000 0x0000000000000010 int shop.Cart.total(int, long)\n"
	       "2000 10 Lshop/Cart;::add\r\n"
	       "not an entry\n\n3000\n4000 10\n5000 0 empty\nffffffffffffffff 10 wraps\n"
	       "6A00\t10\tLshop/Cart;::add->Ljava/util/List;::size\n");
	cr_expect_str_eq(find(0x100f), "int shop.Cart.total(int, long)");
	cr_expect_str_eq(find(0x2000), "Lshop/Cart;::add");
	cr_expect_str_eq(find(0x6a00), "Lshop/Cart;::add->Ljava/util/List;::size");
	uint64_t gaps[] = {0, 0x1010, 0x3000, 0x4000, 0x5000, UINT64_MAX};
	for (size_t i = 0; i < ARRAY_SIZE(gaps); i++)
		cr_expect_str_eq(find(gaps[i]), "");
}

Test(perfmap, a_half_written_line_waits_for_its_end)
{
	append("1000 10 Cart.total\n2000 10 Cart.a");
	cr_expect_str_eq(find(0x2000), "");
	append("dd\n");
	cr_expect_str_eq(find(0x1000), "Cart.total");
	cr_expect_str_eq(find(0x2000), "Cart.add");
}

Test(perfmap, a_rewritten_file_is_read_again_and_earlier_entries_stay)
{
	append("1000 10 gone\n2000 10 old\n");
	cr_assert_eq(ftruncate(fd, 0), 0);
	append("2000 10 new\n3000 10 a longer file than before\n");
	cr_expect_str_eq(find(0x1000), "gone");
	cr_expect_str_eq(find(0x2000), "new");
}

Test(perfmap, newest_entry_wins_among_random_overlaps)
{
	const char *expected[1100] = {0};
	uint64_t seed = 1;
	for (int i = 0; i < 600; i++) {
		uint64_t at = random_below(&seed, 1000), size = 1 + random_below(&seed, 40);
		const char *name = format("method%d", i);
		dprintf(fd, "%lx %lx %s\n", at, size, name);
		while (size--)
			expected[at++] = name;
		if (random_below(&seed, 40))
			continue;
		assert_ok(perfmap_update(map, fd));
		for (at = 0; at < ARRAY_SIZE(expected); at++)
			cr_assert_str_eq(find(at), expected[at] ?: "");
	}
}

Test(perfmap, an_endless_line_is_passed_over)
{
	append(format("1000 10 before\n2000 10 %0200000d 10 inside\n3000 10 after\n", 2000));
	cr_expect_str_eq(find(0x1000), "before");
	cr_expect_str_eq(find(0x2000), "");
	cr_expect_str_eq(find(0x3000), "after");
}

Test(perfmap, of_a_terabyte_only_the_end_is_read)
{
	append("1000 10 perhaps replaced\n");
	cr_assert_eq(ftruncate(fd, 1LL << 40), 0);
	append("\n2000 10 newest\n");
	cr_expect_str_eq(find(0x1000), "");
	cr_expect_str_eq(find(0x2000), "newest");
}

static struct error *try_open(pid_t pid, uid_t owner, uint64_t started_unix_ns)
{
	CLEANUP(close) int root_fd = open(temp_dir(), O_PATH);
	CLEANUP(close) int opened = -1;
	return perfmap_open(root_fd, pid, owner, started_unix_ns, &opened);
}

Test(perfmap, refuses_links_fifos_and_leftovers)
{
	run_ok("mkdir tmp && cd tmp && touch perf-1.map && ln -s perf-1.map perf-2.map && "
	       "mkfifo perf-3.map");
	assert_ok(try_open(1, getuid(), 0));
	expect_error(try_open(1, getuid(), clock_unix_ns() + NS_PER_S), "older than its process");
	expect_error(try_open(2, getuid(), 0), "symbolic link");
	expect_error(try_open(3, getuid(), 0), "not a regular file");
	expect_error(try_open(4, getuid(), 0), "No such file");
}

Test(perfmap, refuses_another_users_file)
{
	require_root();
	run_ok("mkdir tmp && touch tmp/perf-1.map && chown 1234 tmp/perf-1.map");
	assert_ok(try_open(1, 1234, 0));
	expect_error(try_open(1, 4321, 0), "another user");
}

Test(perfmap, counts_only_updates_that_rename_an_address)
{
	append("1000 10 Cart.total\n");
	uint64_t before = perfmap_replacements(map);
	append("1010 10 Cart.add\n1000 10 Cart.total\n");
	cr_expect_eq(perfmap_replacements(map), before);
	append("101f 10 Cart.clear\n");
	cr_expect_gt(perfmap_replacements(map), before);
}
