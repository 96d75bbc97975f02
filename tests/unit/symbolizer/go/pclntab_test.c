#include "support/toolchain.h"
#include "symbolizer/go/frames.h"
#include "symbolizer/go/stack_switch.h"

#include <sys/mman.h>

static const char *const variants[] = {"-static", "-static -DOLD", "-shared", "-shared -DOLD"};

// Returns the address of its code.
static uint64_t build(const char *flags)
{
	run_ok("gcc -nostdlib -Wl,-z,noseparate-code,-z,norelro,-e,0 %s "
	       "%s/tests/unit/symbolizer/go/program.S -o whole && strip whole -o stripped",
	       flags, SOURCE_DIR);
	return strtoull(run_ok("nm whole | grep ' serve$'"), NULL, 16);
}

static const char *frames_at(struct elf_file *file, uint64_t address, bool lines)
{
	struct elf_frames frames;
	if (!elf_find_go_frames(file, address, lines, &frames))
		return "no Go";
	const char *text = "";
	for (size_t i = 0; i < frames.count; i++) {
		const struct elf_frame *frame = &frames.items[i];
		text = format("%s%s%s%s", text, i ? ";" : "", frame->name,
			      frame->file ? format(" %s:%u", frame->file, frame->line) : "");
	}
	return text;
}

Test(pclntab, gives_names_lines_and_inlined_calls_without_symbols)
{
	for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
		uint64_t text = build(variants[i]);
		CLEANUP(elf_destroy) struct elf_file *file = open_elf("stripped");
		cr_expect_str_eq(frames_at(file, text, true), "main.serve /src/main.go:10");
		cr_expect_str_eq(frames_at(file, text + 19, true),
				 "main.serve /src/main.go:11;main.step /src/main.go:20;"
				 "example.com/shop.(*Cart).mix /src/cart.go:300");
		cr_expect_str_eq(frames_at(file, text + 12, false), "main.serve;main.step");
		cr_expect_str_eq(name_at(file, text + 19), "main.serve");
		cr_expect_str_eq(frames_at(file, text - 1, false), "no Go");
		cr_expect_str_eq(frames_at(file, text + 112, false), "no Go");
	}
}

Test(pclntab, hides_wrappers_and_planted_return_addresses)
{
	uint64_t text = build("-static");
	CLEANUP(elf_destroy) struct elf_file *file = open_elf("stripped");
	cr_expect_str_eq(frames_at(file, text + 20, false), "main.serve");
	cr_expect_str_eq(frames_at(file, text + 32, false), "");
	cr_expect_str_eq(name_at(file, text + 46), "main.(*job).run");
#ifdef __x86_64__
	cr_expect_str_eq(name_at(file, text + 47), "runtime.systemstack_switch");
#endif
	cr_expect_str_eq(frames_at(file, text + 47, false), "");
	cr_expect_str_eq(frames_at(file, text + 64, false), "runtime.systemstack");
	cr_expect_str_eq(frames_at(file, text + 96, false), "");
}

static void collect(void *context, const struct eh_row *row)
{
	struct eh_row_vec *rows = context;
	if (rows->count && row->address <= rows->items[rows->count - 1].address)
		cr_assert_fail("rows do not rise at %lx", row->address);
	VEC_PUSH(rows, *row);
}

#ifdef __x86_64__
Test(pclntab, frame_sizes_become_rows)
{
	const struct eh_row expected[] = {
		{0, EH_SP, 8, 0, -8},  {4, EH_SP, 48, -16, -8},
		{28, EH_SP, 8, 0, -8}, {83, EH_GOROUTINE, -8, 192},
		{85, EH_SP, 8, 0, -8}, {96, EH_ROOT},
		{112, EH_NONE},
	};
	uint64_t text = build("-static");
	CLEANUP(elf_destroy) struct elf_file *file = open_elf("stripped");
	CLEANUP(vec_free) struct eh_row_vec rows = {0};
	assert_ok(frames_read_with_go(file, collect, &rows));
	cr_assert_eq(rows.count, ARRAY_SIZE(expected));
	for (size_t i = 0; i < rows.count; i++) {
		rows.items[i].address -= text;
		cr_expect_arr_eq(&rows.items[i], &expected[i], sizeof(struct eh_row), "row %zu", i);
	}
}
#endif

Test(pclntab, damage_gives_no_crash_and_no_rows_out_of_order)
{
	uint64_t text = build("-static"), seed = 17;
	uint8_t original[16384], bytes[sizeof(original)];
	CLEANUP(fclose) FILE *in = fopen(temp_path("stripped"), "re");
	size_t size = fread(original, 1, sizeof(original), in), named = 0, rounds = 3000;
	for (size_t round = 0; round < rounds; round++) {
		memcpy(bytes, original, size);
		for (uint64_t left = 1 + random_below(&seed, 12); left--;)
			bytes[random_below(&seed, size)] = random_next(&seed);
		int fd = memfd_create("damaged", MFD_CLOEXEC);
		if (write(fd, bytes, size) != (ssize_t)size)
			cr_assert_fail("cannot write");
		CLEANUP(elf_destroy) struct elf_file *file = NULL;
		if (error_discard(elf_open(fd, -1, "/damaged", &file)))
			continue;
		CLEANUP(vec_free) struct eh_row_vec rows = {0};
		error_discard(frames_read_with_go(file, collect, &rows));
		struct elf_frames frames;
		for (uint64_t offset = 0; offset < 112; offset += 4)
			named += elf_find_go_frames(file, text + offset, true, &frames) && !offset;
	}
	cr_expect(named > rounds / 10 && named < rounds, "%zu were named", named);
}
