// Runs a BPF program on one perf event of every CPU, and notices when the kernel throttles it. The
// clock and the counters use it, on the capture thread.
#pragma once

#include "base/error.h"

#include <bpf/libbpf.h>
#include <linux/perf_event.h>

struct sampler;

// The program must outlive it. The error has the cause's errno.
MUST_CHECK struct error *sampler_create(const struct perf_event_attr *attr,
					const struct bpf_program *program, uint64_t cookie,
					struct sampler **ret);
void sampler_destroy(struct sampler *sampler);
DEFINE_CLEANUP(sampler_destroy, struct sampler *)

// Opens the event anew on a CPU that has come online.
MUST_CHECK struct error *sampler_renew(struct sampler *sampler, int cpu);

// From now on, the samples are 1 << `slowdown` times as far apart as `attr` asked for.
MUST_CHECK struct error *sampler_slow_down(struct sampler *sampler, unsigned slowdown);

// Returns how often, since the last call, the kernel has stopped the event until its next timer
// tick because the samples came too fast.
uint64_t sampler_take_throttles(struct sampler *sampler);
