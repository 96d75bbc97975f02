// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Counts the hits of a tracepoint, a kprobe, a uprobe or a USDT probe.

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
