// Lists the spaces of Serial and Parallel: an old one, two for survivors, and eden.
#include "runtime/hotspot/objects/spaces.h"

static const struct vm_field_spec serial_specs[] = {
	SPACE_FIELD(young,
		    "SerialHeap::_young_gen|GenCollectedHeap::_young_gen|GenCollectedHeap::_gens",
		    VM_ANY_SIZE),
	SPACE_FIELD(old, "SerialHeap::_old_gen|GenCollectedHeap::_old_gen", 8 | VM_OPTIONAL),
	SPACE_FIELD(eden, "DefNewGeneration::_eden_space", 8),
	SPACE_FIELD(from, "DefNewGeneration::_from_space", 8),
	SPACE_FIELD(to, "DefNewGeneration::_to_space", 8),
	SPACE_FIELD(old_space,
		    "TenuredGeneration::_the_space|OneContigSpaceCardGeneration::_the_space", 8),
	SPACE_FIELD(bottom, "ContiguousSpace::_bottom|Space::_bottom", 8),
	SPACE_FIELD(top, "ContiguousSpace::_top", 8),
};

static const struct vm_field_spec parallel_specs[] = {
	SPACE_FIELD(young, "ParallelScavengeHeap::_young_gen", 8),
	SPACE_FIELD(old, "ParallelScavengeHeap::_old_gen", 8),
	SPACE_FIELD(eden, "PSYoungGen::_eden_space", 8),
	SPACE_FIELD(from, "PSYoungGen::_from_space", 8),
	SPACE_FIELD(to, "PSYoungGen::_to_space", 8),
	SPACE_FIELD(old_space, "PSOldGen::_object_space", 8),
	SPACE_FIELD(bottom, "MutableSpace::_bottom|ImmutableSpace::_bottom", 8),
	SPACE_FIELD(top, "MutableSpace::_top", 8),
};

// Serial's generations are members of its heap, and Parallel's are static. This turns Serial's
// fields into static fields, so that the rest of the file treats both alike.
static struct error *open_serial(struct spaces *spaces)
{
	struct space_fields *fields = &spaces->fields;
	struct error *err = vmstructs_resolve(hotspot_tables(spaces->jvm), serial_specs,
					      ARRAY_SIZE(serial_specs), fields);
	// JDK 8 has an array of the two.
	uint64_t old = fields->old.exists ? fields->old.offset : fields->young.offset + 8;
	fields->young = (struct vm_field){spaces->address + fields->young.offset, 8, true};
	fields->old = (struct vm_field){spaces->address + old, 8, true};
	return err;
}

static struct error *open_parallel(struct spaces *spaces)
{
	return vmstructs_resolve(hotspot_tables(spaces->jvm), parallel_specs,
				 ARRAY_SIZE(parallel_specs), &spaces->fields);
}

static void add_space(const struct spaces *spaces, struct vm_field member, enum space_age age,
		      struct space_list *list)
{
	const struct space_fields *fields = &spaces->fields;
	uint64_t generation =
		hotspot_read(spaces->jvm, 0, age == SPACE_OLD ? fields->old : fields->young);
	uint64_t space = hotspot_read(spaces->jvm, generation, member);
	VEC_PUSH(&list->spaces, {hotspot_read(spaces->jvm, space, fields->bottom),
				 hotspot_read(spaces->jvm, space, fields->top), .age = age});
}

static void list_generations(const struct spaces *spaces, struct space_list *list)
{
	add_space(spaces, spaces->fields.old_space, SPACE_OLD, list);
	add_space(spaces, spaces->fields.from, SPACE_SURVIVOR, list);
	add_space(spaces, spaces->fields.to, SPACE_SURVIVOR, list);
	add_space(spaces, spaces->fields.eden, SPACE_EDEN, list);
}

const struct collector_type serial_collector = {
	.name = "Serial",
	.flag = "UseSerialGC",
	.open = open_serial,
	.list = list_generations,
};

const struct collector_type parallel_collector = {
	.name = "Parallel",
	.flag = "UseParallelGC",
	.open = open_parallel,
	.list = list_generations,
};
