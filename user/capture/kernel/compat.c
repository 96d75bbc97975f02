#include "capture/kernel/compat.h"

#include "base/alloc.h"
#include "skeleton/compat_programs.h"

#include <bpf/btf.h>
#include <sys/syscall.h>

// A preallocated map takes all of its memory at once, so these are smaller than the usual ones.
// The table in features.c states what they take.
#define MAX_TABLE_NODES 6144
#define MAX_PROCESSES 2048
#define MAX_THREADS 32768
#define MAX_OTHER_TASK_VALUES 4096

static bool needs_compat_build(uint32_t lacks)
{
	return lacks & ~(FEATURE_SPARSE_MAPS | FEATURE_SNPRINTF);
}

// The two builds have the same variables, and every map and program of the usual one is in the
// other too. So one skeleton serves for both.
_Static_assert(sizeof(struct programs__bss) == sizeof(struct compat_programs__bss) &&
		       sizeof(struct programs__rodata) == sizeof(struct compat_programs__rodata),
	       "code under COMPAT must add no variables");

struct programs *compat_open(uint32_t lacks, const struct bpf_object_open_opts *options)
{
	if (!needs_compat_build(lacks))
		return programs__open_opts(options);
	CLEANUP(programs__destroy) struct programs *programs = xcalloc(1, sizeof(*programs));
	if (programs__create_skeleton(programs))
		return NULL;
	struct bpf_object_skeleton *skeleton = programs->skeleton;
	skeleton->data = (void *)compat_programs__elf_bytes(&skeleton->data_sz);
	return bpf_object__open_skeleton(skeleton, options) ? NULL : TAKE(programs);
}

static struct bpf_program *program_named(const struct programs *programs, const char *name)
{
	return bpf_object__find_program_by_name(programs->obj, name);
}

static void preallocate_maps(struct programs *programs)
{
	struct bpf_map *map;
	bpf_object__for_each_map(map, programs->obj)
		if (bpf_map__type(map) == BPF_MAP_TYPE_HASH)
			bpf_map__set_map_flags(map, bpf_map__map_flags(map) & ~BPF_F_NO_PREALLOC);
	bpf_map__set_max_entries(programs->maps.table_nodes, MAX_TABLE_NODES);
	bpf_map__set_max_entries(programs->maps.processes, MAX_PROCESSES);
}

static void replace_task_storage(struct programs *programs)
{
	struct bpf_map *map;
	bpf_object__for_each_map(map, programs->obj) {
		if (bpf_map__type(map) != BPF_MAP_TYPE_TASK_STORAGE)
			continue;
		bool is_exact = map == programs->maps.threads;
		bpf_map__set_type(map, is_exact ? BPF_MAP_TYPE_HASH : BPF_MAP_TYPE_LRU_HASH);
		bpf_map__set_map_flags(map, 0);
		bpf_map__set_key_size(map, sizeof(uint64_t));
		bpf_map__set_max_entries(map, is_exact ? MAX_THREADS : MAX_OTHER_TASK_VALUES);
	}
	bpf_program__set_autoload(programs->progs.on_task_free, true);
}

static bool takes_pointer(const struct btf *types, const struct btf_type *function)
{
	const struct btf_type *prototype = btf__type_by_id(types, function->type);
	for (int i = 0; i < btf_vlen(prototype); i++)
		if (btf_is_ptr(btf__type_by_id(
			    types, btf__resolve_type(types, btf_params(prototype)[i].type))))
			return true;
	return false;
}

// The verifier follows a static function from each call, with whatever it is given there.
static void make_functions_static(struct programs *programs)
{
	struct btf *types = bpf_object__btf(programs->obj);
	for (uint32_t id = 1; id < btf__type_cnt(types); id++) {
		struct btf_type *type = (struct btf_type *)btf__type_by_id(types, id);
		if (btf_is_func(type) && takes_pointer(types, type) &&
		    !program_named(programs, btf__name_by_offset(types, type->name_off)))
			type->info = BTF_KIND_FUNC << 24 | BTF_FUNC_STATIC;
	}
}

void compat_adapt(struct programs *programs)
{
	if (programs_lack(programs, FEATURE_SPARSE_MAPS))
		preallocate_maps(programs);
	if (!needs_compat_build(programs->rodata->settings.lacks))
		return;
	bpf_map__set_max_entries(programs->maps.thread_slots, 1);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(programs->obj, "walked_tables"),
				 bpf_map__max_entries(programs->maps.scratches));
	if (programs_lack(programs, FEATURE_TASK_STORAGE))
		replace_task_storage(programs);
	if (programs_lack(programs, FEATURE_POINTER_ARGUMENTS))
		make_functions_static(programs);
	bpf_program__set_autoload(programs->progs.find_registers,
				  programs_lack(programs, FEATURE_TASK_REGISTERS));
}

struct error *compat_attach(struct programs *programs)
{
	struct bpf_program *program = programs->progs.find_registers;
	if (!bpf_program__autoload(program))
		return NULL;
	bpf_program__set_autoattach(program, false);
	struct bpf_link *link = bpf_program__attach(program);
	if (!link)
		return error_errno(errno, "cannot find where the kernel saves a task's registers");
	syscall(SYS_getpid);
	bpf_link__destroy(link);
	return NULL;
}
