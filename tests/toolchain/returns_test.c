#include "symbolizer/elf/returns.h"

#include "support/toolchain.h"
#include "symbolizer/elf/instruction.h"

#include <elf.h>

// objdump gives the length of each instruction of the C library, and says which ones return.
Test(returns, lengths_and_returns_agree_with_objdump)
{
#ifndef __x86_64__
	cr_skip_test("every instruction of arm64 has the same length");
#endif
	char *listing =
		run_ok("objdump -d -j .text --insn-width=15 $(gcc -print-file-name=libc.so.6)");
	size_t checked = 0, unknown = 0;
	for (char *line; (line = strsep(&listing, "\n"));) {
		char *fields = line, *bytes = (strsep(&fields, "\t"), strsep(&fields, "\t"));
		if (!fields)
			continue;
		uint8_t code[2 * MAX_INSTRUCTION_BYTES] = {0};
		size_t length = 0;
		for (char *end; code[length] = strtoul(bytes, &end, 16), end != bytes; bytes = end)
			length++;
		// Both of these prefixes count as instructions of their own.
		size_t skipped = 0;
		struct instruction found;
		while (found = instruction_decode(EM_X86_64, code + skipped, MAX_INSTRUCTION_BYTES),
		       found.length && skipped + found.length < length &&
			       strchr("\xf0\x9b", code[skipped + found.length - 1]))
			skipped += found.length;
		unknown += !found.length;
		checked++;
		if (found.length &&
		    (skipped + found.length != length ||
		     (found.flow == FLOW_RETURN) !=
			     (strncmp(fields, "ret", 3) == 0 || strstr(fields, " ret"))))
			cr_assert_fail("%s: %s has the length %d", line, fields, found.length);
	}
	cr_expect_gt(checked, 100000);
	cr_expect_lt(unknown, checked / 1000);
}

static struct error *find_in(const char *name, bool with_unwind_data, struct function_exits *exits)
{
	write_source("f.c",
		     "#include <string.h>\n"
		     "__attribute__((noipa)) static int inner(int x) { return 0xc3c3c3 * x; }\n"
		     "int outer(int x) { return inner(x + 1); }\n"
		     "void *clear(void *p, size_t n) { return memset(p, 0, n); }\n");
	run_ok("gcc -O2 -shared -fPIC f.c -o f.so");
	struct elf_file *file = open_elf("f.so");
	CLEANUP(vec_free) struct eh_function_vec functions = {0};
	if (with_unwind_data)
		eh_frame_list_functions(file, &functions);
	return returns_find(file, &functions, nm_find("f.so", name).address, exits);
}

Test(returns, a_tail_call_leads_to_the_return_of_its_target)
{
	for (int with_unwind_data = 0; with_unwind_data < 2; with_unwind_data++) {
		CLEANUP(function_exits_clear) struct function_exits exits = {0};
		assert_ok(find_in("outer", with_unwind_data, &exits));
		struct nm_symbol inner = nm_find("f.so", "inner");
		cr_assert_eq(exits.returns.count, 1);
		cr_expect_lt(inner.address + inner.size - exits.returns.items[0], 5);
		cr_expect_eq(exits.tail_calls.count, 0);
	}
}

Test(returns, a_jump_into_the_plt_is_not_followed)
{
	CLEANUP(function_exits_clear) struct function_exits exits = {0};
	assert_ok(find_in("clear", true, &exits));
	cr_expect_eq(exits.returns.count, 0);
	cr_expect_eq(exits.tail_calls.count, 1);
}
