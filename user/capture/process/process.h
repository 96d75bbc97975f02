// Keeps the table of followed processes: what code each has mapped, which runtime it has, and what
// BPF knows about it. The other parts of the capture look processes up here, on the capture thread.
#pragma once

#include "capture/capture.h"
#include "capture/process/binary.h"
#include "capture/process/quotas.h"
#include "capture/process/recheck.h"

struct mapping {
	struct code_region region; // its path is owned
	uint32_t id;
	struct binary *binary; // NULL until opened, and if that fails
	uint64_t address;      // of the region's start, in the binary's terms
	bool opened;	       // opening was tried, and may have failed
	bool wanted;	       // it is to be published as soon as its table is loaded
	bool published;	       // BPF has it, with its table
};

struct process {
	struct process_facts facts;
	pid_t parent;	// or 0 if we did not see the fork
	uint64_t image; // 0 until BPF has told us

	struct root *root;	      // or NULL
	VEC(struct mapping) mappings; // by address
	uint64_t scanned_ns;	      // when /proc/PID/maps was last read
	uint64_t ended_ns;	      // or 0
	bool forked;		      // and has not called exec

	struct runtime *runtime;     // once it has mapped a runtime's library; else NULL
	uint64_t runtime_changed_ns; // when the runtime's configuration last changed
	struct runtime *fallback;    // once generated code has needed a name from there

	struct recheck context_search; // of the runtime, for its threads' contexts

	struct process_tables *tables; // as last published, or NULL
	bool outdated;		       // `tables` are out of date
	bool changed;		       // the events have not seen its latest mappings or runtime
	bool awaits_tables;	       // of mappings that are wanted
	bool update_scheduled;	       // it is among the table's `pending`
	bool timed;		       // BPF was told to keep its threads' timelines
	bool needs_walks;	       // it has had a wait that is not idle in this window
	bool hides_waits;	       // it has a wait that BPF cannot tell from an idle one
};

// Zero-initialise it, and set the members above the first blank line.
struct processes {
	const struct capture_options *options;
	struct profile *notes; // takes warnings and properties
	int map_fd;	       // BPF's `processes`
	int contexts_fd;       // and its `contexts`
	__u64 *has_contexts;   // see struct control
	struct binaries binaries;

	struct map by_pid;
	struct u32_vec pending; // the pids for processes_update to look at
	uint64_t serial;
	struct error *failure; // of a runtime, which ends the recording
	struct quotas quotas;
};

static inline struct process *processes_find(const struct processes *all, pid_t pid)
{
	return map_get(&all->by_pid, pid);
}

// Returns the process of a message from BPF, which is read from /proc if it is new.
struct process *processes_get(struct processes *all, pid_t pid, uint64_t image);
// Takes note of a child of ours, so that its exec and all that follows are seen.
void processes_await_exec(struct processes *all, pid_t pid);
void processes_apply(struct processes *all, const struct change *change);
// Looks at runtimes that are starting, and gives BPF the tables that have changed. Calls
// `on_change` for each process that has mapped code or whose runtime has come up.
void processes_update(struct processes *all, void (*on_change)(void *, struct process *),
		      void *context);
// Frees what ended processes held, once their last samples must have arrived.
void processes_sweep(struct processes *all, uint64_t now_ns);
// Asks each runtime for the names of its code: see `request_names` in runtime/runtime.h.
void processes_request_names(struct processes *all, enum recording_stage stage);
// Empties the notes for a new window, and gives them the properties of the processes that live.
void processes_restart_notes(struct processes *all);
// Returns how many processes have not ended.
size_t processes_count(const struct processes *all);
void processes_clear(struct processes *all);

// Makes the next processes_update look at the process.
void process_schedule_update(struct processes *all, struct process *process);
void process_mark_ended(struct process *process);
// Looks for a runtime among new mappings, and asks one that is starting whether it is ready.
void process_poll_runtime(struct processes *all, struct process *process);
// Has the runtime look for its threads' contexts, unless it has done so shortly before `time_ns` or
// after it, and tells BPF what has changed.
void process_find_contexts(struct processes *all, struct process *process, uint64_t time_ns);
// Creates the fallback runtime if the process has none yet.
struct runtime *process_fallback(struct processes *all, struct process *process);
// Returns the labels of the process's samples, as a label set of `profile`. Setting `facts.labels`
// to 0 has them made again.
uint32_t process_labels(struct processes *all, struct process *process, struct profile *profile);
