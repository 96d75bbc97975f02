// Defines the recorder that samples from outside the target, with the BPF programs of capture/.
#include "base/alloc.h"
#include "record/recorder.h"

struct bpf_state {
	struct recorder recorder;
	struct capture *capture;
};

static struct capture *capture_of(const struct recorder *recorder)
{
	return ((const struct bpf_state *)recorder)->capture;
}

static struct error *create(const struct capture_options *options, struct recorder **ret)
{
	struct capture *capture = NULL;
	struct error *err = capture_create(options, &capture);
	if (err)
		return err;
	struct bpf_state *state = xcalloc(1, sizeof(*state));
	*state = (struct bpf_state){{&bpf_recorder}, capture};
	*ret = &state->recorder;
	return NULL;
}

static void destroy(struct recorder *recorder)
{
	capture_destroy(capture_of(recorder));
	free(recorder);
}

static struct error *start(struct recorder *recorder)
{
	return capture_start(capture_of(recorder));
}

static struct error *read_samples(struct recorder *recorder, uint64_t deadline_ns, int wake_fd)
{
	return capture_run(capture_of(recorder), deadline_ns, wake_fd);
}

static struct recorder_status status(const struct recorder *recorder)
{
	struct capture_status now = capture_status(capture_of(recorder));
	return (struct recorder_status){now.samples, now.ended};
}

static struct profile *close_window(struct recorder *recorder)
{
	return capture_cut(capture_of(recorder));
}

static struct error *stop(struct recorder *recorder, struct profile **ret)
{
	*ret = capture_finish(capture_of(recorder));
	return NULL;
}

const struct recorder_kind bpf_recorder = {
	.provides = NEEDS_BPF,
	.create = create,
	.destroy = destroy,
	.start = start,
	.poll = read_samples,
	.status = status,
	.close_window = close_window,
	.stop = stop,
};
