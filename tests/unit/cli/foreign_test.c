#include "base/regex.h"
#include "base/text.h"
#include "cli/foreign/translate.h"
#include "support/check.h"

// Gives the new line, or the error's message.
static char *translate(const char *line)
{
	char *argv[32] = {0};
	size_t count = 0;
	for (char *rest = format("%s", line); rest;)
		argv[count++] = strsep(&rest, " ");
	CLEANUP(translation_clear) struct translation translation = {0};
	CLEANUP(error_destroy) struct error *err = foreign_translate(argv, &translation);
	if (err)
		return format("%s", err->message);
	CLEANUP(free)
	char *text = text_join(translation.arguments.items, translation.arguments.count, " ");
	return format("%s%s", translation.warnings.count ? "warned: " : "", text);
}

static void expect_lines(const char *const (*lines)[2], size_t count)
{
	for (size_t i = 0; i < count; i++)
		cr_expect_str_eq(translate(lines[i][0]), lines[i][1]);
}

Test(foreign, our_own_lines_keep_their_meaning)
{
	static const char *const lines[][2] = {
		{"-d5 -ts -I -x --title=-l 7", "record 7 -d 5 -t -s -I -x --title=-l"},
		{"record -F 99 -ag -- perf -n", "record -F 99 -a -g -- perf -n"},
		{"-i .5ms -e wall,cpu@1ms --delay 500 7",
		 "record 7 -i .5ms --delay 500 -e wall,cpu@1ms"},
		{"convert -s a.jfr --state sleep -I *a|b* -",
		 "convert a.jfr - -s --state sleep -I *a|b*"},
		{"convert --alloc --from -15m a.jfr", "convert a.jfr --alloc --from -15m"},
		{"agent --alloc -r", "agent --alloc -r"},
		{"7 --title", "record 7 --title"},
		{"--help --alloc", "--help --alloc"},
	};
	expect_lines(lines, ARRAY_SIZE(lines));
}

Test(foreign, their_lines_become_ours)
{
	static const char *const lines[][2] = {
		{"--alloc 2m 7", "record 7 -e alloc@2m"},
		{"-e alloc --alloc 2m --lock 0 --wall 0 7", "record 7 -e alloc@2m,lock@10us,wall"},
		{"--alloc -d 5 7", "record 7 -d 5 -e alloc"},
		{"--lock 7", "record 7 -e lock"},
		{"-f %n.jfr --loop 1m 7", "start 7 -f %n.jfr --loop 1m"},
		{"-f %n.jfr 7", "warned: record 7 -f %n.jfr"},
		{"-o summary,traces=5,flat stop 7",
		 "stop 7 --top-stacks 5 --top-methods 2147483647 -o flat"},
		{"record -z3 --aio=2 -c 9 ./app -n", "record -i 9 -- ./app -n"},
		{"record --delay 500 -p 7", "warned: record --delay 500 -p 7"},
		{"stat -dd -D 5 make -j4", "stat --detailed --delay 5ms -- make -j4"},
		{"convert --from 1700000000123 --to 0 a", "convert a --from @1700000000.123"},
		{"convert -X .*a_(b|c)\\.d a", "convert a -X .*a_(b|c)\\.d -X *a_b.d -X *a_c.d"},
		{"report -i a -c x.y,z", "convert a --where thread=~^(x\\.y|z)$"},
		{"-r -d 5 7", "-r needs a value: VALUE"},
	};
	expect_lines(lines, ARRAY_SIZE(lines));
}

Test(foreign, a_range_of_threads_selects_exactly_its_ids)
{
	uint64_t seed = 20;
	for (int round = 0; round < 30; round++) {
		uint64_t low = 1 + random_below(&seed, 1200),
			 high = low + random_below(&seed, 1200);
		const char *line = translate(format("--filter %lu-%lu", low, high));
		CLEANUP(regex_destroy) struct regex *regex = NULL;
		assert_ok(regex_create(strchr(line, '~') + 1, &regex));
		for (uint64_t id = 0; id < 2500; id++) {
			char text[24];
			snprintf(text, sizeof(text), "%lu", id);
			if (regex_matches(regex, text) != (id >= low && id <= high))
				cr_assert_fail("%lu in %s", id, line);
		}
	}
}

Test(foreign, no_mix_of_words_crashes_or_loses_the_command)
{
	static const char *const verbs[] = {"-t",   "record", "stop", "convert",
					    "diff", "script", "stat"};
	static const char *const words[] = {"-e",	  "--alloc", "--lock=",	 "-o",	"flat=,",
					    "-I",	  "(.*|\\",  "((a|b)|)", "-s",	"-sr",
					    "--from",	  "-",	     "",	 "--",	"--filter",
					    "9-1",	  "--diff",  "--loop",	 "-dd", "--sort=,",
					    "--all-user", "--cpu",   "-z1",	 "-i"};
	uint64_t seed = 7;
	for (int round = 0; round < 2000; round++) {
		char *argv[8] = {(char *)verbs[random_below(&seed, ARRAY_SIZE(verbs))]};
		for (uint64_t i = random_below(&seed, 7); i; i--)
			argv[i] = (char *)words[random_below(&seed, ARRAY_SIZE(words))];
		CLEANUP(translation_clear) struct translation translation = {0};
		if (!error_discard(foreign_translate(argv, &translation)))
			cr_assert(translation.arguments.count &&
				  *translation.arguments.items[0] != '-');
	}
}
