#include "base/units.h"
#include "support/check.h"

Test(units, durations_and_sizes_take_their_suffixes)
{
	uint64_t value = 0;
	assert_ok(duration_parse("1.5ms", 0, &value));
	cr_expect_eq(value, 1500000);
	assert_ok(duration_parse("2", 1000, &value));
	cr_expect_eq(value, 2000);
	assert_ok(size_parse("512k", &value));
	cr_expect_eq(value, 512 * 1024);
	assert_ok(size_parse("2MiB", &value));
	cr_expect_eq(value, 2 << 20);
}

Test(units, anything_else_is_refused_with_an_example)
{
	uint64_t value;
	const char *bad[] = {"", "5", "-1s", "1e3s", "0x1s", "soon", "1..2s", "99999999999d"};
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		expect_error(duration_parse(bad[i], 0, &value), "such as 30s");
	expect_error(size_parse("3q", &value), "such as 512k");
	expect_error(count_parse("11", 1, 10, &value), "from 1 to 10");
}

Test(units, quantities_print_with_three_digits)
{
	cr_expect_str_eq(duration_format(1254000000).text, "1.25 s");
	cr_expect_str_eq(duration_format(10000000).text, "10 ms");
	cr_expect_str_eq(size_format(1536).text, "1.50 KiB");
	cr_expect_str_eq(count_format(1234567).text, "1,234,567");
}
