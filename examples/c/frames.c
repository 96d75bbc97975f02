// Spends time in the frames that unwinders find hard.
//
// Usage: frames signal|vdso|plt|vfork|aligned|blocked [SECONDS]

#include "example.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds = 0.2;
// Under emulation on a busy host, the start alone can take longer than `seconds`.
static double started;

#define FOR_A_WHILE while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < started + seconds)

// It has a frame of its own, so that a test can tell its reading of the clock from the others.
FRAME static void start_clock(void)
{
	started = seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

FRAME static void in_handler(int number)
{
	(void)number;
	// NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c,cert-msc54-cpp): safe calls
	burn_for(seconds);
}

FRAME static void run_signal(void)
{
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = in_handler}, NULL);
	raise(SIGUSR1);
	NO_TAIL_CALL;
}

FRAME static void run_vdso(void)
{
	FOR_A_WHILE
	for (int i = 0; i < 10000; i++)
		now();
}

// Some processors hardly ever take an interrupt in a stub of one instruction. So this drops the
// page of the stubs, which follow .init, and the time of the page fault belongs to the stub.
FRAME __attribute__((aligned(4096))) static void run_plt(void)
{
	extern char init_section[] __asm__("_init");
	char *page = init_section - (uintptr_t)init_section % 4096;
	const char *volatile text = "";
	FOR_A_WHILE
	{
		madvise(page, 4096, MADV_DONTNEED);
		for (int i = 0; i < 1000; i++) {
			size_t length = strlen(text);
			__asm__ volatile("" : : "r"(length));
		}
	}
}

FRAME static void run_vfork(void)
{
	FOR_A_WHILE
	{
		if (vfork() == 0)
			_exit(0);
		wait(NULL);
	}
}

// An over-aligned local beside one of unknown size makes the compiler realign the stack.
FRAME static void run_aligned(size_t size)
{
	_Alignas(64) char fixed[64];
	char varying[size];
	__asm__ volatile("" : : "r"(fixed), "r"(varying) : "memory");
	burn_for(seconds);
}

FRAME static void run_blocked(void)
{
	sleep_for(seconds);
	NO_TAIL_CALL;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	if (argc > 2)
		seconds = strtod(argv[2], NULL);
	start_clock();
	if (strcmp(mode, "signal") == 0)
		run_signal();
	else if (strcmp(mode, "vdso") == 0)
		run_vdso();
	else if (strcmp(mode, "plt") == 0)
		run_plt();
	else if (strcmp(mode, "vfork") == 0)
		run_vfork();
	else if (strcmp(mode, "aligned") == 0)
		run_aligned(strlen(mode));
	else if (strcmp(mode, "blocked") == 0)
		run_blocked();
	else
		return 2;
	return 0;
}
