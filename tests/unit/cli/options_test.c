#include "base/clock.h"
#include "cli/options.h"
#include "support/check.h"

enum colour {
	RED,
	GREEN,
	BLUE
};

struct fields {
	bool flag;
	const char *text;
	struct string_vec list;
	enum colour colour;
	uint32_t narrow, after_narrow;
	uint64_t duration_ns, bytes;
};

static struct error *refuse_empty(const char *value)
{
	return *value ? NULL : error_usage("it is empty");
}

static const struct option_group group = {
	"Options",
	(const struct option_spec[]){
		{"flag", 'f', NULL, "", FILLS_FLAG(struct fields, flag)},
		{"text", 't', "TEXT", "", FILLS_STRING(struct fields, text), .once = true},
		{"list", 0, "TEXT", "", FILLS_LIST(struct fields, list), .check = refuse_empty},
		{"colour", 0, "COLOUR", "",
		 FILLS_CHOICE(struct fields, colour, WORDS("red", "green", "blue"))},
		{"count", 0, "N", "", FILLS_COUNT(struct fields, narrow)},
		{"duration", 0, "DURATION", "", FILLS_DURATION(struct fields, duration_ns),
		 .bare_ns = NS_PER_S, .max = 5 * NS_PER_S, .out_of_range = "it is over 5s"},
		{"size", 0, "SIZE", "", FILLS_SIZE(struct fields, bytes), .min = 1,
		 .out_of_range = "it is zero", .range_hint = "leave it out"},
		{0},
	},
};

// Each test is a process of its own.
static struct fields fields = {.after_narrow = 7};

static struct error *parse(const char *line)
{
	char *argv[16] = {0};
	int argc = 0;
	for (char *rest = format("%s", line); rest;)
		argv[argc++] = strsep(&rest, " ");
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	return options_parse((const struct option_group *[]){&group, NULL}, (void *[]){&fields},
			     argc, argv, &arguments);
}

Test(options, each_type_fills_its_field)
{
	assert_ok(parse(
		"-ftx --list a --list=b --colour blue --count 4294967295 --duration 5 --size 2k"));
	cr_expect(fields.flag);
	cr_expect_str_eq(fields.text, "x");
	cr_assert_eq(fields.list.count, 2);
	cr_expect_str_eq(fields.list.items[1], "b");
	cr_expect_eq(fields.colour, BLUE);
	cr_expect_eq(fields.narrow, UINT32_MAX);
	cr_expect_eq(fields.after_narrow, 7);
	cr_expect_eq(fields.duration_ns, 5 * NS_PER_S);
	cr_expect_eq(fields.bytes, 2048);
}

Test(options, a_bad_value_names_its_option)
{
	expect_error(parse("--list="), "bad --list: it is empty");
	expect_error(parse("--colour Red"), "--colour takes red, green or blue, not 'Red'");
	expect_error(parse("--count 4294967296"), "bad --count");
	expect_error(parse("--duration 5001ms"), "bad --duration: it is over 5s");
	expect_error(parse("--size 0"), "leave it out");
	assert_ok(parse("-t a -t a"));
	expect_error(parse("-t b"), "--text can be given only once");
}
