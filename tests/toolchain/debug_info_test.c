#include "base/text.h"
#include "support/toolchain.h"

static const char source[] = "namespace shop {\n"
			     "volatile int sink;\n"
			     "inline void inner(int x) {\n"
			     "	sink = x * x;\n"
			     "}\n"
			     "inline void middle(int x) {\n"
			     "	for (int i = 0; i < x; i++)\n"
			     "		inner(i);\n"
			     "}\n"
			     "void outer(int x) {\n"
			     "	middle(x);\n"
			     "	sink = 7;\n"
			     "}\n"
			     "}\n";

// In the form of `addr2line -fis`, innermost first, without parameters.
static const char *describe(struct elf_file *file, uint64_t address, size_t capacity)
{
	struct elf_frame frames[8];
	const char *text = "";
	for (size_t i = 0, count = elf_find_inlined(file, address, frames, capacity); i < count;
	     i++)
		text = format("%s\n%s:%u\n%s", frames[i].name, text_basename(frames[i].file ?: ""),
			      frames[i].line, text);
	return text;
}

static void build(const char *compiler)
{
	write_source("a.cc", source);
	run_ok("%s -O2 -shared -fPIC -fvisibility-inlines-hidden a.cc -o a && cp a oracle",
	       compiler);
}

static void expect_as_addr2line(void)
{
	struct nm_symbol outer = nm_find("oracle", "_ZN4shop5outerEi");
	CLEANUP(elf_destroy) struct elf_file *file = open_elf("a");
	const char *all = "";
	for (uint64_t i = 0; i < outer.size; i++)
		all = format("%s%s", all, describe(file, outer.address + i, 8));
	expect_contains(all, "shop::inner\na.cc:4\nshop::middle\na.cc:8\nshop::outer\na.cc:11\n");
	cr_expect_str_eq(all,
			 run_ok("printf '%%x\\n' $(seq %lu %lu) | llvm-addr2line -Cfis -e oracle "
				"| sed 's/ *(.*//'",
				outer.address, outer.address + outer.size - 1));
}

Test(debug_info, agrees_with_addr2line_at_every_address)
{
	const char *compilers[] = {"g++ -gdwarf-4", "g++ -gdwarf-5 -gz", "clang++ -g"};
	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++) {
		build(compilers[i]);
		expect_as_addr2line();
	}
}

Test(debug_info, comes_from_a_debug_file_and_its_supplement)
{
	build("g++ -g");
	run_ok("objcopy --only-keep-debug a a.debug && cp a.debug b.debug && "
	       "dwz -m $PWD/shared a.debug b.debug && objcopy -S --add-gnu-debuglink=a.debug a");
	expect_as_addr2line();

	run_ok("rm shared && mkfifo shared");
	CLEANUP(elf_destroy) struct elf_file *file = open_elf("a");
	cr_expect_str_eq(describe(file, nm_find("oracle", "_ZN4shop5outerEi").address, 8), "");
}

Test(debug_info, keeps_the_outermost_frames_that_fit)
{
	build("g++ -g");
	struct nm_symbol outer = nm_find("a", "_ZN4shop5outerEi");
	CLEANUP(elf_destroy) struct elf_file *file = open_elf("a");
	for (uint64_t at = outer.address; at < outer.address + outer.size; at++) {
		const char *first = describe(file, at, 1);
		cr_expect(text_starts_with(first, "shop::outer\n"));
		cr_expect(text_ends_with(describe(file, at, 8), first));
	}
}
