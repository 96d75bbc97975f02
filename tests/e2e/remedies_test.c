// Tests what a profile says about runtimes that Smolder cannot read.

#include "support/folded.h"
#include "support/recorder.h"
#include "support/toolchain.h"

static const char spin_js[] = "function grind() { let sum = 0; for (let i = 0; i < 1e6; i++) sum "
			      "+= i % 7; return sum; }\n"
			      "while (process.cpuUsage().user < 600000) grind();\n"
			      "console.log('pid', process.pid);\n";

static struct outcome record(const char *command)
{
	require_root();
	struct outcome outcome = run("smolder -F 500 -f out.folded -- %s", command);
	cr_assert_eq(outcome.status, 0, "%s", outcome.err);
	return outcome;
}

Test(remedies, the_flags_that_node_is_told_to_take_name_its_frames)
{
	if (run("command -v node").status)
		skip_test("needs Node.js");
	write_source("spin.js", spin_js);
	struct outcome plain = record("node spin.js");
	expect_contains(plain.err, format("many frames of pid %.0f have no names, because it is "
					  "Node.js; start it with `--perf-basic-prof",
					  number_after(plain.out, "pid")));

	char *flags = strchr(strstr(plain.err, "start it with"), '`') + 1;
	struct outcome mapped = record(format("node %s spin.js", strsep(&flags, "`")));
	unlink(format("/tmp/perf-%.0f.map", number_after(mapped.out, "pid")));
	expect_lacks(mapped.err, "have no names");
	cr_expect_gt(folded_share(read_text(temp_path("out.folded")), "*grind*", "*"), 30);
}

// The next two use stand-ins, which have only what the runtime is recognised by.

static const char generated_c[] =
	"#include <string.h>\n#include <sys/mman.h>\n#include <time.h>\n"
	"__attribute__((noinline)) void spin(void) { for (volatile int i = 0; i < 1000000; i++); "
	"}\n"
	"int main(void) {\n"
	"	void (*copy)(void) = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
	"	memcpy(copy, spin, 128);\n"
	"	__builtin___clear_cache(copy, (char *)copy + 128);\n"
	"	while (clock() < CLOCKS_PER_SEC / 5) GENERATED ? copy() : spin();\n"
	"}\n";

Test(remedies, a_compiler_is_recognised_by_its_library)
{
	const char *const cases[][2] = {
		{"coreclr", "it is .NET; start it with DOTNET_PerfMapEnabled=1"},
		{"j9jit29", "it is OpenJ9; start it with `-Xjit:perfTool`"},
		{"other", NULL},
	};
	write_source("main.c", generated_c);
	write_source("library.c", "int nothing(void) { return 0; }");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		run_ok("gcc -shared library.c -o lib%1$s.so && gcc -DGENERATED=1 main.c -o main "
		       "-Wl,--no-as-needed,-rpath,. -L. -l%1$s",
		       cases[i][0]);
		expect_presence(record("./main").err, cases[i][1] ?: "have no names",
				cases[i][1] != NULL);
	}
}

Test(remedies, a_native_image_needs_one_only_without_its_symbols)
{
	write_source("main.c", generated_c);
	write_source("heap.c", "__attribute__((section(\".svm_heap\"))) int heap = 1;");
	run_ok("gcc -DGENERATED=0 main.c heap.c -o image && strip image -o stripped");
	expect_contains(
		record("./stripped").err,
		"stripped is a GraalVM native image; build it with `-H:-DeleteLocalSymbols");
	expect_lacks(record("./image").err, "have no names");
}
