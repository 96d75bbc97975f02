// Keeps the executables and libraries that the targets have mapped. Each file is opened once,
// however many processes share it. The process table calls this, on the capture thread.
// binary_load.h fills in the parts that are slow to read.
#pragma once

#include "base/map.h"
#include "capture/kernel/sideband.h"
#include "capture/process/loader.h"
#include "unwind/table.h"

// A process's root folder. Processes with the same root share this.
struct root {
	int fd;
	uint64_t key;
	size_t references;
};

struct binary {
	struct elf_file *elf;
	uint64_t key; // differs for files with different contents
	struct unwind_table table;
	struct error *table_failure; // until it has become a warning
	enum load_state table_state, symbols_state, download_state;
	struct root *root;
	size_t references;
	uint64_t unused_since_ns;
};

struct binaries {
	struct loader *loader;
	int nodes_fd;		 // BPF's `table_nodes`
	struct node_store nodes; // only the worker for tables adds to it
	bool lines;		 // symbols include DWARF
	struct map roots, files; // by key
	size_t unused;
};

void binaries_init(struct binaries *binaries, struct loader *loader, int nodes_fd, bool lines);

// Each of these returns a new reference, or NULL if the folder or file cannot be opened.
struct root *binaries_open_root(struct binaries *binaries, pid_t pid);
// Finds the very file that was mapped, even if it has been deleted or replaced since, or the
// process has gone (but not both). `root` may be NULL.
struct binary *binaries_open(struct binaries *binaries, pid_t pid, struct root *root,
			     const struct code_region *region);

// All four functions accept NULL.
struct root *root_share(struct root *root);
struct binary *binary_share(struct binaries *binaries, struct binary *binary);
void root_release(struct binaries *binaries, struct root *root);
void binary_release(struct binaries *binaries, struct binary *binary);

// A few unused files stay for a while, since short-lived processes tend to come again.
// This closes those whose time is up.
void binaries_sweep(struct binaries *binaries, uint64_t now_ns);
// Call it after every reference has been released.
void binaries_clear(struct binaries *binaries);
