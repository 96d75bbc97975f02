#include "support/toolchain.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

// Prints, for each function, its name, its mapping's file offset, its distance into the mapping,
// and how many executable mappings before had that offset too.
static const char program[] =
	"#include <stdio.h>\n"
	"int answer = 0x11223344;\n"
	"__attribute__((noipa)) static int hidden(int x) { return x * 3; }\n"
	"__attribute__((section(\".far\"))) int far(int x) { return hidden(x) + 1; }\n"
	"static void show(const char *name, void *function) {\n"
	"	unsigned long start, end, offset, at = (unsigned long)function, twins[1024] = "
	"{0};\n"
	"	char mode[5];\n"
	"	FILE *maps = fopen(\"/proc/self/maps\", \"r\");\n"
	"	while (fscanf(maps, \"%lx-%lx %s %lx%*[^\\n]\",\n"
	"		      &start, &end, mode, &offset) == 4 && at >= end)\n"
	"		twins[offset >> 12] += mode[2] == 'x';\n"
	"	printf(\"%s %lx %lx %lx\\n\", name, offset, at - start, twins[offset >> 12]);\n"
	"}\n"
	"int main(void) { show(\"hidden\", hidden); show(\"far\", far); show(\"main\", main); }\n";

static void build(const char *flags)
{
	write_source("a.c", program);
	run_ok("gcc -O1 %s a.c -o a", flags);
}

static void expect_running_code_is_named(const char *flags)
{
	build(flags);
	CLEANUP(elf_destroy) struct elf_file *file = open_elf("a");
	char name[16], *lines = run_ok("./a");
	int found = 0, length;
	for (uint64_t offset, distance, twins, start, back;
	     sscanf(lines, "%15s %lx %lx %lx%n", name, &offset, &distance, &twins, &length) == 4;
	     found++) {
		lines += length;
		struct nm_symbol symbol = nm_find("a", name);
		cr_assert(elf_address_of_offset(file, offset, twins, &start), "%s", flags);
		cr_expect_eq(start + distance, symbol.address, "%s with %s", name, flags);
		cr_expect_str_eq(name_at(file, symbol.address), name);
		cr_expect_str_eq(name_at(file, symbol.address + symbol.size - 1), name);
		cr_assert(elf_offset_of_address(file, symbol.address, &back));
		cr_expect_eq(back, offset + distance);
	}
	cr_expect_eq(found, 3);
}

Test(elf, names_running_code_in_every_layout)
{
	expect_running_code_is_named("-pie");
	expect_running_code_is_named("-no-pie");
	expect_running_code_is_named("-static");
	expect_running_code_is_named("-pie -fuse-ld=lld");
	expect_running_code_is_named("-no-pie -fuse-ld=lld");
}

Test(elf, names_running_code_in_two_executable_segments)
{
	expect_running_code_is_named("-no-pie -Wl,--section-start=.far=0x900000");
	cr_expect_str_eq(run_ok("readelf -lW a | grep -c 'LOAD.*R E'"), "2\n");
	expect_running_code_is_named("-fuse-ld=lld -Wl,--section-start=.far=0x900000");
}

Test(elf, gaps_stay_unnamed_and_labels_do_not_split_functions)
{
	write_source("a.s", ".globl sized, last\n"
			    ".type sized, @function; .type last, @function\n"
			    "sized: .skip 8; label: .skip 8; .size sized, 16\n"
			    ".skip 16\n"
			    "unsized: .skip 16\n"
			    "last: ret; .size last, 1\n");
	run_ok("as a.s -o a.o && ld -shared a.o -o a && strip a -o stripped");
	uint64_t start = nm_find("a", "sized").address;
	CLEANUP(elf_destroy) struct elf_file *file = open_elf("a");
	cr_expect_str_eq(name_at(file, start + 15), "sized");
	cr_expect_str_eq(name_at(file, start + 16), "");
	cr_expect_str_eq(name_at(file, start + 47), "unsized");
	cr_expect_str_eq(name_at(file, start + 49), "");
	cr_expect_str_eq(name_at(file, start - 1), "");

	CLEANUP(elf_destroy) struct elf_file *stripped = open_elf("stripped");
	cr_expect_str_eq(name_at(stripped, start + 15), "sized");
	cr_expect_str_eq(name_at(stripped, start + 47), "");
}

Test(elf, libc_functions_have_their_public_names)
{
	const char *names[] = {"write", "malloc", "pthread_cond_wait", "clock_nanosleep", "fork"};
	void *libc = dlopen("libc.so.6", RTLD_NOW);
	struct link_map *loaded;
	cr_assert_eq(dlinfo(libc, RTLD_DI_LINKMAP, &loaded), 0);
	CLEANUP(elf_destroy) struct elf_file *file = open_elf(loaded->l_name);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		cr_expect_str_eq(name_at(file, (uintptr_t)dlsym(libc, names[i]) - loaded->l_addr),
				 names[i]);
}

Test(elf, names_the_vdso)
{
	CLEANUP(elf_destroy) struct elf_file *file = NULL;
	assert_ok(elf_open_vdso(&file));
	void *vdso = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);
	char *function =
		dlsym(vdso, "__vdso_clock_gettime") ?: dlsym(vdso, "__kernel_clock_gettime");
	uint64_t start;
	cr_assert(elf_address_of_offset(file, 0, 0, &start));
	expect_contains(name_at(file, start + (uintptr_t)function - getauxval(AT_SYSINFO_EHDR)),
			"clock_gettime");
}

static void expect_stubs_as_objdump(const char *objdump)
{
	CLEANUP(elf_destroy) struct elf_file *file = open_elf("a");
	char name[64], *lines = run_ok("%s -d a | grep -E '^[0-9a-f]+ <[a-z_0-9]+@plt>:'", objdump);
	int length;
	for (uint64_t address; sscanf(lines, "%lx <%63[^>]>:%n", &address, name, &length) == 2;
	     lines += length) {
		cr_expect_str_eq(name_at(file, address), name);
		cr_expect_str_eq(name_at(file, address + 5), name);
	}
	cr_expect_str_eq(lines, "\n");
}

Test(elf, names_plt_stubs_as_objdump_does)
{
	const char *flags[] = {"", "-Wl,-z,now", "-fuse-ld=lld", "-fcf-protection -Wl,-z,ibtplt"};
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		build(flags[i]);
		expect_stubs_as_objdump("objdump");
	}
	write_source("arm.c", "void one(void), two(void); void both(void) { one(); two(); }");
	run_ok("clang --target=aarch64-linux-gnu -shared -nostdlib -fuse-ld=lld arm.c -o a");
	expect_stubs_as_objdump("aarch64-linux-gnu-objdump");
}

#ifdef __x86_64__
// mold gives each stub a symbol, such as puts$plt. A stripped file has only the code.
Test(elf, names_the_plt_stubs_of_mold)
{
	write_source("a.c", "#include <stdio.h>\nvoid *p[2];\n"
			    "int main(void) { p[0] = puts; p[1] = remove;\n"
			    "	return puts(\"\") + remove(\"\") + getchar(); }\n");
	run_ok("gcc -fuse-ld=mold a.c -o full && strip full -o a");
	CLEANUP(elf_destroy) struct elf_file *file = open_elf("a");
	const char *names[] = {"puts", "remove", "getchar"};
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		uint64_t stub = strtoull(run_ok("nm full | grep ' %s.plt'", names[i]), NULL, 16);
		cr_expect_str_eq(name_at(file, stub), format("%s@plt", names[i]));
		cr_expect_str_eq(name_at(file, stub + 7), format("%s@plt", names[i]));
	}
}
#endif

Test(elf, names_the_stub_of_an_ifunc)
{
	write_source("a.c", "static void fast(void) {}\n"
			    "static void *resolve_work(void) { return fast; }\n"
			    "__attribute__((visibility(\"hidden\"), ifunc(\"resolve_work\")))\n"
			    "void work(void);\n"
			    "void run(void) { work(); }\n");
	const char *stub =
		run_ok("gcc -shared -fPIC a.c -o a && objdump -d a | grep 'ABS.*@plt>:'");
	CLEANUP(elf_destroy) struct elf_file *file = open_elf("a");
	cr_expect_str_eq(name_at(file, strtoull(stub, NULL, 16)), "work@plt");
}

Test(elf, finds_symbols_and_their_bytes)
{
	build("-rdynamic");
	CLEANUP(elf_destroy) struct elf_file *file = open_elf("a");
	uint64_t address;
	int value;
	cr_assert(elf_find_export(file, "answer", &address));
	cr_assert(elf_read(file, address, &value, sizeof(value)));
	cr_expect_eq(value, 0x11223344);
	cr_expect_not(elf_read(file, address + (1 << 20), &value, sizeof(value)));

	cr_expect_not(elf_find_export(file, "hidden", &address));
	cr_expect_not(elf_find_symbol(file, "hidde", &address));
	cr_expect_not(elf_find_symbol(file, "printf", &address));
	cr_assert(elf_find_symbol(file, "hid*", &address));
	cr_expect_eq(address, nm_find("a", "hidden").address);
}
