#include "runtime/pthread_key.h"
#include "support/toolchain.h"

#include <signal.h>

// Each of this program's three threads, the main thread first, prints its pthread, its thread
// pointer, and its value under a key. As in a JVM, the value is also in a thread-local variable.
static const char program[] =
	"#include <pthread.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
	"pthread_key_t key; int threads; __thread void *also_here;\n"
	"void *run(void *value) {\n"
	"  pthread_setspecific(key, also_here = value);\n"
	"  printf(\"%p %p %p\\n\", (void *)pthread_self(), __builtin_thread_pointer(), value);\n"
	"  if (++threads < 3) pthread_create(&(pthread_t){0}, 0, run, malloc(8));\n"
	"  else { puts(\"ready\"); fflush(stdout); }\n"
	"  sleep(60); return 0; }\n"
	"int main(int argc, char **argv) {\n"
	"  for (int i = atoi(argv[1]); i >= 0; i--) pthread_key_create(&key, 0);\n"
	"  run(malloc(8)); }\n";

static void check_library(const char *compiler, int key)
{
	write_source("keys.c", program);
	run_ok("%s -pthread keys.c -o keys", compiler);
	struct child child = child_start("./keys %d", key);
	child_await(&child, "ready");
	struct keyed_thread threads[3];
	uint64_t pointers[3];
	char *text = read_text(child.out_path);
	for (int i = 0; i < 3; i++) {
		threads[i].pthread = strtoull(text, &text, 16);
		pointers[i] = strtoull(text, &text, 16);
		threads[i].value = strtoull(text, &text, 16);
	}
	struct memory memory = memory_of_process(child.pid);
	struct thread_slot found = pthread_key_search(&memory, threads);
	for (int i = 0; i < 3; i++) {
		uint64_t base =
			found.table ? memory_word(&memory, pointers[i] + found.table) : pointers[i];
		cr_expect_eq(memory_word(&memory, base + found.slot), threads[i].value,
			     "%s, key %d: table %d, slot %d", compiler, key, found.table,
			     found.slot);
	}
	child_stop(&child, SIGKILL);
}

Test(pthread_key, what_two_threads_show_holds_for_all_under_glibc)
{
	check_library("gcc", 0);
	check_library("gcc", 40);
}

Test(pthread_key, what_two_threads_show_holds_for_all_under_musl)
{
	check_library("musl-gcc", 0);
	check_library("musl-gcc", 40);
}
