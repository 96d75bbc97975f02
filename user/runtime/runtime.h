// Declares all that the capture knows about language runtimes: how to recognise one in a process,
// have BPF walk its frames, and name its frames, threads and waits. Each runtime is a `struct
// runtime_type` in a folder of its own, and a row in runtime.c. Only the capture thread calls these
// functions.
#pragma once

#include "base/error.h"
#include "bpf/abi/pause.h"
#include "bpf/abi/stack.h"
#include "profile/model/profile.h"
#include "profile/model/state.h"
#include "runtime/virtual_threads.h"

#include <sys/types.h>

enum java_mode {
	JAVA_AUTO,   // walk HotSpot's frames; where that fails, frame pointers and a perf map
	JAVA_VM,     // the same, but a JVM that cannot be walked is an error
	JAVA_PERFMAP // attach, and have the JVM write its perf map
};

// The options that belong to one runtime. Zero is the default for each.
struct runtime_options {
	enum java_mode java;
	struct string_vec context_keys; // of the logging context; at most MAX_CONTEXT_KEYS
};

// The process that a runtime lives in.
struct runtime_process {
	pid_t pid;
	int root_fd; // its root folder, or -1; it is borrowed for the call
	bool lines;  // frames get their source lines
	struct runtime_options options;
};

// One runtime in one process. It is the first member of the type's own struct, and the type keeps
// the members below up to date.
struct runtime {
	const struct runtime_type *type;
	size_t references;
	struct runtime_config config;  // for BPF
	uint64_t code_start, code_end; // the generated code that `config` walks, or zeros
	bool starting;		       // `config` may still change
	// The runtime is loaded but not in use, so `configure` is called whenever new code runs.
	bool dormant;
	// The description of the threads' contexts, for BPF. It is NULL as long as nothing in the
	// process gives its threads a context.
	const union runtime_context_config *context_config;
	bool has_contexts; // it can be set before `context_config` is, if the search was disturbed
};

// Where a thread waits, and why.
struct wait_site {
	uint32_t stack;		     // 0 if there is none
	uint32_t lock;		     // the frame of the lock's class, or 0
	uint32_t peer;		     // the string id of its socket's other end or its file, or 0
	uint32_t holder, holder_tid; // of the lock: the string id of its name, and its tid; or 0
	uint8_t state;		     // enum thread_state, while it is blocked there
	bool idle;
	// The id of the virtual thread that is there, and its name as a string's id; else 0.
	uint64_t virtual_thread;
	uint32_t virtual_name;
};

// A thread, as a sample identifies it.
struct runtime_thread_id {
	pid_t inner_tid;		    // in the process's own pid namespace
	const union runtime_thread *thread; // or NULL if no walk has found it
	const char *comm;		    // its name as the kernel has it
};

#define STAMP_PLACES 4

// What a runtime remembers between two reads of a thread's name: the name is the same while these
// places in the process hold bytes with this hash. It starts as zeros.
struct thread_name_stamp {
	uint64_t addresses[STAMP_PLACES], hash;
	uint8_t sizes[STAMP_PLACES];
	uint64_t expires_ns; // on the monotonic clock
};

enum recording_stage {
	STAGE_START,
	STAGE_RUNNING,
	STAGE_END
};

// A longer route or value is cut, and ends in "...".
#define CONTEXT_TEXT_LENGTH 128

// What a thread is working on. Whatever it does not have is "".
struct thread_context {
	char trace_id[33], span_id[17];
	char route[4 * CONTEXT_TEXT_LENGTH + 4];
	char values[MAX_CONTEXT_KEYS][4 * CONTEXT_TEXT_LENGTH + 4]; // of `context_keys`
};

#define PAUSE_NAME_SIZE 64

// A time in which the runtime stopped all threads. profile/model/pause.h describes the members.
struct runtime_pause {
	uint64_t start_ns; // monotonic
	uint64_t reach_ns, duration_ns;
	// How many pauses began since the last one ended. It is 1 unless they came too close
	// together to be told apart.
	uint64_t count;
	char cause[PAUSE_NAME_SIZE], gc_cause[PAUSE_NAME_SIZE];
};

struct probed_file;

// Only `create`, `destroy` and `name_frame` are required. Every `names` argument is the same
// profile, until `forget_names` is called.
struct runtime_type {
	// Whether a process that maps a file of this name has the runtime. The type without this
	// function is the fallback, which names whatever generated code no other runtime claims.
	bool (*recognise)(const char *file_name);
	bool has_levels; // the agent reads its processes' memory, even if they are not named
	// What a process runs, such as its main class, or NULL. The caller frees it.
	char *(*main_name)(pid_t pid);
	// Returns the value of a named setting, such as -DNAME, that the process was started with,
	// or NULL. The caller frees it.
	char *(*property)(pid_t pid, const char *name);
	// The runtime may be at any stage of its start.
	struct runtime *(*create)(const struct runtime_process *process);
	// The runtime of a forked child. Without this, a child has none until it calls exec.
	struct runtime *(*fork)(const struct runtime *parent, pid_t child);
	void (*destroy)(struct runtime *runtime);

	// Updates the members of `struct runtime`. It is called every few milliseconds while
	// `starting` is set. A runtime that cannot be read leaves a warning in `notes`, or returns
	// an error if the options say that the recording is then of no use.
	struct error *(*configure)(struct runtime *runtime, struct profile *notes);
	// Sets the properties that describe the runtime, such as its version.
	void (*describe)(struct runtime *runtime, struct profile *facts);

	// Appends the frames, root first, that a raw frame stands for. It returns false if the
	// frame has no name yet, but may get one later.
	bool (*name_frame)(struct runtime *runtime, const struct raw_frame *raw,
			   struct profile *names, struct u32_vec *frames);
	// Returns a number that changes when an address that had a name gets another, as of the
	// monotonic time `time_ns`. With UINT64_MAX it always reads the names again first.
	uint64_t (*code_generation)(struct runtime *runtime, uint64_t time_ns);
	// Asks the process to write names for the fallback, if the options say so: once, and again
	// at the end. It returns true when an answer has come. At the start and at the end it waits
	// for that, and in between it never does.
	bool (*request_names)(struct runtime *runtime, enum recording_stage stage,
			      struct profile *notes);
	// Only the fallback has this. It warns about the cause when generated code stays without
	// names. `advice` is what the process's other runtime gave as its `missing_names_advice`,
	// or NULL.
	void (*explain_missing_names)(struct runtime *runtime, const char *advice,
				      struct profile *notes);
	// The warning for generated code without a perf map. The caller frees it.
	char *(*missing_names_advice)(struct runtime *runtime);
	// The FRAME_CLASS frame for the class that BPF reported with a sample.
	uint32_t (*name_class)(struct runtime *runtime, uint64_t klass, struct profile *names);
	void (*forget_names)(struct runtime *runtime);

	// Whether a walk found the runtime's own record of the thread.
	bool (*knows_thread)(const union runtime_thread *thread);
	// The whole name of a thread, which the caller frees. It returns NULL if the name cannot be
	// read, or if `stamp` shows that it has not changed.
	char *(*name_thread)(struct runtime *runtime, struct runtime_thread_id id,
			     struct thread_name_stamp *stamp);
	// Refines a wait by what BPF read when the wait ended.
	void (*classify_wait)(struct runtime *runtime, uint64_t runtime_wait, uint64_t klass,
			      struct profile *names, struct wait_site *site);
	// Refines a wait that is still open, by reading the thread now.
	void (*classify_open_wait)(struct runtime *runtime, const union runtime_thread *thread,
				   struct profile *names, struct wait_site *site);
	// Looks for newly loaded libraries that give threads a context, and returns whether
	// `context_config` has changed. It is cheap if the process has loaded nothing.
	bool (*find_contexts)(struct runtime *runtime, struct profile *notes);
	// Reads the context of a thread that is not running, as BPF does for a sample. It needs a
	// `context_config`, and `cache_reads` must be off.
	void (*read_context)(struct runtime *runtime, const union runtime_thread *thread,
			     union runtime_context *ret);
	// Returns false if the context could not be read. `raw` may end after the part in use.
	bool (*decode_context)(struct runtime *runtime, const union runtime_context *raw,
			       struct thread_context *ret);
	// Says what BPF has to read in order to see the runtime's pauses, or why it cannot. It is
	// called once, after the start. The library's `elf` may be NULL.
	struct error *(*find_pause_places)(struct runtime *runtime,
					   const struct probed_file *library,
					   struct pause_config *ret);
	// Takes the first reading of those places, and returns whether it could.
	bool (*start_pauses)(struct runtime *runtime);
	// Takes each of BPF's readings in turn, and returns true if a pause has ended.
	bool (*decode_pause)(struct runtime *runtime, const struct pause_reading *reading,
			     uint64_t time_ns, struct runtime_pause *ret);
	// Returns true if a pause is in progress, and describes it as if it ended at `time_ns`.
	bool (*find_open_pause)(struct runtime *runtime, uint64_t time_ns,
				struct runtime_pause *ret);
	// While this is on, the runtime may assume that the process's memory does not change, which
	// makes many small reads about one sleeping thread cheap.
	void (*cache_reads)(struct runtime *runtime, bool on);

	const struct virtual_thread_operations *virtual_threads;
};

// Returns the runtime of a process that maps a file of this name, or NULL.
const struct runtime_type *runtime_recognise(const char *file_name);
// A process is read as one runtime. This says whether `type` is to replace `other`, which may be
// NULL, in a process that has both.
bool runtime_outranks(const struct runtime_type *type, const struct runtime *other);
const struct runtime_type *runtime_fallback(void);
// Returns what the process runs, according to the first runtime that knows, or NULL. The caller
// frees it. Any thread may call this.
char *runtime_main_name(pid_t pid);
char *runtime_property(pid_t pid, const char *name);

// A new runtime has one reference.
struct runtime *runtime_create(const struct runtime_type *type,
			       const struct runtime_process *process);
// Returns NULL if `parent` is NULL, or does not live on in a forked child.
struct runtime *runtime_fork(const struct runtime *parent, pid_t child);
struct runtime *runtime_share(struct runtime *runtime);
void runtime_release(struct runtime *runtime); // takes NULL

// Whether there is a runtime, and it has this operation.
#define RUNTIME_HAS(runtime, operation) ((runtime) && (runtime)->type->operation)

// These functions accept NULL.

static inline bool runtime_is_starting(const struct runtime *runtime)
{
	return runtime && runtime->starting;
}

static inline bool runtime_is_dormant(const struct runtime *runtime)
{
	return runtime && runtime->dormant;
}

static inline bool runtime_is_walked(const struct runtime *runtime)
{
	return runtime && runtime->code_end;
}

static inline bool runtime_walks_range(const struct runtime *runtime, uint64_t start, uint64_t end)
{
	return runtime && start >= runtime->code_start && end <= runtime->code_end;
}

static inline bool runtime_knows_thread(const struct runtime *runtime,
					const union runtime_thread *thread)
{
	return thread && RUNTIME_HAS(runtime, knows_thread) && runtime->type->knows_thread(thread);
}

// Returns the FRAME_CLASS frame for a class, or for an unknown class.
uint32_t runtime_name_class(struct runtime *runtime, uint64_t klass, struct profile *names);
