// Has threads that wait in different ways. Each thread prints its name and how many seconds
// it was off the CPU in the function of that name.
//
// Usage: waits SECONDS. One wait lasts that long, and there are 1,000 short waits for each second.

#include "example.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

static double seconds;

static double off_cpu_clock(void)
{
	return now() - seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

FRAME static void long_wait(void)
{
	sleep_for(seconds);
	NO_TAIL_CALL;
}

FRAME static void short_waits(void)
{
	for (int i = 0; i < seconds * 1000; i++)
		sleep_for(0.001);
}

FRAME static void roaming(void)
{
	cpu_set_t allowed;
	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int i = 0, cpu = 0; i < 20; i++) {
		do
			cpu = (cpu + 1) % CPU_SETSIZE;
		while (!CPU_ISSET(cpu, &allowed));
		cpu_set_t one;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		sched_setaffinity(0, sizeof(one), &one);
		sleep_for(seconds / 20);
	}
}

FRAME static void leaving_early(void)
{
	sleep_for(seconds / 2);
	NO_TAIL_CALL;
}

FRAME static void *never_waking(void *unused)
{
	pause();
	return unused;
}

struct job {
	const char *name;
	void (*run)(void);
};

static void *measure(void *argument)
{
	const struct job *job = argument;
	double before = off_cpu_clock();
	job->run();
	printf("%s %f\n", job->name, off_cpu_clock() - before);
	return NULL;
}

int main(int argc, char **argv)
{
	seconds = argc > 1 ? strtod(argv[1], NULL) : 10;
	struct job jobs[] = {{"long_wait", long_wait},
			     {"short_waits", short_waits},
			     {"roaming", roaming},
			     {"leaving_early", leaving_early}};
	pthread_t sleeper, threads[4];
	double before = now();
	pthread_create(&sleeper, NULL, never_waking, NULL);
	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, measure, &jobs[i]);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	printf("never_waking %f\n", now() - before);
	return 0;
}
