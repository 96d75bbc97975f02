#include "capture/process/binary_load.h"

#include "base/alloc.h"

// The worker reads its own copy of the file's handle, so the two threads share nothing.
struct binary_load {
	struct load load;
	struct binaries *binaries;
	struct binary *binary; // a reference
	struct elf_file *elf;  // NULL if the file could not be opened again
	bool has_run;
	struct unwind_table table;
	struct error *failure;
};

static void read_table(struct load *load)
{
	struct binary_load *own = (struct binary_load *)load;
	if (own->elf)
		own->failure = unwind_table_load(&own->binaries->nodes, own->elf, &own->table);
}

static void finish_table(struct load *load)
{
	struct binary_load *own = (struct binary_load *)load;
	own->binary->table = own->table;
	own->binary->table_failure = own->failure;
	elf_destroy(own->elf);
	binary_release(own->binaries, own->binary);
}

static void read_symbols(struct load *load)
{
	struct binary_load *own = (struct binary_load *)load;
	if (own->elf)
		elf_load_symbols(own->elf, own->binaries->lines);
	own->has_run = own->elf;
}

static void download_symbols(struct load *load)
{
	struct binary_load *own = (struct binary_load *)load;
	if (own->elf)
		elf_set_downloads(own->elf, true, load->cancelled);
	read_symbols(load);
	if (own->elf)
		elf_set_downloads(own->elf, false, NULL);
}

static void finish_symbols(struct load *load)
{
	struct binary_load *own = (struct binary_load *)load;
	if (own->has_run) {
		elf_destroy(own->binary->elf);
		own->binary->elf = TAKE(own->elf);
	}
	elf_destroy(own->elf);
	error_destroy(own->failure);
	binary_release(own->binaries, own->binary);
}

static bool request(struct binaries *binaries, struct binary *binary, enum load_queue queue,
		    struct load load, bool wait)
{
	struct loader *loader = binaries->loader;
	if (*load.state == LOAD_NOT_STARTED && wait && !loader_has_room(loader, queue))
		loader_wait(loader, queue, NULL);
	if (*load.state == LOAD_NOT_STARTED && loader_has_room(loader, queue)) {
		struct binary_load *own = xmalloc(sizeof(*own));
		*own = (struct binary_load){load, binaries, binary_share(binaries, binary),
					    .table.root = TABLE_MISSING};
		own->failure = elf_reopen(binary->elf, &own->elf);
		loader_submit(loader, queue, &own->load);
	}
	return wait ? loader_wait(loader, queue, load.state) : *load.state == LOAD_DONE;
}

bool binary_load_table(struct binaries *binaries, struct binary *binary, bool wait)
{
	struct load table = {.run = read_table, finish_table, &binary->table_state};
	return request(binaries, binary, LOAD_TABLES, table, wait);
}

bool binary_load_symbols(struct binaries *binaries, struct binary *binary)
{
	struct load local = {.run = read_symbols, finish_symbols, &binary->symbols_state};
	struct load remote = {.run = download_symbols, finish_symbols, &binary->download_state};
	return request(binaries, binary, LOAD_SYMBOLS, local, true) &&
	       (binary_has_final_symbols(binary) ||
		request(binaries, binary, LOAD_DOWNLOADS, remote, true));
}
