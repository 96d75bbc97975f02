// Starts children, forks or loads libraries. Each mode uses CPU time in a function of its own.
//
// Usage: lifecycle children COUNT | child | fork | dlopen LIBRARY...

#include "example.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFINE_WORK(name, seconds) \
	FRAME static void name(void) \
	{ \
		burn_for(seconds); \
	}

DEFINE_WORK(in_parent, 0.05)
DEFINE_WORK(after_fork, 0.05)
DEFINE_WORK(after_exec, 0.05)

static void become_child(const char *self)
{
	execl(self, self, "child", NULL);
	_exit(127);
}

static int call_library(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*function)(void) = library ? (void (*)(void))dlsym(library, "in_library") : NULL;
	if (!function)
		return 1;
	function();
	return dlclose(library);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	if (strcmp(mode, "child") == 0) {
		after_exec();
		return 0;
	}
	in_parent();
	if (strcmp(mode, "fork") == 0 && fork() == 0)
		after_fork();
	for (int i = 2; strcmp(mode, "dlopen") == 0 && i < argc; i++)
		if (call_library(argv[i]) != 0)
			return 1;
	long children = strcmp(mode, "children") == 0 && argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	for (; children > 0; children--) {
		if (fork() == 0)
			become_child(argv[0]);
		wait(NULL);
	}
	wait(NULL);
	return 0;
}
