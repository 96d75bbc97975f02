// Tests native stacks that are deep, or have no frame pointers.

#include "support/folded.h"
#include "support/recorder.h"

static char *record_command(const char *options, const char *command)
{
	require_root();
	run_ok("smolder %s -f out.folded -- %s", options, command);
	return read_text(temp_path("out.folded"));
}

// Every sample that has `frame` must also match `whole`, and there must be some.
static void expect_whole(const char *folded, const char *frame, const char *whole)
{
	uint64_t count = folded_sum(folded, frame);
	cr_expect(count > 0 && folded_sum(folded, whole) == count,
		  "not all '%s' are '%s':\n%.4000s", frame, whole, folded);
}

static char *record_deep(int depth, const char *options)
{
	struct child deep = child_start("$EXAMPLES/deep recursive %d 300", depth);
	child_await(&deep, "ready");
	return record_cpu(deep.pid, options, 0.1);
}

static char *recursion(int depth)
{
	char *frames = calloc(depth + 1, strlen("recurse;"));
	for (char *end = frames; depth--;)
		end = stpcpy(end, "recurse;");
	return frames;
}

Test(native_stacks, deep_ones_are_whole)
{
	expect_whole(record_deep(100, "-F 500"), "*",
		     format("_start;*;main;%swork*", recursion(100)));
	expect_whole(record_deep(1000, "-F 500"), "*",
		     format("_start;*;main;%swork*", recursion(1000)));
	expect_whole(record_deep(3000, "-F 200 -j 4000"), "*",
		     format("_start;*;main;%swork*", recursion(3000)));
}

Test(native_stacks, too_deep_ones_say_so)
{
	expect_whole(record_deep(3000, "-F 200"), "*",
		     format("[truncated];%s*work*", recursion(2030)));
}

Test(native_stacks, cross_a_signal_handler)
{
	expect_whole(record_command("-F 1000", "$EXAMPLES/frames signal"), "*in_handler*",
		     "_start;*;main;run_signal;*;in_handler*");
}

Test(native_stacks, cross_the_vdso)
{
	char *folded = record_command("-F 2000", "$EXAMPLES/frames vdso");
	cr_expect_eq(folded_sum(folded, "*clock_gettime*"),
		     folded_sum(folded, "_start;*;main;run_vdso;*clock_gettime*") +
			     folded_sum(folded, "_start;*;main;start_clock;*clock_gettime*"),
		     "%s", folded);
	// Above libc's function is the vDSO's, with or without a name.
	cr_expect_gt(folded_share(folded, "*;run_vdso;clock_gettime;*", "*"), 30, "%s", folded);
}

Test(native_stacks, cross_a_plt_stub)
{
	expect_whole(record_command("-F 5000", "$EXAMPLES/frames plt"), "*;strlen@plt*",
		     "_start;*;main;run_plt;strlen@plt*");
}

// With LD_BIND_NOT, every call into a library goes through the dynamic linker. On x86-64 that has
// one trampoline for each way to save the vector registers, and the tunables choose among them.
Test(native_stacks, cross_lazy_binding)
{
	const char *without[] = {"", "-XSAVEC", "-XSAVEC,-XSAVE"};
	for (size_t i = 0; i < ARRAY_SIZE(without); i++) {
		char *folded = record_command(
			"-F 5000", format("env LD_BIND_NOT=1 GLIBC_TUNABLES=glibc.cpu.hwcaps=%s "
					  "$EXAMPLES/frames plt",
					  without[i]));
		// The trampoline has a name only where the C library's debug symbols are installed.
		cr_expect_gt(folded_share(folded, "_start;*;main;run_plt;_dl_*", "*") +
				     folded_share(folded, "_start;*;main;run_plt;[ld-*", "*"),
			     30, "%s", folded);
		expect_lacks(folded, "[broken");
	}
}

// Each env runs the next. For a microsecond of each exec, the old registers meet the new memory.
Test(native_stacks, are_not_broken_in_the_middle_of_an_exec)
{
	char *folded = record_command("-F 10000", "env -i $(yes /usr/bin/env | head -n 1500) true");
	cr_expect_gt(folded_sum(folded, "*;__libc_start_main;*;execve;*"), 0, "%.4000s", folded);
	cr_expect_eq(folded_sum(folded, "[broken*;load_elf_binary_*"), 0, "%.4000s", folded);
}

Test(native_stacks, cross_vfork)
{
	char *folded = record_command("-F 2000", "$EXAMPLES/frames vfork");
	expect_whole(folded, "*vfork;*", "*_start;*;main;run_vfork;*");
	cr_expect_lt(folded_share(folded, "*[broken*", "*"), 1, "%s", folded);
}

Test(native_stacks, cross_a_realigned_frame)
{
	expect_whole(record_command("-F 1000", "$EXAMPLES/frames aligned"), "*;spin*",
		     "_start;*;main;run_aligned;spin*");
}

Test(native_stacks, start_from_a_wait_in_libc)
{
	expect_whole(record_command("-e offcpu", "$EXAMPLES/frames blocked"), "*nanosleep*",
		     "_start;*;main;run_blocked;*nanosleep*");
}

Test(native_stacks, of_a_static_program_are_whole)
{
	run_ok("gcc -D_GNU_SOURCE -O2 -fomit-frame-pointer -static %s -o static",
	       c_example("frames"));
	expect_whole(record_command("-F 1000", "./static signal"), "*;spin*",
		     "_start;*;main;run_signal;*;in_handler;spin*");
}

// musl's own functions have no unwind data.
Test(native_stacks, on_musl_reach_main)
{
	run_ok("musl-gcc -D_GNU_SOURCE -O2 -fomit-frame-pointer %s -o musl", c_example("burn"));
	struct child burn = child_start("./musl 300");
	child_await(&burn, "ready");
	char *folded = record_cpu(burn.pid, "-F 1000", 0.2);
	expect_whole(folded, "*;spin*", "*;main;*;spin*");
	cr_expect_gt(folded_share(folded, "*;main;*", "*"), 95, "%s", folded);
}

Test(native_stacks, of_go_start_where_its_own_profilers_do)
{
	const char *source = temp_file("package main\n"
				       "var sink int\n"
				       "//go:noinline\n"
				       "func leaf(n int) { for i := 0; i < n; i++ { sink += i } }\n"
				       "//go:noinline\n"
				       "func outer() { leaf(1000000); leaf(1000000) }\n"
				       "func main() { println(\"ready\"); for { outer() } }\n");
	run_ok("cp %s go.go && HOME=$PWD GOFLAGS=-mod=mod GOPROXY=off go build go.go", source);
	struct child go = child_start("./go");
	child_await(&go, "ready");
	char *folded = record_cpu(go.pid, "-F 1000", 0.3);
	cr_expect_gt(folded_share(folded, "runtime.main;main.main;main.outer;main.leaf*", "*"), 90,
		     "%s", folded);
}
