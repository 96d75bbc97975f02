#include "base/alloc.h"
#include "base/file.h"
#include "support/toolchain.h"
#include "symbolizer/elf/eh_frame.h"

#include <fcntl.h>
#include <sys/mman.h>

static uint64_t build(void)
{
	write_source("a.c", "int puts(const char *); int greet(void) { return puts(\"\") + 1; }");
	run_ok("gcc -O1 -g -shared -fPIC -Wl,-z,noseparate-code,-z,norelro a.c -o a");
	return nm_find("a", "greet").address;
}

static void check_order(void *context, const struct eh_row *row)
{
	uint64_t *next = context;
	if (row->address < *next)
		cr_assert_fail("rows do not rise");
	*next = row->address + 1;
}

// Returns whether the function still has its name.
static bool use(struct elf_file *file, uint64_t address)
{
	uint64_t next = 0, found;
	struct elf_frame frames[4];
	error_discard(eh_frame_read(file, check_order, &next));
	elf_find_symbol(file, "gr*", &found);
	elf_find_inlined(file, address, frames, ARRAY_SIZE(frames));
	for (uint64_t back = 0; back < 256; back += 16)
		name_at(file, address - back);
	return strcmp(name_at(file, address), "greet") == 0;
}

Test(elf_damage, a_library_truncated_while_open_loses_its_names)
{
	uint64_t address = build();
	CLEANUP(elf_destroy) struct elf_file *unused = open_elf("a");
	CLEANUP(elf_destroy) struct elf_file *used = open_elf("a");
	cr_expect(use(used, address));
	cr_assert_eq(truncate(temp_path("a"), 100), 0);
	cr_expect_not(use(unused, address));
	cr_expect(use(used, address));
}

Test(elf_damage, dwarf_whose_last_string_has_no_end_is_not_used)
{
	const char *sections[] = {".debug_str", ".debug_line_str"};
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		uint64_t address = build();
		run_ok("objcopy --dump-section %s=strings a && truncate -s -1 strings && "
		       "objcopy --update-section %s=strings a",
		       sections[i], sections[i]);
		CLEANUP(elf_destroy) struct elf_file *file = open_elf("a");
		struct elf_frame frame;
		cr_expect_eq(elf_find_inlined(file, address, &frame, 1), 0);
		cr_expect_str_eq(name_at(file, address), "greet");
	}
}

Test(elf_damage, other_files_are_refused)
{
	struct elf_file *file;
	expect_error(elf_open(open(temp_file(""), O_RDONLY), -1, "/empty", &file),
		     "/empty: not an ELF file");
	run_ok("clang --target=i386-linux-gnu -c -x c /dev/null -o old");
	expect_error(elf_open(open(temp_path("old"), O_RDONLY), -1, "/old", &file), "64-bit");
}

Test(elf_damage, random_damage_is_survived)
{
	uint64_t address = build(), seed = 1;
	CLEANUP(free) char *original = NULL;
	size_t size;
	assert_ok(file_read(temp_path("a"), SIZE_MAX, &original, &size));
	int named = 0, rounds = accepting() ? 50000 : 1500;
	for (int round = 0; round < rounds; round++) {
		CLEANUP(free) char *copy = xmemdup(original, size);
		for (int i = 0; i < 1 + round % 64; i++)
			copy[random_below(&seed, size)] = random_next(&seed);
		int fd = memfd_create("damaged", 0);
		cr_assert_geq(write(fd, copy, round % 8 ? size : random_below(&seed, size)), 0);
		CLEANUP(elf_destroy) struct elf_file *file = NULL;
		if (!error_discard(elf_open(fd, -1, "/a", &file)))
			named += use(file, address);
	}
	cr_expect(named > 0 && named < rounds);
}
