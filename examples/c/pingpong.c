// Two threads pass a byte back and forth from 40 frames deep, and do nothing else: two context
// switches a round. Prints the rounds done ten times a second.
//
// Usage: pingpong SECONDS

#include "example.h"

#include <pthread.h>
#include <unistd.h>

static int ping[2], pong[2];
static double end;

FRAME static void serve(void)
{
	char byte;
	while (read(ping[0], &byte, 1) == 1 && write(pong[1], &byte, 1) == 1)
		;
}

FRAME static void ask(void)
{
	announce("ready");
	char byte = 0;
	for (uint64_t rounds = 0; report_progress(rounds, end);)
		for (int i = 0; i < 100; i++, rounds++)
			if (write(ping[1], &byte, 1) != 1 || read(pong[0], &byte, 1) != 1)
				return;
}

FRAME static void descend(int left, void (*then)(void))
{
	if (left)
		descend(left - 1, then);
	else
		then();
	NO_TAIL_CALL;
}

static void *run_server(void *unused)
{
	descend(40, serve);
	return unused;
}

int main(int argc, char **argv)
{
	end = now() + (argc > 1 ? strtod(argv[1], NULL) : 10);
	pthread_t server;
	if (pipe(ping) != 0 || pipe(pong) != 0 || pthread_create(&server, NULL, run_server, NULL))
		return 1;
	descend(40, ask);
	return 0;
}
