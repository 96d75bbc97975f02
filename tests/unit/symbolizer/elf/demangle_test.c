#include "support/check.h"
#include "symbolizer/elf/demangle.h"

static void expect_frame(const char *symbol, const char *name, const char *parameters)
{
	CLEANUP(intern_clear) struct intern strings = {0};
	struct elf_frame frame = demangle_symbol(symbol, &strings);
	cr_expect_str_eq(frame.name, name);
	cr_expect_str_eq(frame.parameters ?: "", parameters);
	cr_expect_eq(frame.mangled, strcmp(symbol, name) != 0);
}

Test(demangle, parts_names_from_parameters)
{
	expect_frame("_ZNK4shop4Cart5totalEib", "shop::Cart::total", "(int, bool) const");
	expect_frame("_ZN4shop4Cart3addEv.cold", "shop::Cart::add", "()");
	expect_frame("_Z5twiceIiET_S0_", "twice<int>", "(int)");
	expect_frame("_ZN4CartclEv", "Cart::operator()", "()");
}

Test(demangle, reads_both_kinds_of_rust_symbol)
{
	expect_frame("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write", "");
	expect_frame("_RNvNtCs1234_4shop4cart5total", "shop::cart::total", "");
}

Test(demangle, leaves_other_names_alone)
{
	expect_frame("main", "main", "");
	expect_frame("i", "i", "");
	expect_frame("_Z99short", "_Z99short", "");
}

Test(demangle, gives_up_on_a_name_that_doubles_at_each_step)
{
	const char *symbol = "_Z1fI1AIiiE", *digits = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	for (; *digits; digits++)
		symbol = format("%sS0_IS%c_S%c_E", symbol, *digits, *digits);
	symbol = format("%sEvv", symbol);
	expect_frame(symbol, symbol, "");
}
