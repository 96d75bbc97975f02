#include "support/check.h"
#include "symbolizer/kallsyms.h"

Test(kallsyms, names_only_code)
{
	CLEANUP(kallsyms_destroy) struct kallsyms *symbols = NULL;
	assert_ok(kallsyms_load(temp_file("0000000000000010 A percpu_offset\n"
					  "ffffffff81000000 t finish_task_switch.isra.0.cold\n"
					  "ffffffff810000f0 t __pfx_finish_task_switch.isra.0\n"
					  "ffffffff81000100 t finish_task_switch.isra.0\n"
					  "ffffffff81000200 T schedule\n"
					  "ffffffff81000200 t schedule_alias\n"
					  "ffffffff81000300 T _etext\n"
					  "ffffffff81000400 D jiffies\n"
					  "ffffffffc0002000 t ext4_write\t[ext4]\n"
					  "ffffffffc0001000 t ext4_read\t[ext4]\n"),
				&symbols));
	cr_expect_str_eq(kallsyms_find(symbols, 0xffffffff810001ff), "finish_task_switch.isra.0");
	cr_expect_str_eq(kallsyms_find(symbols, 0xffffffff81000200), "schedule");
	cr_expect_str_eq(kallsyms_find(symbols, 0xffffffffc0001008), "ext4_read");
	cr_expect_null(kallsyms_find(symbols, 0x10));
	cr_expect_null(kallsyms_find(symbols, 0xffffffff81000400));
	cr_expect_null(kallsyms_find(symbols, 0xffffffffd0000000));
	cr_expect_str_eq(kallsyms_complete(symbols, "finish_task_switch"),
			 "finish_task_switch.isra.0");
	cr_expect_null(kallsyms_complete(symbols, "jiffies"));
}

Test(kallsyms, hidden_addresses_come_with_a_remedy)
{
	struct kallsyms *symbols;
	expect_error(kallsyms_load(temp_file("0000000000000000 T schedule\n"), &symbols),
		     "kptr_restrict");
}
