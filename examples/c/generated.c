// Runs code that it made itself, and names it generated_loop in a perf map, as a JIT would.
//
// Usage: generated MAP_FILE SECONDS. Prints "ready" once the map is written.

#include "example.h"

#include <string.h>
#include <sys/mman.h>

// Counts its argument down to zero, inside a frame record.
#ifdef __aarch64__
static const uint32_t code[] = {0xa9bf7bfd, 0x910003fd, 0xf1000400,
				0x54ffffe1, 0xa8c17bfd, 0xd65f03c0};
#else
static const uint8_t code[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
#endif

int main(int argc, char **argv)
{
	char *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	FILE *map = argc == 3 && page != MAP_FAILED ? fopen(argv[1], "w") : NULL;
	if (!map)
		return 1;
	memcpy(page, code, sizeof(code));
	__builtin___clear_cache(page, page + sizeof(code));
	fprintf(map, "%p %zx generated_loop\n", (void *)page, sizeof(code));
	fclose(map);
	announce("ready");
	for (double end = now() + strtod(argv[2], NULL); now() < end;)
		((void (*)(long))page)(1000000);
	return 0;
}
