// A file's .eh_frame as the tree of packed rules that the unwinder searches (bpf/abi/tables.h).
#pragma once

#include "bpf/abi/tables.h"
#include "symbolizer/elf/eh_frame.h"

// The BPF map that holds the nodes of all tables.
struct node_store {
	int map_fd;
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

// RULE_NONE for a row that does not fit.
uint32_t unwind_rule_pack(const struct eh_row *row);
