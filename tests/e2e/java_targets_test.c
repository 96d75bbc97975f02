// Smolder must read every kind of JVM without harming it, or say why it cannot.
#include "base/text.h"
#include "runtime/hotspot/open.h"
#include "support/folded.h"
#include "support/jdk.h"
#include "support/recorder.h"
#include "support/toolchain.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

TestSuite(java_targets, .init = require_root);

static const char *libjvm_of(const char *home)
{
	return run_ok("find %s/ -path '*/server/libjvm.so' | head -n 1 | tr -d '\\n'", home);
}

Test(java_targets, a_stripped_libjvm_is_read)
{
	const char *home = jdk_default()->home;
	const char *libjvm = libjvm_of(home) + strlen(home);
	run_ok("cp -rs %s/. jdk && rm jdk/bin/java jdk/%s && cp %s/bin/java jdk/bin && "
	       "objcopy --strip-all -R .note.gnu.build-id -R .gnu_debuglink %s/%s jdk/%s",
	       home, libjvm, home, home, libjvm, libjvm);
	struct child burn = jdk_start(&(struct jdk){temp_path("jdk")}, "Burn");
	const char *folded = record_cpu(burn.pid, "-t -i 1ms", 0.5);
	cr_expect_geq(folded_share(folded, "*;[libjvm.so];call_stub;Burn.main*", "[main *"), 99.5);
	child_stop(&burn, SIGKILL);
}

JDK_TEST(java_targets, a_jvm_that_another_launcher_embeds_is_read)
{
	struct child host =
		child_start("$EXAMPLES/embed %s $EXAMPLES/java Burn", libjvm_of(jdk->home));
	child_await(&host, "ready");
	const char *folded = record_cpu(host.pid, "-t -i 1ms", 0.5);
	const char *whole = "*;_start;*;main;run_java;*;call_stub;Burn.main*";
	cr_expect_geq(folded_share(folded, whole, "[main *"), 99.5);
	child_stop(&host, SIGKILL);
}

Test(java_targets, a_libjvm_of_another_make_gets_a_warning)
{
	write_source("jvm.c", "int JNI_CreateJavaVM(void) { return 0; }");
	run_ok("gcc -shared -fPIC jvm.c -o libjvm.so");
	struct child other = child_start("env LD_PRELOAD=$PWD/libjvm.so $EXAMPLES/burn 60");
	child_await(&other, "ready");
	struct child recorder = recorder_start("-i 1ms %d", other.pid);
	await_cpu(other.pid, 0.2);
	cr_expect_gt(folded_share(recorder_stop(&recorder), "_start;*;main*", "*"), 99);
	expect_contains(read_text(recorder.err_path), "not a HotSpot JVM; using frame pointers");
}

// Lists the process's threads, mapped files and open files, and whatever a JVM would put into /tmp.
static const char *belongings(pid_t pid)
{
	return run_ok("cd /proc/%d; cat task/*/comm | sort; awk '$6 { print $6 }' maps | sort -u; "
		      "readlink fd/* | grep -v 'class$\\|^/sys\\|^/proc' | sort -u; "
		      "ls -A /tmp | grep '[^0-9]%d\\b'; :",
		      pid, pid);
}

Test(java_targets, a_jvm_that_unloads_classes_is_untouched_by_many_profiles)
{
	// With -Xrs, a SIGQUIT would kill the JVM.
	struct child jvm =
		jdk_start(jdk_require(25), "-Xrs -Xmx16m -XX:-UseDynamicNumberOfGCThreads "
					   "-XX:-UseDynamicNumberOfCompilerThreads Unload 900");
	await_cpu(jvm.pid, 0.5);
	const char *before = belongings(jvm.pid);
	// Linux shows a tracer every signal, and the thread stays stopped until the tracer passes
	// the signal on.
	cr_assert_eq(ptrace(PTRACE_SEIZE, jvm.pid, 0, 0), 0);
	uint64_t named = 0;
	for (int i = 0; i < (accepting() ? 200 : 20); i++) {
		struct outcome outcome = run("smolder -e %s -i 1ms -d 0.1 -o collapsed %d",
					     i % 2 ? "wall" : "cpu", jvm.pid);
		// On a busy machine, the JVM may get no CPU in so short a time.
		cr_assert(!outcome.status || strstr(outcome.err, "never ran"), "%s", outcome.err);
		named += folded_sum(outcome.out, "*;Unload.main;*");
	}
	cr_expect_gt(named, 0);
	cr_expect_eq(waitpid(jvm.pid, NULL, WNOHANG), 0, "it got a signal, or ended");
	cr_expect_str_eq(belongings(jvm.pid), before);
	cr_expect_str_eq(read_text(jvm.out_path), "ready\n");
	child_stop(&jvm, SIGKILL);
}

JDK_TEST(java_targets, perfmap_names_compiled_code_and_unfolds_it)
{
	struct child burn = jdk_start(
		jdk, "-Xbatch -XX:-TieredCompilation -XX:CompileCommand=inline,Burn::spin "
		     "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints Burn");
	const char *path = format("/tmp/perf-%d.map", burn.pid);
	expect_contains(run("smolder perfmap %d", burn.pid).err, path);
	const char *plain = read_text(path);
	unlink(path);
	expect_contains(plain, " LBurn;::spin\n");
	expect_contains(plain, " Interpreter\n");
	expect_contains(plain, " call_stub\n");
	expect_lacks(plain, "->");
	const char *unfolded = run_ok("smolder perfmap --unfold -f - %d", burn.pid);
	expect_contains(unfolded, "LBurn;::price->LBurn;::spin\n");
	child_stop(&burn, SIGKILL);
}

static void java_targets_perfmap_agrees_with_the_jvms_own(const struct jdk *jdk)
{
	struct child burn = jdk_start(jdk, "-Xbatch Burn");
	run_ok("%s/bin/jcmd %d Compiler.perfmap && mv /tmp/perf-%d.map theirs", jdk->home, burn.pid,
	       burn.pid);
	const char *ours = format("\n%s", run_ok("smolder perfmap -f - %d", burn.pid));
	int methods = 0, agreed = 0;
	for (char *rest = read_text(temp_path("theirs")), *line; (line = strsep(&rest, "\n"));) {
		const char *name = strstr(line, " Burn.");
		if (!name)
			continue;
		uint64_t start = strtoull(line, &line, 16), size = strtoull(line, NULL, 16);
		methods++;
		agreed += strstr(ours, format("\n%lx %lx LBurn;::%.*s\n", start, size,
					      (int)strcspn(name + 6, "("), name + 6)) != NULL;
	}
	cr_expect(methods >= 5 && agreed == methods, "%d of %d", agreed, methods);
	child_stop(&burn, SIGKILL);
}
JDK_TEST_ON(java_targets, perfmap_agrees_with_the_jvms_own, 17)
JDK_TEST_ON(java_targets, perfmap_agrees_with_the_jvms_own, 25)

Test(java_targets, perfmap_says_what_it_needs)
{
	struct outcome outcome = run("smolder perfmap");
	cr_expect_eq(outcome.status, 2);
	expect_contains(outcome.err, "smolder ps");
	outcome = run("smolder perfmap %d", getpid());
	cr_expect_eq(outcome.status, 1);
	expect_contains(outcome.err, "is not a JVM");
}

Test(java_targets, a_jvm_that_has_exited_is_not_called_no_jvm)
{
	struct child jvm = child_start("%s/bin/java -version", jdk_default()->home);
	cr_assert_eq(waitid(P_PID, jvm.pid, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
	expect_contains(run("smolder threads %d", jvm.pid).err, "has exited");
	child_wait(&jvm);
	expect_error(jvm_find_library(jvm.pid, &(uint64_t){0}), "has exited");
}

Test(java_targets, a_program_that_loads_libjvm_but_starts_no_jvm_costs_little)
{
	struct child host =
		child_start("env LD_PRELOAD=%s sleep 60", libjvm_of(jdk_default()->home));
	struct child recorder = recorder_start("-e wall %d", host.pid);
	sleep_ms(3000);
	double before = cpu_seconds(recorder.pid);
	sleep_ms(1000);
	cr_expect_lt(cpu_seconds(recorder.pid) - before, 0.1);
	recorder_stop(&recorder);
}

// The JVM holds such a character as a surrogate pair, and writes it so into its perf map.
Test(java_targets, a_name_with_a_supplementary_character_is_decoded)
{
	struct child jvm = jdk_start(
		jdk_require(17),
		"-Xbatch -XX:+PreserveFramePointer -XX:CompileCommand=quiet "
		"'-XX:CompileCommand=dontinline,Lengthy::mix*' -XX:-TieredCompilation Lengthy 300");
	expect_contains(record_cpu(jvm.pid, "-i 1ms", 0.1), "Lengthy.mix𝒜");
	expect_contains(record_cpu(jvm.pid, "--java perfmap -i 1ms", 0.1), "Lengthy.mix𝒜");
	unlink(format("/tmp/perf-%d.map", jvm.pid));
	child_stop(&jvm, SIGKILL);
}
