// Tests `smolder convert` on the tests' own files and on what real JVMs write.
#include "support/folded.h"
#include "support/jdk.h"

#include <json-c/json.h>
#include <signal.h>

#define FOLDED SOURCE_DIR "/tests/fuzz/folded/server.folded"
#define PERF_TEXT SOURCE_DIR "/tests/fuzz/perf_script/server.txt"

static void expect_failure(struct outcome outcome, int status, const char *part)
{
	cr_expect_eq(outcome.status, status, "%s", outcome.err);
	cr_expect_str_empty(outcome.out);
	expect_contains(outcome.err, part);
}

Test(convert, the_last_name_is_the_output_unless_it_could_be_an_input)
{
	run_ok("cp " FOLDED " a.folded; cp a.folded b.folded; echo old >out.svg");
	expect_contains(run_ok("smolder convert a.folded out.svg && cat out.svg"), "Cart.total");
	run_ok("smolder convert a.folded b.folded sum.collapsed");
	cr_expect_eq(folded_sum(read_text(temp_path("sum.collapsed")), "*"), 200);

	expect_failure(run("smolder convert *.folded"), 2, "-f FILE");
	expect_failure(run("smolder convert a.folded -f ./a.folded"), 2, "also an input");
	expect_failure(run("smolder convert - -f a.folded <a.folded"), 2, "also an input");
	expect_failure(run("smolder convert a.folded -o out.svg"), 2, "use -f out.svg");
	expect_failure(run("smolder convert missing.jfr out.svg"), 1, "missing.jfr");
	run_ok("cmp a.folded " FOLDED " && cmp b.folded " FOLDED " && grep -q Cart out.svg");
}

Test(convert, inputs_merge_from_files_and_a_gzipped_pipe)
{
	char *folded =
		run_ok("gzip <" PERF_TEXT " | smolder convert -e cpu -o collapsed - " PERF_TEXT);
	cr_expect_eq(folded_sum(folded, "*"), 6);
	cr_expect_eq(folded_sum(folded, "main"), 2);
}

Test(convert, every_output_at_once_and_without_root)
{
	require_root();
	run_ok("cp $(command -v smolder) " FOLDED " . && chmod 777 . && " AS_NOBODY
	       " ./smolder convert server.folded "
	       "-f a.txt -f a.svg -f a.html -f a.pb.gz -f a.jfr -f a.speedscope.json -f a.otlp");
	run_ok("for f in a.txt a.svg a.html a.speedscope.json a.otlp; do test -s $f || exit; done");
	cr_expect_eq(folded_sum(run_ok("smolder convert a.pb.gz a.jfr -o collapsed"), "*"), 200);
}

Test(convert, a_perf_map_names_what_perf_left_unknown)
{
	const char *map = temp_file("7f31a9003f00 200 long shop.Tax.rate(int)\n");
	expect_contains(run_ok("smolder convert --perfmap %s -o collapsed " PERF_TEXT, map),
			"main;[libjvm.so];shop/Tax.rate 1\n");
}

Test(convert, without_perf_the_error_gives_the_command_for_perf_data)
{
	expect_failure(run("echo PERFILE2 >perf.data; s=$(command -v smolder); PATH=/nowhere $s "
			   "convert perf.data"),
		       1, "perf script -i perf.data | smolder convert -");
}

Test(convert, a_cut_off_file_gives_a_warning_and_succeeds)
{
	struct outcome outcome = run("head -c 150 " FOLDED " | smolder convert -o collapsed -");
	cr_expect_eq(outcome.status, 0);
	cr_expect_eq(folded_sum(outcome.out, "*"), 65);
	expect_contains(outcome.err, "standard input is cut off at line 3");
}

#define GET json_object_object_get
#define AT json_object_array_get_idx

// Returns one folded line for each event, made from `jfr print --json`. Lambdas get Smolder's
// spelling.
static char *fold_with_jfr(const struct jdk *jdk, const char *type)
{
	run_ok("%s/bin/jfr print --json --stack-depth 100 --events %s in.jfr >in.json", jdk->home,
	       type);
	struct json_object *root = json_object_from_file(temp_path("in.json"));
	struct json_object *events = GET(GET(root, "recording"), "events");
	cr_assert_not_null(events);
	FILE *out = fopen(temp_path("events"), "we");
	for (size_t i = 0; i < json_object_array_length(events); i++) {
		struct json_object *trace = GET(GET(AT(events, i), "values"), "stackTrace");
		fputs(!trace						 ? ";[unknown]"
		      : json_object_get_boolean(GET(trace, "truncated")) ? ";[truncated]"
									 : "",
		      out);
		for (size_t k = trace ? json_object_array_length(GET(trace, "frames")) : 0; k--;) {
			struct json_object *method = GET(AT(GET(trace, "frames"), k), "method");
			fprintf(out, ";%s#%s",
				json_object_get_string(GET(GET(method, "type"), "name")),
				json_object_get_string(GET(method, "name")));
		}
		fputc('\n', out);
	}
	fclose(out);
	json_object_put(root);
	return run_ok(
		"sed -E 's/^;//; "
		"s/([$][$]Lambda|LambdaForm[$][A-Za-z]+|Generated[A-Za-z]+Accessor)[^#;]*/\\1/g' "
		"events | tr '.#' '/.' | "
		"LC_ALL=C sort | uniq -c | sed -E 's/^ *([0-9]+) (.*)/\\2 \\1/' | LC_ALL=C sort");
}

// Each dump closes a chunk.
static void record_shop(const struct jdk *jdk)
{
	struct child shop = jdk_start(jdk, "Shop 600");
	run_ok("%s/bin/jcmd %d JFR.start name=r settings=profile", jdk->home, shop.pid);
	for (int dumps = 1;; dumps++) {
		cr_assert_lt(dumps, 60);
		sleep_ms(300);
		run_ok("%s/bin/jcmd %d JFR.dump name=r filename=$PWD/in.jfr", jdk->home, shop.pid);
		struct outcome waits = run("smolder convert --lock -o collapsed in.jfr");
		if (dumps > 1 && folded_sum(waits.out, "*Shop.placeOrder*"))
			break;
	}
	child_stop(&shop, SIGKILL);
}

static void check_recording(const struct jdk *jdk)
{
	record_shop(jdk);
	char *ours = run_ok("smolder convert --cpu -o collapsed in.jfr | LC_ALL=C sort");
	char *theirs = fold_with_jfr(jdk, "jdk.ExecutionSample");
	cr_expect_gt(folded_sum(theirs, "*Shop*"), 0);
	cr_expect_str_eq(
		ours, theirs, "%s",
		run("smolder convert --cpu -o collapsed in.jfr | LC_ALL=C sort | diff - %s",
		    temp_file(theirs))
			.out);
	cr_expect_gt(folded_sum(run_ok("smolder convert --lock -o collapsed in.jfr"),
				"*Shop.placeOrder;Shop"),
		     0);
	cr_expect_gt(folded_sum(run_ok("smolder convert --wall -o collapsed in.jfr"),
				"*Shop.chargeCard*"),
		     0);
	expect_contains(run_ok("smolder convert --wall in.jfr -f wall.pb.gz && "
			       "smolder diff -e wall in.jfr wall.pb.gz"),
			"No method changed");

	// This is the line as async-profiler's users type it.
	run_ok("smolder convert --dot --total --alloc --classify --title \"My profile\" in.jfr "
	       "out.html");
	expect_contains(read_text(temp_path("out.html")), "<title>My profile");
	expect_contains(
		run_ok("smolder convert --dot --total --alloc --classify -o collapsed in.jfr"),
		"];java.lang.Thread.run;");

	struct outcome cut = run("head -c -2000 in.jfr | smolder convert --cpu -o collapsed -");
	expect_contains(cut.err, "cut off at byte");
	cr_expect_gt(folded_sum(cut.out, "*"), 0);
}

static void check_thread_dumps(const struct jdk *jdk)
{
	struct child stuck = jdk_start(jdk, "Stuck 600");
	run_ok("(%s/bin/jstack -l %d; %s/bin/jcmd %d Thread.print) >dumps", jdk->home, stuck.pid,
	       jdk->home, stuck.pid);
	struct outcome outcome = run("smolder convert -o collapsed --state monitor dumps");
	cr_expect_str_empty(outcome.err);
	uint64_t blocked = strtoull(run_ok("grep -c 'State: BLOCKED' dumps"), NULL, 10);
	cr_expect_geq(blocked, 2 * 3);
	cr_expect_eq(folded_sum(outcome.out, "java/lang/Thread.run;*Stuck*"), blocked, "%s",
		     outcome.out);
	child_stop(&stuck, SIGKILL);
}

// Runs the check on the oldest and the newest JDK, and in `make accept` on all.
static void on_jdks(void (*check)(const struct jdk *))
{
	for (const struct jdk *jdk = jdk_all(); jdk->home; jdk++)
		if (accepting() || jdk == jdk_all() || !jdk[1].home)
			check(jdk);
}

Test(convert, a_recording_has_the_stacks_that_jfr_prints)
{
	jdk_require(8);
	on_jdks(check_recording);
}

Test(convert, thread_dumps_of_jstack_and_jcmd)
{
	jdk_require(8);
	on_jdks(check_thread_dumps);
}
