#include "capture/kernel/symbols.h"

#include "base/text.h"
#include "capture/kernel/programs.h"

#include <bpf/bpf.h>

// Past this, the addresses are forgotten and asked for again.
#define MAX_ADDRESSES 32768

void kernel_symbols_choose(struct programs *programs)
{
	bpf_program__set_autoload(programs->progs.name_kernel_address,
				  !programs_lack(programs, FEATURE_SNPRINTF));
}

bool kernel_symbols_are_available(const struct kernel_symbols *symbols)
{
	return bpf_program__autoload(symbols->programs->progs.name_kernel_address);
}

// The kernel answers with the address itself if it has no name, and adds a module after a space.
static uint32_t ask(struct kernel_symbols *symbols, uint64_t address)
{
	const struct programs *programs = symbols->programs;
	const char *answer = programs->bss->kernel_name;
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &address, .ctx_size_in = sizeof(address));
	bool has_name = !bpf_prog_test_run_opts(
				bpf_program__fd(programs->progs.name_kernel_address), &run) &&
			!text_starts_with(answer, "0x");
	return intern_add(&symbols->names, answer, has_name ? strcspn(answer, " ") : 0);
}

const char *kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address)
{
	if (symbols->ids_by_address.count == MAX_ADDRESSES)
		map_reset(&symbols->ids_by_address);
	union map_value *known = map_insert(&symbols->ids_by_address, address);
	if (!known->number)
		known->number = ask(symbols, address) + 1;
	const char *name = intern_data(&symbols->names, known->number - 1);
	return *name ? name : NULL;
}

void kernel_symbols_clear(struct kernel_symbols *symbols)
{
	map_clear(&symbols->ids_by_address);
	intern_clear(&symbols->names);
}
