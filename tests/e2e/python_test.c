// Tests profiles of examples/python/shop.py, whose answers are known by construction.

#include "base/text.h"
#include "support/folded.h"
#include "support/jdk.h"
#include "support/python.h"
#include "support/recorder.h"
#include "support/toolchain.h"

#include <signal.h>

#define MODULE "_start;*;shop.py:<module>;"

static char *record_mode(const struct python *python, const char *mode, const char *options,
			 double cpu_seconds)
{
	struct child child = python_start(python, mode);
	char *folded = record_cpu(child.pid, options, cpu_seconds);
	child_stop(&child, SIGKILL);
	return folded;
}

#define expect_share_over(least, folded, part, whole) \
	({ \
		double share_ = folded_share(folded, part, whole); \
		cr_expect_geq(share_, least, "%s: %.2f%% match %s in:\n%.4000s", python->program, \
			      share_, part, folded); \
	})

Test(python, is_50_30_20_with_whole_stacks)
{
	FOR_EACH_PYTHON(python) {
		char *folded = record_mode(python, "burn", "-F 4000", 1.5);
		double price = folded_share(folded, MODULE "*shop.py:burn;shop.py:price*", "*");
		double render = folded_share(folded, MODULE "*shop.py:burn;shop.py:render*", "*");
		double audit = folded_share(folded, MODULE "*shop.py:burn;*;shop.py:audit*", "*");
		if (python->minor == 10) {
			// Each call goes through C there.
			price = folded_share(folded, MODULE "*shop.py:burn;*;shop.py:price*", "*");
			render =
				folded_share(folded, MODULE "*shop.py:burn;*;shop.py:render*", "*");
		}
		double whole = folded_share(folded, MODULE "*shop.py:burn*", "*");
		cr_log_info("%s: %.1f, %.1f and %.1f; %.2f%% whole", python->program, price, render,
			    audit, whole);
		expect_near(price, 50, 3);
		expect_near(render, 30, 3);
		expect_near(audit, 20, 3);
		expect_share_over(99, folded, MODULE "*shop.py:burn*", "*");
		cr_expect_lt(folded_share(folded, "*[gap*", "*") +
				     folded_share(folded, "*;[unknown]*", "*") +
				     folded_share(folded, "*_PyEval_EvalFrameDefault*", "*"),
			     1, "%s", python->program);

		const char *init = python->minor == 10 ? "__init__" : "Cart.__init__";
		expect_share_over(99, folded, format("*;shop.py:%s;*shop.py:spin*", init),
				  "*:price;*:spin*");
		expect_lacks(folded, "__init__:__init__");
		// C frames lie between two Python frames, and above the last.
		expect_share_over(99, folded, "*:render;*;*;shop.py:*<lambda>;*",
				  "*:render;*:spin*");
		expect_share_over(99, folded, "*:spin;*clock_gettime*", "*:spin*clock_gettime*");
	}
}

static long line_of(const char *comment)
{
	return strtol(run_ok("grep -n '# the line of %s' " PYTHON_EXAMPLE, comment), NULL, 10);
}

// Debian's interpreter is stripped, unless its debug files are installed, and a copy never has any.
Test(python, a_stripped_interpreter_gives_functions_files_and_lines)
{
	FOR_EACH_PYTHON(python) {
		run_ok("objcopy --strip-all -R .note.gnu.build-id -R .gnu_debuglink %s python3",
		       python->program);
		struct python stripped = {
			.program = format("env PYTHONHOME=%s ./python3", python->home)};
		struct child child = python_start(&stripped, "burn");
		char *folded = record_cpu(child.pid, "-F 1000 --lines", 0.3);
		run_ok("smolder -d 0.2 -f saved.pb.gz %d", child.pid);
		child_stop(&child, SIGKILL);
		expect_share_over(99, folded, format("*__init__:%ld;*", line_of("price")),
				  "*:price:*:spin:*");
		expect_share_over(99, folded, format("*:render:%ld;*", line_of("render")),
				  "*:render:*:spin:*");
		expect_share_over(99, folded, format("*:audit:%ld;*", line_of("audit")),
				  "*:audit:*:spin:*");
		run_ok("zcat saved.pb.gz | grep -qaF " PYTHON_EXAMPLE);
	}
}

// BPF walks the waits that end, and the loader walks the one that does not.
Test(python, waits_have_their_functions)
{
	FOR_EACH_PYTHON(python) {
		struct child child = python_start(python, "wait");
		char *folded = run_ok("smolder -e offcpu --idle --total -d 0.6 -o collapsed %d",
				      child.pid);
		child_stop(&child, SIGKILL);
		expect_near(folded_share(folded,
					 MODULE "*shop.py:wait;*shop.py:größe_测试_𠮷;*futex*",
					 "*"),
			    50, 5);
		expect_near(folded_share(folded,
					 "*clone*;threading.py:*run;*shop.py:poll;*shop.py:nap;*",
					 "*"),
			    50, 5);
	}
}

Test(python, the_report_of_waits_names_the_program_s_function_and_hides_idle_threads)
{
	require_root();
	FOR_EACH_PYTHON(python) {
		struct child child = python_start(python, "serve");
		char *report = run_ok("smolder -e wall -d 0.4 %d", child.pid);
		expect_contains(run("smolder doctor %d", child.pid).out, "ok    Python functions");
		child_stop(&child, SIGKILL);
		expect_contains(report, format(" on Python 3.%d", python->minor));
		expect_contains(report, "shop.py:serve  in threading.py:");
		expect_contains(report, "shop.py:nap  in ");
		expect_lacks(report, "in PyObject_");
		// Two of the four threads have no work.
		expect_near(
			strtod(strstr(strstr(report, "idle and hidden") ?: ", ", ", ") + 2, NULL),
			50, 5);
	}
}

static int count_in_first_line(const char *folded, const char *frame)
{
	const char *at = strstr(folded, frame), *end = at ? strchr(at, '\n') : NULL;
	int count = 0;
	for (; at && at < end; at = strstr(at + 1, frame))
		count++;
	return count;
}

Test(python, deep_stacks_are_whole_or_marked)
{
	FOR_EACH_PYTHON(python) {
		// In 3.10, each call takes three C frames too.
		int levels = python->minor == 10 ? 300 : 1000;
		char *folded = record_mode(python, format("deep %d", levels), "-F 500", 0.2);
		folded = run_ok("grep '^_start' %s", temp_file(folded));
		cr_expect_eq(count_in_first_line(folded, ":descend;"), levels, "%s",
			     python->program);

		folded = record_mode(python, "deep 3000", "-F 500", 0.2);
		expect_share_over(95, folded, "[truncated];*shop.py:descend;*shop.py:spin*", "*");
		expect_share_over(95, folded, "*:spin;*clock_gettime*", "*clock_gettime*");
	}
}

Test(python, a_launched_program_and_its_forked_child_are_read)
{
	require_root();
	FOR_EACH_PYTHON(python) {
		char *folded = run_ok("smolder -F 1000 -o collapsed -f out -- %s -S " PYTHON_EXAMPLE
				      " fork >/dev/null; cat out",
				      python->program);
		expect_share_over(95, folded,
				  "*" MODULE "*shop.py:fork;*shop.py:work;*clock_gettime*",
				  "*clock_gettime*");
	}
}

// A freed function's name may be unknown, but must never be the name of the next function at its
// address.
Test(python, freed_code_never_lends_its_name)
{
	FOR_EACH_PYTHON(python) {
		char *folded = record_mode(python, "replace", "-F 1000", 0.6);
		cr_expect_gt(folded_sum(folded, "*:call_even;*<string>:gen_0*"), 0, "%s", folded);
		cr_expect_gt(folded_sum(folded, "*:call_odd;*<string>:gen_1*"), 0, "%s", folded);
		cr_expect_eq(folded_sum(folded, "*:call_even;*gen_1*"), 0, "%s", folded);
		cr_expect_eq(folded_sum(folded, "*:call_odd;*gen_0*"), 0, "%s", folded);
	}
}

// This program loads libpython, and starts the interpreter only when it gets SIGUSR1.
static const char embedder[] = "#include <dlfcn.h>\n#include <signal.h>\n#include <stdio.h>\n"
			       "volatile int told; void tell(int signal) { told = 1; }\n"
			       "int main(int argc, char **argv) {\n"
			       "  int (*run)(int, char **) = dlsym(dlopen(argv[1], RTLD_NOW | "
			       "RTLD_GLOBAL), \"Py_BytesMain\");\n"
			       "  signal(SIGUSR1, tell); puts(\"loaded\"); fflush(stdout);\n"
			       "  for (int left = 300; left && !told; left--) sleep(1);\n"
			       "  return run(argc - 1, argv + 1); }\n";

Test(python, an_embedded_interpreter_that_starts_late_is_read)
{
	const struct python *python = python_all();
	write_source("embed.c", embedder);
	run_ok("gcc -include unistd.h embed.c -o embed");
	struct child child = child_start(
		"env PYTHONHOME=/usr ./embed libpython3.%d.so.1.0 -S " PYTHON_EXAMPLE " burn",
		python->minor);
	child_await(&child, "loaded");
	struct child recorder = recorder_start("-F 1000 %d", child.pid);
	sleep_ms(1100); // so that Smolder no longer treats the process as starting
	kill(child.pid, SIGUSR1);
	child_await(&child, "ready");
	await_cpu(child.pid, 0.5);
	char *folded = recorder_stop(&recorder);
	expect_share_over(90, folded, MODULE "*shop.py:burn;*clock_gettime*", "*clock_gettime*");
}

Test(python, a_jvm_that_is_loaded_into_python_keeps_its_java_frames)
{
	const struct python *python = python_all();
	char *libjvm =
		run_ok("find -L %s -path '*/server/libjvm.so' -print0 -quit", jdk_default()->home);
	const char *script = temp_file(
		"import ctypes as c, os, sys\n"
		"class Arguments(c.Structure):\n"
		"  _fields_ = [('version', c.c_int), ('count', c.c_int), ('options', c.c_void_p), "
		"('lax', c.c_int)]\n"
		"def jni(index, *arguments):\n"
		"  function = c.cast(env, c.POINTER(c.POINTER(c.c_void_p)))[0][index]\n"
		"  return c.c_void_p(c.CFUNCTYPE(c.c_void_p)(function)(env, *arguments))\n"
		"print('waiting', flush=True)\n"
		"open('go').read()\n"
		"env, option = c.c_void_p(), (c.c_char_p * 2)(b'-Djava.class.path=' + "
		"os.fsencode(sys.argv[2]))\n"
		"c.CDLL(sys.argv[1]).JNI_CreateJavaVM(c.byref(c.c_void_p()), c.byref(env),\n"
		"  c.byref(Arguments(0x10008, 1, c.addressof(option))))\n"
		"FindClass, GetStaticMethodID, CallStaticVoidMethod, NewStringUTF, NewObjectArray "
		"= 6, 113, 141, 167, 172\n"
		"burn = jni(FindClass, b'Burn')\n"
		"jni(CallStaticVoidMethod, burn, jni(GetStaticMethodID, burn, b'main', "
		"b'([Ljava/lang/String;)V'),\n"
		"  jni(NewObjectArray, 1, jni(FindClass, b'java/lang/String'), jni(NewStringUTF, "
		"b'300')))\n");
	run_ok("mkfifo go");
	struct child child =
		child_start("%s -S %s %s $EXAMPLES/java", python->program, script, libjvm);
	child_await(&child, "waiting");
	struct child recorder = recorder_start("-F 500 %d", child.pid);
	run_ok("echo >go");
	child_await(&child, "ready");
	await_cpu(child.pid, 0.4);
	char *folded = recorder_stop(&recorder);
	cr_expect_gt(folded_sum(folded, "*;Burn.main;*Burn.price*"), 0, "%s", folded);
}

Test(python, a_version_that_cannot_be_read_gets_a_warning_and_its_c_frames)
{
	require_root();
	write_source("future.c", "#include <time.h>\n"
				 "long _PyRuntime, PyAIter_Check, Py_Version = 0x031e00f0;\n"
				 "int main(void) { while (clock() < CLOCKS_PER_SEC / 3); }\n");
	run_ok("gcc -rdynamic future.c -o python3");
	struct outcome outcome = run("smolder -o collapsed -- ./python3");
	expect_contains(outcome.err,
			"no Python functions: it is Python 3.30, and Smolder reads 3.10 to");
	cr_expect_gt(folded_sum(outcome.out, "*_start;*;main*"), 0, "%s", outcome.out);
}
