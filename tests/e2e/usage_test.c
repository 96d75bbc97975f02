#include "support/child.h"

Test(usage, an_unknown_command_is_a_usage_error_with_a_remedy)
{
	struct outcome outcome = run("smolder frobnicate");
	cr_expect_eq(outcome.status, 2);
	expect_contains(outcome.err, "hint: `smolder --help`");
}
