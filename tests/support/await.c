#include "support/await.h"

#include "base/clock.h"

#include <unistd.h>

#define LONGEST_PAUSE_MS 10

struct await await_start(void)
{
	return (struct await){clock_monotonic_ns() + (accepting() ? 3600 : 180) * NS_PER_S};
}

bool await_pause(struct await *await)
{
	if (await->pause_ms < LONGEST_PAUSE_MS)
		await->pause_ms++;
	usleep(await->pause_ms * 1000);
	return clock_monotonic_ns() < await->deadline_ns;
}
