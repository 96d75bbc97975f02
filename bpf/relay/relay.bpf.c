// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Gives a program its cookie on a kernel without attach cookies. The relay is an object of its own,
// which the loader loads once for each cookie and attaches in place of the real program. It leaves
// the cookie on its CPU and jumps to that program. No other program of these types can come between
// the two: the kernels that lack cookies run only one at a time on a CPU.

#include "bpf/abi/features.h"

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "Dual MIT/GPL";

const volatile __u64 cookie;
const volatile __u32 kind; // enum relay_kind

// The loader replaces this with the map of the real programs.
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, RELAY_KIND_COUNT);
	__type(key, __u32);
	__type(value, __u64);
} relayed_cookies SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} destination SEC(".maps");

// The loader changes the type of this program to that of the real program.
SEC("kprobe")
int pass_cookie(void *ctx)
{
	__u64 *place = bpf_map_lookup_elem(&relayed_cookies, &(__u32){kind});
	if (place) {
		*place = cookie;
		bpf_tail_call(ctx, &destination, 0);
	}
	return 0;
}
