// Tests real Go programs without their symbols, against the DWARF that they had before they were
// stripped.

#include "base/text.h"
#include "support/go.h"
#include "support/toolchain.h"
#include "symbolizer/go/frames.h"
#include "symbolizer/go/stack_switch.h"

static void collect(void *context, const struct eh_row *row)
{
	struct eh_row_vec *rows = context;
	if (rows->count && row->address <= rows->items[rows->count - 1].address)
		cr_assert_fail("rows do not rise at %lx", row->address);
	VEC_PUSH(rows, *row);
}

// Prints "ADDRESS OFFSET" for each rule that is based on sp, in .eh_frame and .debug_frame.
static const char readelf_rows[] =
	"/ CIE/ { end = \"\" } / FDE/ { end = $NF; sub(/.*\\./, \"\", end) }"
	"$1 \"\" < end && $2 ~ /^r?sp\\+/ { sub(/.*\\+/, \"\", $2); print $1, $2 }";

// Writes some of the addresses to a file, for expect_names.
static void expect_frame_sizes(struct elf_file *file)
{
	CLEANUP(vec_free) struct eh_row_vec rows = {0};
	assert_ok(frames_read_with_go(file, collect, &rows));
	char *lines = run_ok("readelf -wNF whole 2>/dev/null | awk '%s'", readelf_rows);
	CLEANUP(fclose) FILE *addresses = fopen(temp_path("addresses"), "we");
	int same = 0, special = 0;
	for (char *line; (line = strsep(&lines, "\n")) && *line;) {
		uint64_t address = strtoull(line, &line, 16);
		size_t count = VEC_COUNT_UP_TO(&rows, address, address);
		struct eh_row row = count ? rows.items[count - 1] : (struct eh_row){0};
		if (row.base != EH_SP)
			special++;
		else if (row.cfa_offset != strtol(line, NULL, 10))
			cr_assert_fail("%lx: %d, not%s", address, row.cfa_offset, line);
		else if (same++ % 2)
			fprintf(addresses, "%#lx\n%#lx\n", address, address + 16);
	}
	cr_expect(same > 3000 && special < 100, "%d same, %d special", same, special);
}

// llvm-symbolizer prints the address, then a name and FILE:LINE for each frame, innermost first.
static void expect_names(struct elf_file *file)
{
	char *blocks = run_ok("llvm-symbolizer --obj whole --output-style GNU -a <addresses");
	int checked = 0, inlined = 0, different = 0;
	for (char *block = blocks, *next; block; block = next) {
		next = strstr(block, "\n0x");
		if (next)
			*next++ = '\0';
		struct elf_frames frames;
		uint64_t address = strtoull(block, &block, 16);
		if (!elf_find_go_frames(file, address, true, &frames) || !frames.count ||
		    !text_ends_with(frames.items[0].file ?: "", ".go"))
			continue;
		const char *ours = "";
		for (size_t i = frames.count; i--;)
			ours = format("%s\n%s\n%s:%u", ours, frames.items[i].name,
				      frames.items[i].file, frames.items[i].line);
		checked++;
		inlined += frames.count > 1;
		different += !text_starts_with(block, ours);
	}
	// DWARF has wrappers too, and spells a few names and paths differently.
	cr_expect(checked > 3000 && inlined > 100 && different < checked / 50,
		  "%d checked, %d inlined, %d different", checked, inlined, different);
}

static void expect_as_dwarf(const char *variables, const char *flags)
{
	go_build_example("whole", variables, flags);
	run_ok("llvm-strip whole -o stripped");
	CLEANUP(elf_destroy) struct elf_file *file = open_elf("stripped");
	expect_frame_sizes(file);
	expect_names(file);
}

Test(go, pclntab_agrees_with_dwarf)
{
	expect_as_dwarf("CGO_ENABLED=1", "");
}

Test(go, pclntab_is_found_however_the_program_is_linked)
{
	expect_as_dwarf("CGO_ENABLED=0", "");
	// Each of the rest compiles Go's standard library first.
	if (!accepting())
		return;
	expect_as_dwarf("CGO_ENABLED=0", "-buildmode=pie");
	expect_as_dwarf("CGO_ENABLED=1", "-buildmode=pie -ldflags=-extldflags=-fuse-ld=lld");
	expect_as_dwarf("CGO_ENABLED=1", "-buildmode=c-shared");
	expect_as_dwarf("CGO_ENABLED=0 GOARCH=arm64", "");
}
