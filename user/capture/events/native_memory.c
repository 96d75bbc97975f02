// Records the event nativemem. It sets breakpoints in every file that exports an allocator's
// functions, so a replacement such as jemalloc counts as the C library does.
// bpf/native_memory.bpf.c says what the breakpoints do.

#include "capture/events/uprobes.h"
#include "symbolizer/elf/returns.h"

struct function {
	const char *name;
	enum probe_kind kind;
	uint8_t size_argument;
};

static const char *const releasers[] = {"free",	   "cfree",   "free_sized", "free_aligned_sized",
					"dallocx", "sdallocx"};

static const struct function allocators[] = {
	{"realloc", PROBE_REALLOC, 1},
	{"mremap", PROBE_MREMAP, 2},
	{"malloc", PROBE_MALLOC, 0},
	{"calloc", PROBE_CALLOC, 1},
	{"posix_memalign", PROBE_POSIX_MEMALIGN, 2},
	{"aligned_alloc", PROBE_MALLOC, 1},
	{"memalign", PROBE_MALLOC, 1},
	{"valloc", PROBE_MALLOC, 0},
	{"pvalloc", PROBE_MALLOC, 0},
	{"mmap", PROBE_MMAP, 1},
	{"mmap64", PROBE_MMAP, 1},
};

static void add_releaser(struct elf_file *elf, const char *name, enum probe_kind kind,
			 struct probe_site_vec *sites)
{
	uint64_t address;
	if (elf_find_export(elf, name, &address))
		VEC_PUSH(sites, {address, .cookie.kind = kind});
}

// The breakpoints are set one by one while the target runs, in the order of the sites. The entries
// of allocators come last, so BPF sees the return and the free of each allocation that it sees.
static struct error *find(UNUSED const struct trigger *trigger, const struct probed_file *file,
			  struct probe_site_vec *sites, UNUSED bool *incomplete)
{
	for (size_t i = 0; i < ARRAY_SIZE(releasers); i++)
		add_releaser(file->elf, releasers[i], PROBE_FREE, sites);
	add_releaser(file->elf, "munmap", PROBE_MUNMAP, sites);

	CLEANUP(vec_free) struct eh_function_vec functions = {0};
	for (size_t i = 0; i < ARRAY_SIZE(allocators); i++) {
		const struct function *allocator = &allocators[i];
		uint64_t entry;
		if (!elf_find_export(file->elf, allocator->name, &entry))
			continue;
		if (!functions.count)
			eh_frame_list_functions(file->elf, &functions);
		CLEANUP(function_exits_clear) struct function_exits exits = {0};
		struct error *err = returns_find(file->elf, &functions, entry, &exits);
		if (err) {
			profile_warn_of(file->notes,
					error_wrap(err, "calls of %s in %s are left out",
						   allocator->name, file->path));
			continue;
		}
		VEC_FOREACH(address, &exits.returns)
			VEC_PUSH(sites, {*address, .cookie.kind = PROBE_RETURN});
		if (allocator->kind == PROBE_CALLOC)
			VEC_FOREACH(address, &exits.tail_calls)
				VEC_PUSH(sites, {*address, .cookie.kind = PROBE_CLEARING});
		VEC_PUSH(sites, {entry, .cookie = {.kind = allocator->kind,
						   .size_argument = allocator->size_argument}});
	}
	return NULL;
}

static struct error *choose(struct trigger *trigger, UNUSED const struct trigger_vec *all,
			    struct programs *programs)
{
	return probe_choose(trigger, "uprobe", programs->progs.on_native_memory);
}

static struct error *visit(struct trigger *trigger, struct programs *programs,
			   struct processes *all, struct process *process)
{
	struct uprobe_plan plan = {programs, programs->progs.on_native_memory, NULL, find};
	return uprobes_visit(trigger, &plan, all, process);
}

static struct error *check(const struct trigger *trigger)
{
	if (uprobes_placed(trigger))
		return NULL;
	return error_hint(
		error_create("cannot record '%s': no file of the target exports malloc or "
			     "mmap, as in a static program",
			     trigger->event.name),
		"`-e page-faults` shows who first touches new memory");
}

const struct event_source native_memory_source = {
	.choose = choose,
	.visit = visit,
	.check = check,
	.release = uprobes_release,
};
