// The followed processes: what code each has mapped, and what BPF knows about it.
#pragma once

#include "capture/capture.h"
#include "capture/process/binary.h"
#include "runtime/hotspot/java.h"
#include "runtime/perfmap/jit.h"

struct mapping {
	struct code_region region; // its path is owned
	uint32_t id;
	struct binary *binary; // NULL until opened, and if that fails
	uint64_t address;      // of the region's start, in the binary's terms
	bool opened;	       // or tried to
	bool published;	       // BPF has it, with its table
};

struct process {
	pid_t pid;
	pid_t parent;	// or 0 if we did not see the fork
	uint64_t image; // 0 until BPF has told us
	char name[16];
	struct root *root;	      // or NULL
	VEC(struct mapping) mappings; // by address
	uint64_t scanned_ns;	      // when /proc/PID/maps was last read
	uint64_t ended_ns;	      // or 0
	bool forked;		      // and has not called exec
	uint32_t labels;	      // 0 until a sample needs them

	struct java *java; // if it has mapped a libjvm
	struct hotspot_config hotspot;
	bool java_starting;	// `hotspot` may still change
	uint64_t java_known_ns; // when it last did
	bool asked_for_map;
	struct jit *jit; // once generated code has needed a name

	struct process_tables *tables; // as last published, or NULL
	bool outdated;		       // those are
	bool changed;		       // the events have not seen its latest mappings or JVM
	bool timed;		       // BPF was told to keep its threads' timelines
};

// Zero-initialise, and set the first group.
struct processes {
	const struct capture_options *options;
	struct profile *notes; // takes warnings and properties
	int map_fd;	       // BPF's `processes`
	struct binaries binaries;

	struct map by_pid;
	struct u32_vec pending; // the pids for processes_update to look at
	uint64_t serial;
	struct error *failure; // a JVM that --java vm cannot read
};

static inline struct process *processes_find(const struct processes *all, pid_t pid)
{
	return map_get(&all->by_pid, pid);
}

// The process of a message from BPF, which is read from /proc if it is new.
struct process *processes_get(struct processes *all, pid_t pid, uint64_t image);
// Takes note of a child of ours, so that its exec and all that follows are seen.
void processes_await_exec(struct processes *all, pid_t pid);
void processes_apply(struct processes *all, const struct change *change);
// Looks at JVMs that are starting, and gives BPF the tables that have changed. Calls `on_change`
// for each process that has mapped code or whose JVM has come up.
void processes_update(struct processes *all, void (*on_change)(void *, struct process *),
		      void *context);
// Frees what ended processes held, once their last samples must be in.
void processes_sweep(struct processes *all, uint64_t now_ns);
// The process itself while it lives, else its nearest ancestor that does, as far as we know.
pid_t processes_nearest_living(const struct processes *all, const struct process *process);
// How many have not ended.
size_t processes_count(const struct processes *all);
void processes_clear(struct processes *all);

// Has processes_update look at the process.
void process_schedule_update(struct processes *all, struct process *process);
void process_mark_ended(struct process *process);
// Asks a starting JVM whether it can be walked by now.
void process_poll_java(struct processes *all, struct process *process);

static inline bool process_walks_java(const struct process *process)
{
	return process->hotspot.code_end != 0;
}
