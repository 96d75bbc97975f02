// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Takes a sample whenever a perf event fires: the CPU clock, a software event or a hardware
// counter. The program runs in the context of the sampled thread, usually in an interrupt.

#include "bpf/context.h"
#include "bpf/pause.h"
#include "bpf/scheduler.h"

// The cookie is the event's index.
SEC("perf_event")
int on_perf_event(struct bpf_perf_event_data *ctx)
{
	struct thread *thread = thread_of(current_task());
	// This can interrupt the program that has just begun to follow the thread.
	if (!thread || !thread->pid)
		return 0;
	__u64 now_ns = bpf_ktime_get_ns();
	if (!is_recording(now_ns))
		return 0;
	pause_observe(thread);
	__u32 event = cookie_of(ctx, RELAY_PERF_EVENT);
	struct scratch *scratch = sample_begin(thread, event, ctx->sample_period, now_ns);
	if (!scratch)
		return 0;
	if (event == settings.running_event && thread_is_timed(thread))
		scheduler_sample_running(thread, &scratch->sample);
	bool in_user_code = (__s64)ctx->regs.pc >= 0;
	bool has_stacks = (in_user_code || sample_kernel_stack(ctx, scratch)) &&
			  sample_user_stack(scratch->slot, false);
	if (settings.finds_pauses)
		pause_mark_sample(&scratch->sample);
	sample_finish_in_context(scratch, has_stacks);
	return 0;
}
