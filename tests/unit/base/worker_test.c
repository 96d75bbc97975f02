#include "base/worker.h"
#include "support/check.h"

#include <poll.h>
#include <semaphore.h>

struct gated_job {
	struct job job;
	sem_t *gate;
	unsigned *runs, position;
};

static void run_when_let(struct job *job)
{
	struct gated_job *gated = (struct gated_job *)job;
	sem_wait(gated->gate);
	gated->position = (*gated->runs)++;
}

static bool is_readable(const struct worker *worker, int timeout_ms)
{
	return poll(&(struct pollfd){worker_fd(worker), POLLIN}, 1, timeout_ms) == 1;
}

Test(worker, never_blocks_its_owner_and_keeps_the_order)
{
	CLEANUP(worker_destroy) struct worker *worker = NULL;
	assert_ok(worker_create("test", 3, &worker));
	sem_t gate;
	sem_init(&gate, 0, 0);
	unsigned runs = 0;
	struct gated_job jobs[4];
	for (unsigned i = 0; i < ARRAY_SIZE(jobs); i++) {
		jobs[i] = (struct gated_job){{run_when_let}, &gate, &runs};
		cr_assert_eq(worker_submit(worker, &jobs[i].job), i < 3);
	}
	cr_expect_null(worker_take(worker, 0));
	cr_expect_not(is_readable(worker, 0));

	for (unsigned i = 0; i < 3; i++) {
		cr_expect_eq(worker_count(worker), 3 - i);
		sem_post(&gate);
		cr_assert(is_readable(worker, -1));
		cr_assert_eq(worker_take(worker, 0), &jobs[i].job);
		cr_expect_eq(jobs[i].position, i);
		cr_expect_not(is_readable(worker, 0));
	}
	cr_expect_null(worker_take(worker, UINT64_MAX));
}
