#include "base/text.h"
#include "base/vec.h"
#include "support/toolchain.h"
#include "symbolizer/elf/eh_frame.h"

DEFINE_VEC(row_vec, struct eh_row)

static void collect(void *context, const struct eh_row *row)
{
	struct row_vec *rows = context;
	if (rows->count && row->address <= rows->items[rows->count - 1].address)
		cr_assert_fail("rows do not rise at %lx", row->address);
	VEC_PUSH(rows, *row);
}

static struct row_vec read_rows(const char *path)
{
	CLEANUP(elf_destroy) struct elf_file *file = open_elf(path);
	struct row_vec rows = {0};
	assert_ok(eh_frame_read(file, collect, &rows));
	cr_assert_gt(rows.count, 0);
	cr_expect_eq(rows.items[rows.count - 1].base, EH_NONE);
	return rows;
}

// "BASE CFA FP RA"
static const char *rule_at(const struct row_vec *rows, uint64_t address)
{
	static const char *const bases[] = {"none",	"root", "sp",	  "fp", "fp-deref",
					    "sp-deref", "plt",	"signal", "rbx"};
	size_t after = VEC_COUNT_UP_TO(rows, address, address);
	struct eh_row row = after ? rows->items[after - 1] : (struct eh_row){0};
	return format("%s %d %d %d", bases[row.base], row.cfa_offset, row.fp_offset, row.ra_offset);
}

// Turns those rows of readelf's table that need no expression into "ADDRESS BASE CFA FP RA".
static const char readelf_rows[] =
	"function saved(column) { return column && $column ~ /^c[-+]/ ? substr($column, 2) + 0 : 0 "
	"}"
	"/ CIE/ { end = \"\" }"
	"/ FDE/ { end = $NF; sub(/.*\\./, \"\", end) }"
	"/LOC/ { fp = ra = 0; for (i = 3; i <= NF; i++) {"
	"	if ($i == \"rbp\" || $i == \"x29\") fp = i; if ($i == \"ra\") ra = i } }"
	"$1 \"\" < end && $2 ~ /^(rsp|sp|rbp|x29)\\+/ && !/\\(/ && ($2 !~ /^r/ || $ra ~ /^c/) {"
	"	split($2, cfa, \"+\");"
	"	print $1, (cfa[1] ~ /sp/ ? \"sp\" : \"fp\"), cfa[2], saved(fp), saved(ra) }";

static void expect_as_readelf(const char *path, int at_least)
{
	CLEANUP(vec_free) struct row_vec rows = read_rows(path);
	char *lines = run_ok("readelf -wNF %s | awk '%s'", path, readelf_rows);
	int count = 0;
	for (char *line; (line = strsep(&lines, "\n")) && *line; count++) {
		uint64_t address = strtoull(line, &line, 16);
		if (!text_equals(rule_at(&rows, address), line + 1))
			cr_assert_fail("%lx: '%s', not '%s'", address, rule_at(&rows, address),
				       line + 1);
	}
	cr_expect_geq(count, at_least);
}

static const char *library(const char *name)
{
	return run_ok("realpath -z $(g++ -print-file-name=%s)", name);
}

Test(eh_frame, agrees_with_readelf_on_the_system_libraries)
{
	expect_as_readelf(library("libc.so.6"), 10000);
	expect_as_readelf(library("libstdc++.so.6"), 10000);
}

Test(eh_frame, agrees_with_readelf_on_arm64_with_signed_return_addresses)
{
	write_source("a.c", "void use(void *);\n"
			    "int leaf(int x) { return x + 1; }\n"
			    "void fixed(void) { char a[5000]; use(a); }\n"
			    "void varying(int n) { char a[n]; use(a); }\n");
	run_ok("clang --target=aarch64-linux-gnu -O2 -fomit-frame-pointer -funwind-tables -shared "
	       "-mbranch-protection=pac-ret+b-key -nostdlib -fuse-ld=lld a.c -o a && "
	       "readelf -wf a | grep negate_ra_state");
	expect_as_readelf("a", 4);
	CLEANUP(vec_free) struct row_vec rows = read_rows("a");
	cr_expect_str_eq(rule_at(&rows, nm_find("a", "leaf").address), "sp 0 0 0");
}

Test(eh_frame, is_found_without_section_headers)
{
	run_ok("llvm-objcopy --strip-sections %s bare", library("libc.so.6"));
	CLEANUP(vec_free) struct row_vec rows = read_rows(library("libc.so.6"));
	CLEANUP(vec_free) struct row_vec bare = read_rows("bare");
	cr_assert_eq(bare.count, rows.count);
	cr_expect_arr_eq(bare.items, rows.items, rows.count * sizeof(*rows.items));
}

#ifdef __x86_64__
static bool function_has_rule(const struct row_vec *rows, const char *name, const char *pattern)
{
	struct nm_symbol function = nm_find("a", name);
	for (uint64_t i = 0; i < MAX(function.size, 1); i++)
		if (text_matches(rule_at(rows, function.address + i), pattern))
			return true;
	return false;
}

Test(eh_frame, knows_the_special_frames_of_glibc_and_gcc)
{
	write_source("a.c", "#include <signal.h>\n#include <unistd.h>\n"
			    "int main(int n, char **words) {\n"
			    "	_Alignas(64) char aligned[64], varying[n];\n"
			    "	signal(SIGINT, SIG_IGN);\n"
			    "	return vfork() + read(0, aligned, 1) + read(0, varying, 1);\n"
			    "}\n");
	run_ok("gcc -O2 -static a.c -o a");
	CLEANUP(vec_free) struct row_vec rows = read_rows("a");
	cr_expect(function_has_rule(&rows, "_start", "root *"));
	cr_expect(function_has_rule(&rows, "__restore_rt", "signal *"));
	cr_expect(function_has_rule(&rows, "__vfork", "sp 0 0 0"));
	cr_expect(function_has_rule(&rows, "main", "fp-deref -* 0 -8"));

	const char *stub = run_ok("gcc -O2 a.c -o a && objdump -d a | grep '<read@plt>:'");
	CLEANUP(vec_free) struct row_vec dynamic = read_rows("a");
	cr_expect_str_eq(rule_at(&dynamic, strtoull(stub, NULL, 16)), "plt 11 0 -8");
}

Test(eh_frame, has_rules_for_the_plt_that_mold_leaves_without_any)
{
	write_source("a.c", "int getchar(void); int main(void) { return getchar(); }");
	run_ok("gcc -fuse-ld=mold a.c -o a");
	CLEANUP(vec_free) struct row_vec rows = read_rows("a");
	char *lines = run_ok("objdump -d -j .plt a | grep -A3 endbr64 | head -n 4");
	static const int pushed[] = {0, 0, 8, 16};
	for (size_t i = 0; i < ARRAY_SIZE(pushed); i++)
		cr_expect_str_eq(rule_at(&rows, strtoull(strsep(&lines, "\n"), NULL, 16)),
				 format("sp %d 0 -8", 8 + pushed[i]));
}

Test(eh_frame, what_cannot_be_followed_is_a_gap)
{
	write_source("a.s", "first: .cfi_startproc; nop\n"
			    ".cfi_escape 0x0f, 5, 0x77, 0x28, 0x06, 0x23, 8; nop\n"
			    ".cfi_def_cfa %r11, 8; nop\n"
			    ".cfi_def_cfa %rsp, 16; nop\n"
			    ".cfi_escape 0x0b; nop\n" // restores a state that was never remembered
			    ".cfi_endproc; nop\n"
			    ".cfi_startproc; ret; .cfi_endproc\n");
	run_ok("as a.s -o a.o && ld -shared a.o -o a");
	CLEANUP(vec_free) struct row_vec rows = read_rows("a");
	const char *expected[] = {"sp 8 0 -8",	"sp-deref 40 0 -8", "none 0 0 0", "sp 16 0 -8",
				  "none 0 0 0", "none 0 0 0",	    "sp 8 0 -8",  "none 0 0 0"};
	uint64_t first = nm_find("a", "first").address;
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		cr_expect_str_eq(rule_at(&rows, first + i), expected[i]);
}
#endif
