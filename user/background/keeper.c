#include "background/keeper.h"

#include "base/alloc.h"
#include "base/worker.h"
#include "format/pprof.h"
#include "profile/model/bounded.h"

#include <errno.h>
#include <malloc.h>
#include <sys/mman.h>

#define MAX_JOBS 32

struct keeper {
	struct worker *worker;
	// The rest belongs to the worker's thread.
	struct file_writer writer;
	struct bounded_profile profile;
	uint32_t sequence;
	char *paths;
	struct error *failure; // of the last write
};

struct keeper_job {
	struct job job;
	struct keeper *keeper;
	struct profile *window;
	struct channel_report *report;
	int fd;
	bool restart, with_profile;
};

struct error *keeper_create(size_t limit_bytes, struct file_writer writer, struct keeper **ret)
{
	CLEANUP(free) struct keeper *keeper = xcalloc(1, sizeof(*keeper));
	keeper->writer = writer;
	keeper->profile.limit_bytes = limit_bytes;
	struct error *err = worker_create("smolder-keeper", MAX_JOBS, &keeper->worker);
	if (!err)
		*ret = TAKE(keeper);
	return err;
}

void keeper_destroy(struct keeper *keeper)
{
	if (!keeper)
		return;
	while (worker_count(keeper->worker))
		free(worker_take(keeper->worker, UINT64_MAX));
	worker_destroy(keeper->worker);
	bounded_profile_clear(&keeper->profile);
	error_destroy(keeper->failure);
	free(keeper->paths);
	free(keeper);
}

static void submit(struct keeper *keeper, struct keeper_job fields)
{
	for (struct job *done; (done = worker_take(keeper->worker, 0));)
		free(done);
	fields.keeper = keeper;
	struct keeper_job *job = xmemdup(&fields, sizeof(fields));
	while (!worker_submit(keeper->worker, &job->job))
		free(worker_take(keeper->worker, UINT64_MAX));
}

static void run_add(struct job *base)
{
	struct keeper_job *job = (struct keeper_job *)base;
	bounded_profile_add(&job->keeper->profile, job->window);
	profile_destroy(job->window);
	malloc_trim(0);
}

void keeper_add(struct keeper *keeper, struct profile *window)
{
	submit(keeper, (struct keeper_job){{run_add}, .window = window});
}

static void run_write(struct job *base)
{
	struct keeper_job *job = (struct keeper_job *)base;
	struct keeper *keeper = job->keeper;
	if (!keeper->profile.sum)
		return;
	free(TAKE(keeper->paths));
	error_destroy(keeper->failure);
	keeper->failure = keeper->writer.write(keeper->writer.context, keeper->profile.sum,
					       keeper->sequence, &keeper->paths);
	if (keeper->failure)
		return;
	keeper->sequence++;
	if (job->restart)
		bounded_profile_clear(&keeper->profile);
}

void keeper_write(struct keeper *keeper, bool restart)
{
	if (keeper->writer.write)
		submit(keeper, (struct keeper_job){{run_write}, .restart = restart});
}

// In a file, the profile can be handed over without waiting for its reader.
static struct error *encode(const struct profile *profile, int *ret_fd)
{
	CLEANUP(vec_free) struct byte_vec bytes = {0};
	pprof_encode(profile, &bytes);
	CLEANUP(close) int fd = memfd_create("profile", MFD_CLOEXEC);
	ssize_t size = fd < 0 ? -1 : 0;
	for (size_t at = 0; size >= 0 && at < bytes.count; at += size)
		size = pwrite(fd, bytes.items + at, bytes.count - at, (off_t)at);
	if (size < 0)
		return error_errno(errno, "cannot hand over the profile");
	*ret_fd = TAKE_FD(fd);
	return NULL;
}

static void run_answer(struct job *base)
{
	struct keeper_job *job = (struct keeper_job *)base;
	const struct keeper *keeper = job->keeper;
	CLEANUP(free) struct channel_report *report = job->report;
	CLEANUP(close) int fd = job->fd, profile_fd = -1;
	const struct profile *sum = keeper->profile.sum;
	CLEANUP(error_destroy)
	struct error *err = job->with_profile && sum ? encode(sum, &profile_fd) : NULL;
	const struct error *problem = err ?: keeper->failure;
	if (problem)
		snprintf(report->problem, sizeof(report->problem), "%s", problem->message);
	report->flags |= keeper->failure ? REPORT_UNWRITTEN : 0;
	snprintf(report->files, sizeof(report->files), "%s", keeper->paths ?: "");
	report->resolution_ns = sum ? sum->resolution_ns : RESOLUTION_EXACT;
	channel_send_report(fd, report, profile_fd);
	malloc_trim(0);
}

void keeper_answer(struct keeper *keeper, int fd, const struct channel_report *report,
		   bool with_profile)
{
	submit(keeper, (struct keeper_job){{run_answer},
					   .report = xmemdup(report, sizeof(*report)),
					   .fd = dup(fd),
					   .with_profile = with_profile});
}
