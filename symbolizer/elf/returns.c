#include "symbolizer/elf/returns.h"

#include "base/map.h"
#include "symbolizer/elf/image.h"
#include "symbolizer/elf/instruction.h"
#include "symbolizer/elf/plt.h"

#define MAX_CODE_BYTES (256 << 10)
// The kernel takes tens of milliseconds to remove each breakpoint.
#define MAX_RETURNS 64

enum byte_role {
	BYTE_FIRST = 1,
	BYTE_LATER
};

struct search {
	const struct elf_file *file;
	const struct elf_image *image;
	const struct eh_function_vec *functions;
	struct map bytes; // by address: enum byte_role
	struct u64_vec pending;
};

static void cleanup_search_clear(struct search *search)
{
	map_clear(&search->bytes);
	VEC_FREE(&search->pending);
}

// Returns the end of the function that holds the address, or 0 if that is not known.
static uint64_t function_end(const struct search *search, uint64_t address)
{
	size_t before = VEC_COUNT_UP_TO(search->functions, start, address);
	uint64_t end = before ? search->functions->items[before - 1].end : 0;
	return address < end ? end : 0;
}

static struct instruction decode_at(const struct elf_image *image, uint64_t address)
{
	const struct segment *segment = image_segment_at(image, address);
	if (!segment || !segment->executable)
		return (struct instruction){0};
	uint8_t code[MAX_INSTRUCTION_BYTES];
	uint64_t offset = address - segment->extent.address;
	size_t size = MIN(sizeof(code), segment->extent.size - offset);
	return image_read(image, &segment->extent, offset, code, size)
		       ? instruction_decode(image->machine, code, size)
		       : (struct instruction){0};
}

// Returns false if it overlaps an instruction that was decoded before.
static bool claim_bytes(struct search *search, uint64_t address, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		union map_value *role = map_insert(&search->bytes, address + i);
		if (role->number)
			return false;
		role->number = i ? BYTE_LATER : BYTE_FIRST;
	}
	return true;
}

// A library reaches its own exported functions through the PLT too. This returns false for the
// functions of other libraries.
static bool resolve_stub(const struct search *search, uint64_t *address)
{
	struct plt_target target;
	return plt_find_target(search->image, *address, &target) && !target.resolver &&
	       elf_find_export(search->file, target.name.text, address);
}

static struct error *visit(struct search *search, uint64_t address, struct function_exits *exits)
{
	const union map_value *role = map_find(&search->bytes, address);
	if (role && role->number == BYTE_FIRST)
		return NULL;
	struct instruction instruction = decode_at(search->image, address);
	uint64_t next = address + instruction.length, end = function_end(search, address);
	if (!instruction.length || (end && next > end) ||
	    !claim_bytes(search, address, instruction.length))
		return error_create("its code at %#llx cannot be decoded",
				    (unsigned long long)address);
	if (instruction.flow == FLOW_RETURN)
		VEC_PUSH(&exits->returns, address);
	uint64_t target = address + instruction.distance;
	bool is_direct = instruction.flow == FLOW_JUMP || instruction.flow == FLOW_BRANCH;
	bool is_stub = is_direct && plt_holds(search->image, target);
	if (is_direct && (!is_stub || resolve_stub(search, &target)))
		VEC_PUSH(&search->pending, target);
	if (instruction.flow == FLOW_INDIRECT || (is_stub && instruction.flow == FLOW_JUMP))
		VEC_PUSH(&exits->tail_calls, address);
	// Going through the whole of a function also finds the cases of a switch, and does not go
	// on after a last call that never returns.
	if (end ? next < end : instruction.flow == FLOW_ON || instruction.flow == FLOW_BRANCH)
		VEC_PUSH(&search->pending, next);
	return NULL;
}

struct error *returns_find(struct elf_file *file, const struct eh_function_vec *functions,
			   uint64_t entry, struct function_exits *exits)
{
	CLEANUP(search_clear) struct search search = {file, elf_image_of(file), functions};
	VEC_PUSH(&search.pending, entry);
	while (search.pending.count) {
		struct error *err =
			visit(&search, search.pending.items[--search.pending.count], exits);
		if (err)
			return err;
		if (search.bytes.count > MAX_CODE_BYTES ||
		    exits->returns.count + exits->tail_calls.count > MAX_RETURNS)
			return error_create("it has more than %d KiB of code or %d ways to return",
					    MAX_CODE_BYTES >> 10, MAX_RETURNS);
	}
	return NULL;
}

void function_exits_clear(struct function_exits *exits)
{
	VEC_FREE(&exits->returns);
	VEC_FREE(&exits->tail_calls);
}
