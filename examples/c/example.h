// The C examples share these: a way to keep a function's frame, loops that use CPU, and clocks.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif
#define NO_TAIL_CALL __asm__ volatile("")

FRAME __attribute__((unused)) static void spin(unsigned rounds)
{
	uint64_t x = 1;
	for (unsigned i = 0; i < rounds; i++) {
		x ^= x << 13;
		x ^= x >> 7;
		x ^= x << 17;
		__asm__ volatile("" : "+r"(x));
	}
}

static inline double seconds_on(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline double now(void)
{
	return seconds_on(CLOCK_MONOTONIC);
}

static inline void announce(const char *line)
{
	puts(line);
	fflush(stdout);
}

// For the benchmarks: prints the Unix time and the work done so far, ten times a second.
// Returns whether there is time left.
static inline int report_progress(uint64_t done, double end)
{
	static double next;
	double time = now();
	if (time >= next) {
		printf("%.6f %llu\n", seconds_on(CLOCK_REALTIME), (unsigned long long)done);
		fflush(stdout);
		next = time + 0.1;
	}
	return time < end;
}

static inline void sleep_for(double seconds)
{
	time_t whole = (time_t)seconds;
	nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
}

// Uses this much CPU time, however busy the machine is.
static inline __attribute__((always_inline)) void burn_for(double seconds)
{
	double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
		spin(50000);
}
