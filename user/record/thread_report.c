#include "record/thread_report.h"

#include "proc/process.h"
#include "record/target.h"

// What someone who looks for the cause of a hang should read first.
enum rank {
	RANK_DEADLOCKED,
	RANK_OWNER,
	RANK_LOCKED_OUT,
	RANK_RUNNING,
	RANK_WAITING,
	RANK_CARRIER,
	RANK_IDLE,
	RANK_NO_FRAMES,
};

static enum rank rank_of(const struct snapshot_thread *thread)
{
	const struct dumped_thread *dumped = thread->dumped;
	if (dumped->deadlock)
		return RANK_DEADLOCKED;
	if (dumped->waiters)
		return RANK_OWNER;
	if (dumped->owner || dumped->absent_owner || dumped->wait == DUMPED_MONITOR)
		return RANK_LOCKED_OUT;
	if (dumped->mounted)
		return RANK_CARRIER;
	if (!thread->stack && dumped->walked && !dumped->is_virtual)
		return RANK_NO_FRAMES;
	return thread->state == STATE_RUNNING ? RANK_RUNNING
	       : thread->idle		      ? RANK_IDLE
					      : RANK_WAITING;
}

static int compare_groups(const struct snapshot_thread *a, const struct snapshot_thread *b)
{
	int order = COMPARE(rank_of(a), rank_of(b))
			    ?: COMPARE(a->dumped->deadlock, b->dumped->deadlock);
	order = order ?: COMPARE(b->pinned, a->pinned);
	order = order ?: COMPARE(a->dumped->is_virtual, b->dumped->is_virtual);
	order = order ?: COMPARE(a->stack, b->stack);
	// Only the first few virtual threads of a group are listed, so they must all have the same
	// state.
	return order || !a->dumped->is_virtual ? order : COMPARE(a->state, b->state);
}

static int compare_threads(const void *left, const void *right)
{
	const struct snapshot_thread *a = left, *b = right;
	return compare_groups(a, b) ?: COMPARE(a->dumped, b->dumped);
}

static void group_threads(struct thread_report *report)
{
	VEC_SORT(&report->snapshot.threads, compare_threads);
	VEC_FOREACH(thread, &report->snapshot.threads) {
		if (!report->groups.count || compare_groups(thread - 1, thread))
			VEC_PUSH(&report->groups, {thread});
		report->groups.items[report->groups.count - 1].count++;
		struct thread_counts *counts =
			thread->dumped->is_virtual ? &report->virtual : &report->platform;
		counts->all++;
		counts->pinned += thread->pinned;
		if (thread->dumped->mounted)
			counts->carriers++;
		else if (thread->idle)
			counts->idle++;
		else
			counts->by_state[thread->state]++;
	}
}

struct error *thread_report_take(pid_t pid, uint32_t max_depth, struct thread_report *report)
{
	struct process_status process;
	struct error *err = process_read(pid, &process)
				    ?: snapshot_take(process.leader, max_depth, &report->snapshot);
	if (err)
		return err;
	report->title = target_describe_process(process.leader);
	report->stopped = process.state == 'T' || process.state == 't';
	group_threads(report);
	return NULL;
}

void thread_report_clear(struct thread_report *report)
{
	free(report->title);
	snapshot_clear(&report->snapshot);
	VEC_FREE(&report->groups);
}
