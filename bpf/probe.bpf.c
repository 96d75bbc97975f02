// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Samples the hits of a tracepoint, a kprobe, a uprobe or a USDT probe. The programs run in the
// thread that has hit the probe.

#include "bpf/probe.h"

SEC("kprobe")
int on_probe(void *ctx)
{
	probe_sample(ctx, probe_cookie_of(ctx), 1, 0);
	return 0;
}

SEC("tracepoint")
int on_tracepoint(void *ctx)
{
	probe_sample(ctx, probe_cookie_of(ctx), 1, 0);
	return 1; // 0 would hide the hit from every perf on this machine
}
