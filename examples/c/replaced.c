// Runs generated code that calls back into the program, as a JIT's code calls its runtime. The perf
// map first names that code "first". After SIGUSR1 it names the same address "second".
//
// Usage: replaced SECONDS. Prints "ready", and "replaced" after the signal.

#include "example.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Calls its argument, inside a frame record.
#ifdef __aarch64__
static const uint32_t code[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#else
static const uint8_t code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0xc9, 0xc3};
#endif

static volatile sig_atomic_t replace;

static void on_signal(int number)
{
	replace = number;
}

FRAME static void callback(void)
{
	spin(100000);
	NO_TAIL_CALL;
}

static void name_code(FILE *map, const void *page, const char *name)
{
	fprintf(map, "%p %zx %s\n", page, sizeof(code), name);
	fflush(map);
}

int main(int argc, char **argv)
{
	char path[64];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	void *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	FILE *map = argc == 2 && page != MAP_FAILED ? fopen(path, "w") : NULL;
	if (!map)
		return 1;
	memcpy(page, code, sizeof(code));
	__builtin___clear_cache(page, (char *)page + sizeof(code));
	name_code(map, page, "first");
	signal(SIGUSR1, on_signal);
	announce("ready");
	for (double end = now() + strtod(argv[1], NULL); now() < end;) {
		((void (*)(void (*)(void)))page)(callback);
		if (replace) {
			replace = 0;
			name_code(map, page, "second");
			announce("replaced");
		}
	}
	fclose(map);
	return unlink(path);
}
