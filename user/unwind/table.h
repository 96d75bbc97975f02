// Turns a file's .eh_frame, and the frame sizes of its Go code, into the tree of packed rules that
// the unwinder searches (bpf/abi/tables.h). The capture loads tables on its worker for files, and
// unloads them on its own thread.
#pragma once

#include "bpf/abi/tables.h"
#include "symbolizer/elf/eh_frame.h"

// Where the nodes of all tables are kept. One thread at a time may load tables into it.
struct node_store {
	int (*put)(void *context, uint32_t id, const struct table_node *node); // 0 or an errno
	void (*remove)(void *context, uint32_t id);
	void *context;
	uint32_t last_id;
};

struct unwind_table {
	uint32_t root;	   // for mapping_entry.table
	uint32_t first_id; // its nodes are those from here to the root
	uint64_t base;	   // what to subtract from an address of the file
};

// On an error the table is still valid: it says that there is no unwind data.
MUST_CHECK struct error *unwind_table_load(struct node_store *store, struct elf_file *file,
					   struct unwind_table *table);
void unwind_table_unload(struct node_store *store, struct unwind_table *table);

// Returns RULE_NONE for a row that does not fit.
uint32_t unwind_rule_pack(const struct eh_row *row);
